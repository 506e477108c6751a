"""Every job through every door at three sizes, then on wide, grouped, skewed, tied and gappy tables."""

from functools import cache, partial

import numpy as np
import pandas as pd
import peers
import polars as pl
from datasets import correlated
from timing import FAROUT, best, best_process, peak_bytes, script, seconds

import farout
from farout import sklearn as ours
from farout.methods import METHODS

# A peer is stopped after this many seconds, or after twice our time if that is more.
PEER_LIMIT = 3
# Their work is one native call that cannot be stopped, so past this many rows they get only that many: a lower bound.
UNSTOPPABLE = {peers.pyod_knn: 50_000, peers.pyod_engine: 50_000, peers.seaborn_panels: 500_000}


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


def words(job, path):
    out = path.with_stem("out")
    if job in METHODS:
        return ["scan", path, "--method", job]
    return {
        "clean": ["clean", path, "--method", "iqr", "--action", "cap", "--force", "-o", out, "--overwrite"],
        "compare": ["compare", path],
        "report": ["report", path, "-o", out.with_suffix(".html"), "--overwrite"],
    }[job]


def fastest_peer(job, frame, at_least, groups=None):
    """Its name and seconds, negative where that is only a lower bound."""
    found = []
    for peer in peers.LIBRARIES[job]:
        part = frame.iloc[: UNSTOPPABLE.get(peer, len(frame))]
        gaps = part.isna().any(axis=None)

        def run(peer=peer, part=part, gaps=gaps):
            filled = part.fillna(part.median()) if gaps else part
            return peer(filled) if groups is None else [peer(own) for _, own in filled.groupby(groups[: len(part)])]

        try:
            time = best(run, 0.3, max(PEER_LIMIT, int(2 * at_least) + 1))
        except ValueError:  # feature-engine refuses a column without spread.
            continue
        found.append((peer.__name__, -abs(time) if len(part) < len(frame) else time))
    return min(found, key=lambda item: abs(item[1]), default=("none", np.nan))


class Table:
    def __init__(self):
        self.cells = self.misses = 0
        print("| job | table | door | farout | peak MB | fastest library | its time | ratio | |\n|" + "---|" * 9)

    def add(self, job, table, door, time, peak, peer, theirs):
        theirs = float(theirs)
        met = not (time > abs(theirs) / 2 if abs(theirs) > 0.02 else time > abs(theirs) + 0.005)
        verdict = "" if met else "unknown" if theirs < 0 else "MISS"
        self.cells, self.misses = self.cells + (theirs == theirs), self.misses + (not met)
        rival = f"{seconds(theirs)} | {'>' * (theirs < 0)}{abs(theirs) / time:.1f}x" if theirs == theirs else " | "
        print(
            f"| {job} | {table} | {door} | {seconds(time)} | {peak / 1e6:.0f} | {peer} | {rival} | {verdict} |",
            flush=True,
        )


def frames(table, job, label, values, doors):
    frame, times = pd.DataFrame(values).add_prefix("c"), {}
    fast = pl.from_pandas(frame)
    calls = {"pandas": lambda: call(job, frame), "Polars": lambda: call(job, fast), "NumPy": lambda: call(job, values)}
    calls |= {"sklearn": lambda: through_sklearn(job, values)} if job not in ("compare", "report") else {}
    times = {door: best(calls[door], 0.3) for door in doors if door in calls}
    peer, peak = fastest_peer(job, frame, max(times.values())), peak_bytes(calls["pandas"])
    for door, time in times.items():
        table.add(job, label, door, time, peak, *peer)
    for baseline, own in zip(peers.BASELINES.get(job, ()), (frame, fast), strict=False):
        time = best(partial(baseline, own), 0.3)
        print(f"| {job} | {label} | (baseline) | | | {baseline.__name__} | {seconds(time)} | | |")
    return peer


@cache
def import_time(modules):
    return best_process(*script(f"import {modules}"))[0]


def processes(table, job, label, paths, peer, file_times):
    """Less our import time. The peer pays for pandas to read the file, and for clean to write it, but for no import."""
    extra = {"forest": ", farout.stats.kernels", "envelope": ", scipy.special", "esd": ", scipy.special"}
    extra |= dict.fromkeys(["knn", "ensemble"], extra["forest"]) | {
        "compare": extra["forest"] + extra["esd"],
        "report": ", farout.views.report",
    }
    imports = import_time(f"farout.cli.commands{extra.get(job, '')}")
    for path in paths:
        time, peak = best_process(*FAROUT, *words(job, path), runs=1 if path.stat().st_size > 1e8 else 2)
        theirs = abs(peer[1]) + sum(file_times[path][: 1 + (job == "clean")])
        table.add(
            job,
            label,
            f"command, {path.suffix[1:]}",
            max(time - imports, 1e-3),
            peak,
            peer[0],
            np.copysign(theirs, peer[1]),
        )


def run(folder, jobs=tuple(peers.LIBRARIES), sizes=(500, 50_000, 5_000_000)):
    rng, table = np.random.default_rng(1977), Table()
    for rows in sizes:
        values, label = (50 + 10 * correlated(rng, rows, 10)).round(4), f"{rows:,} x 10"
        paths, frame = [folder / "t.csv", folder / "t.parquet"], pd.DataFrame(values).add_prefix("c")
        writes = best(partial(frame.to_csv, paths[0], index=False), 0), best(partial(frame.to_parquet, paths[1]), 0)
        reads = best(partial(pd.read_csv, paths[0]), 0), best(partial(pd.read_parquet, paths[1]), 0)
        file_times = dict(zip(paths, zip(reads, writes, strict=True), strict=True))
        for job in jobs:
            peer = frames(table, job, label, values, ["pandas", "Polars", "NumPy", "sklearn"])
            processes(table, job, label, paths, peer, file_times)
    shapes = {
        "5,000 x 500": correlated(rng, 5_000, 500),
        "50,000 x 10 skewed": np.exp(0.5 * correlated(rng, 50_000, 10)),
        "50,000 x 10 tied": (2 * correlated(rng, 50_000, 10)).round(),
        "50,000 x 10 gappy": np.where(rng.random((50_000, 10)) < 0.1, np.nan, correlated(rng, 50_000, 10)),
    }
    for label, values in shapes.items():
        for job in jobs:
            frames(table, job, label, values, ["pandas"])
    frame, keys = pd.DataFrame(correlated(rng, 300_000, 3)).add_prefix("c"), rng.integers(10_000, size=300_000)
    grouped = frame.assign(key=keys)
    for job in (job for job in jobs if job not in ("compare", "report")):
        time = best(lambda job=job: call(job, grouped, by="key"), 0)
        table.add(job, "300,000 x 3, 10,000 groups", "pandas", time, np.nan, *fastest_peer(job, frame, time, keys))
    print(f"\n{table.cells - table.misses} of {table.cells} cells with a peer meet the target.")
