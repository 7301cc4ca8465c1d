"""The workloads of `benchmarks.cliffs`. Each takes a scale, and whether to be the hard one."""
