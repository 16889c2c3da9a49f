"""What the tests and the benchmarks share: programs, dumps, and the tools that read them."""
