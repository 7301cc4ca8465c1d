"""The prompt of `hoofprint debug`. It is imported only when that command runs."""
