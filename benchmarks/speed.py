"""Every speed and memory figure in the docs.

FAROUT_DATA=... python benchmarks/speed.py [targets] [grid] [stream] [spark]
"""

import sys
import tempfile
import warnings
from pathlib import Path

import grid
import scale
import targets

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for name, part in {"targets": targets.run, "grid": grid.run, "stream": scale.stream, "spark": scale.spark}.items():
        if name in sys.argv[1:] or not sys.argv[1:]:
            print(f"\n== {name}", flush=True)
            with tempfile.TemporaryDirectory() as folder:
                part(Path(folder))
