"""What `demo` and `simulate` print."""
