"""The figures of `hoofprint report`."""
