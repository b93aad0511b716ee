"""Speed and size, measured on this machine. `python -m benchmarks --help` lists them."""
