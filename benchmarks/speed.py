"""Every speed and memory figure in the docs.

FAROUT_DATA=... python benchmarks/speed.py [targets] [grid [JOB...] [TABLE...]] [stream] [spark]
"""

import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import grid
import scale
import targets

PARTS = {"targets": targets.run, "grid": grid.run, "stream": scale.stream, "spark": scale.spark}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    parts = PARTS | {"grid": partial(grid.run, only=[word for word in sys.argv[1:] if word not in PARTS])}
    for name in [name for name in parts if name in sys.argv[1:]] or parts:
        print(f"\n== {name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            parts[name](Path(folder))
