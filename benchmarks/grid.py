"""Every job through every door at three sizes, then on wide, skewed, tied, gappy and grouped tables."""

from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
import peers
import polars as pl
from datasets import correlated
from timing import best, best_apart, peak_bytes, seconds, without_imports

import farout
from farout import sklearn as ours
from farout._registry import METHODS

KEY = "key"
FORMATS = {"CSV": "csv", "Parquet": "parquet"}
# Their work is one native call, which only ending the process can stop.
UNSTOPPABLE = {peers.pyod_knn, peers.pyod_engine, peers.seaborn_panels}


def tables(rng):
    def frame(values):
        return pd.DataFrame(values).add_prefix("c")

    for label, rows in {"500": 500, "50k": 50_000, "5M": 5_000_000}.items():
        yield label, frame((50 + 10 * correlated(rng, rows, 10)).round(4))
    yield "wide", frame(correlated(rng, 5_000, 500).round(4))
    yield "skewed", frame(np.exp(0.5 * correlated(rng, 50_000, 10)).round(4))
    yield "tied", frame((2 * correlated(rng, 50_000, 10)).round())
    yield "gappy", frame(np.where(rng.random((50_000, 10)) < 0.1, np.nan, correlated(rng, 50_000, 10).round(4)))
    yield "groups", frame(correlated(rng, 300_000, 3).round(4)).assign(**{KEY: rng.integers(10_000, size=300_000)})


def call(job, table, **options):
    if job == "clean":
        return farout.scan(table, "iqr", **options).clean("cap", force=True)
    if job == "compare":
        return farout.compare(table, **options).to_dict()
    return farout.scan(table, **options).report() if job == "report" else farout.scan(table, job, **options).mask


def through_sklearn(job, values):
    special = {"forest": ours.IsolationForest, "envelope": ours.EllipticEnvelope}
    if job == "clean":
        return ours.OutlierCapper("iqr").fit_transform(values)
    return (special[job]() if job in special else ours.OutlierDetector(job)).fit_predict(values)


def python_doors(job, frame):
    options = {"by": KEY} if KEY in frame else {}
    doors = {
        "pandas": partial(call, job, frame, **options),
        "Polars": partial(call, job, pl.from_pandas(frame), **options),
    }
    if not options:
        doors["NumPy"] = partial(call, job, values := np.ascontiguousarray(frame))
        doors |= {} if job in ("compare", "report") else {"sklearn": partial(through_sklearn, job, values)}
    return doors


def our_command(job, path, grouped):
    out = path.with_stem("out")
    special = {
        "clean": ["clean", path, "--method", "iqr", "--action", "cap", "--force", "-o", out, "--overwrite"],
        "compare": ["compare", path],
        "report": ["report", path, "-o", out.with_suffix(".html"), "--overwrite"],
    }
    words = (["scan", path, "--method", job] if job in METHODS else special[job]) + ["--by", KEY] * grouped
    return f"sys.argv[1:] = {list(map(str, words))}\nfrom farout.cli import main\nassert not main()"


def awkward(frame):
    """The options of `peers.run` for a table."""
    return {"gaps": bool(frame.isna().any(axis=None)), "by": KEY if KEY in frame else None}


def peer_script(job, peer, path, options):
    kind, out = path.suffix[1:], str(path.with_stem("out"))
    done = f"peers.run(peers.{peer.__name__}, pandas.read_{kind}({str(path)!r}), **{options})"
    if job == "clean":
        done = f"pandas.concat({done})" if options["by"] else done
        done += f".to_{kind}({out!r}, index=False)"
    return f"import pandas, peers\n{done}"


def patience(our_time):
    """How long a peer may run: enough to settle the cell."""
    return max(3, int(2 * our_time) + 1)


def warm_peers(job, frame, our_time):
    """Seconds by peer; negative where it was stopped."""
    found = {}
    for peer in peers.LIBRARIES[job]:
        whole = partial(peers.run, peer, frame, **awkward(frame))
        if peer in UNSTOPPABLE and frame.size > 5_000:
            found[peer] = best_apart(whole, partial(peer, frame[:200].iloc[:, :3].fillna(0)), patience(our_time))
        else:
            found[peer] = best(whole, 0.3, patience(our_time))
    return found


