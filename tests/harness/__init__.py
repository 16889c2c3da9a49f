"""What the end-to-end tests and the benchmarks share: programs, dumps, and the tools to read them."""
