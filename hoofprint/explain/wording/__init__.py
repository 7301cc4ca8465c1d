"""From what was found to the answer: its figures, and its sentences for people."""