@dataclass
class Cell:
    job: str
    table: str
    door: str
    time: float
    peak: float
    # Seconds by peer; negative for a lower bound.
    rivals: dict

    @property
    def theirs(self):
        return min(self.rivals.values(), key=abs)

    @property
    def met(self):
        return self.time <= (abs(self.theirs) / 2 if abs(self.theirs) > 0.02 else abs(self.theirs) + 0.005)

    @property
    def ratio(self):
        ratio = abs(self.theirs) / self.time
        return f"{'>' * (self.theirs < 0)}{ratio:.{2 if ratio < 0.1 else 1}f}"

    def __str__(self):
        peak = "" if np.isnan(self.peak) else f"{self.peak / 1e6:.0f}"
        own = f"| {self.job} | {self.table} | {self.door} | {seconds(self.time)} | {peak} |"
        if not self.rivals:
            return own
        peer = min(self.rivals, key=lambda peer: abs(self.rivals[peer]))
        return f"{own} {peer.__name__} | {seconds(self.theirs)} | {self.ratio}x | {'MISS' * (not self.met)} |"


def cells(job, label, frame, paths):
    doors, grouped = python_doors(job, frame), KEY in frame
    times = {door: best(run, 0.3) for door, run in doors.items()}
    # Tracing is slow, so a slow job is traced through its first door alone.
    peaks = {door: peak_bytes(run) for door, run in doors.items() if door == "pandas" or times[door] < 1}
    warm = warm_peers(job, frame, max(times.values()))
    for door, time in times.items():
        yield Cell(job, label, door, time, peaks.get(door, np.nan), warm)
    for door, path in paths.items():
        time, peak = without_imports(our_command(job, path, grouped))
        # A peer that had to be stopped when warm, and had no file to read, need not run again.
        rivals = {
            peer: spent
            if -spent > 2 * time
            else without_imports(peer_script(job, peer, path, awkward(frame)), patience(time) + 4)[0]
            for peer, spent in warm.items()
        }
        yield Cell(job, label, door, time, peak, rivals)


def baselines(job, label, frame):
    if KEY not in frame:
        for baseline, own in zip(peers.BASELINES.get(job, ()), (frame, pl.from_pandas(frame)), strict=False):
            time = best(partial(baseline, own), 0.3)
            yield f"| {job} | {label} | (baseline) | | | {baseline.__name__} | {seconds(time)} |"


def summarise(title, found):
    """The ratio of each job and table through its worst door. Bold is a miss."""
    labels, jobs = (list(dict.fromkeys(getattr(cell, name) for cell in found)) for name in ("table", "job"))
    print(f"\n{title}: {sum(cell.met for cell in found)} of {len(found)} cells meet the target.\n")
    print(f"| job | {' | '.join(labels)} |\n|---|{'--:|' * len(labels)}")
    for job in jobs:
        own = [[cell for cell in found if (cell.job, cell.table) == (job, label)] for label in labels]
        worst = [min(doors, key=lambda cell: (cell.met, abs(cell.theirs) / cell.time)) for doors in own]
        print(f"| `{job}` | {' | '.join(cell.ratio if cell.met else f'**{cell.ratio}**' for cell in worst)} |")


def run(folder, only=()):
    """`only` may name jobs and tables."""
    jobs, found = [job for job in peers.LIBRARIES if job in only] or list(peers.LIBRARIES), []
    labels = set(only) - set(jobs)
    print("| job | table | door | farout | peak MB | fastest library | its time | ratio | |\n|" + "---|" * 9)
    for label, frame in tables(np.random.default_rng(1983)):
        if labels and label not in labels:
            continue
        paths = {door: folder / f"table.{ending}" for door, ending in FORMATS.items()}
        pl.from_pandas(frame).write_csv(paths["CSV"])
        frame.to_parquet(paths["Parquet"])
        for job in jobs:
            for cell in cells(job, label, frame, paths):
                print(cell, flush=True)
                found += [cell] * bool(cell.rivals)
            for line in baselines(job, label, frame):
                print(line)
    summarise("From Python", [cell for cell in found if cell.door not in FORMATS])
    summarise("From the command", [cell for cell in found if cell.door in FORMATS])
