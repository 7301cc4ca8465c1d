"""Pure decisions: a state and a command, or the passing of time, give events."""
