"""python -m benchmarks [SECTION...]. Each section is a module that also runs alone."""

import sys
from importlib import import_module

USUAL = ["study", "repeats", "peers", "commands", "features", "curves", "photos"]
SECTIONS = [*USUAL, "app", "memory", "scale"]  # these three are slow

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(SECTIONS):
        sys.exit(f"Unknown sections: {', '.join(unknown)}. Choose from: {', '.join(SECTIONS)}.")
    for section in sys.argv[1:] or USUAL:
        import_module(f"benchmarks.{section}").main()
