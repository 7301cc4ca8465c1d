"""A cursor that moves both ways through a log, with watches and breakpoints."""
