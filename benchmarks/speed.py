"""Every speed and memory figure in the docs.

FAROUT_DATA=... python benchmarks/speed.py [targets] [series] [stream] [spark]
"""

import compileall
import sys
import tempfile
import warnings
from pathlib import Path

import scale
import series_speed
import targets

import farout

PARTS = {"targets": targets.run, "series": series_speed.run, "stream": scale.stream, "spark": scale.spark}

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    # An installed package has its bytecode, as the peers do. A checkout may not.
    compileall.compile_dir(Path(farout.__file__).parent, quiet=1)
    for name in [name for name in PARTS if name in sys.argv[1:]] or PARTS:
        print(f"\n== {name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](Path(folder))
