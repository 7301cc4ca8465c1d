"""How things are shown: JSON documents, terminal tables and the HTML report."""
