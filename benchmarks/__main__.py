"""Runs the benchmarks, and prints each figure beside its target."""

import argparse
import importlib
import logging
import os
from pathlib import Path

NAMES = sorted(file.stem for file in Path(__file__).parent.glob("[a-z]*.py") if "def measure(" in file.read_text())


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"of {', '.join(NAMES)}; default: all")
    parser.add_argument("--files", help="a folder of PDF invoices to read instead of generated ones")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(NAMES):
        parser.error(f"no benchmark is called {', '.join(unknown)}")
    if arguments.files:
        os.environ["BENCH_FILES"] = arguments.files
    logging.basicConfig(level=logging.ERROR)
    for name in arguments.names or NAMES:
        print(f"\n{name}", flush=True)
        for figure in importlib.import_module(f"benchmarks.{name}").measure():
            print(f"  {figure}", flush=True)


if __name__ == "__main__":
    main()
