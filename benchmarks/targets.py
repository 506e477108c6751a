"""The headline comparisons, each side by side in one run."""

import inspect
import tempfile

import numpy as np
import pandas as pd
import peers
import polars as pl
from datasets import correlated, public_data
from sklearn import covariance, ensemble
from timing import FAROUT, best, best_process, peak_bytes, process, script, seconds

import farout
from farout._registry import METHODS


def show(job, ours, peer, theirs, target):
    verdict = "" if theirs / ours >= target else "  MISS"
    print(
        f"| {job} | {seconds(ours)} | {peer} | {seconds(theirs)} | {theirs / ours:.1f}x | {target:g}x{verdict} |",
        flush=True,
    )


def race(job, table, method, rivals):
    ours = best(lambda: farout.scan(table, method).mask, 3)
    for name, (call, target) in rivals.items():
        show(job, ours, name, best(call, 3), target)


def in_memory(rng):
    values = rng.normal(size=(1_000_000, 10))
    rivals = {
        "coniferest": (lambda: peers.coniferest_forest(values), 15),
        "scikit-learn": (lambda: peers.sklearn_forest(values), 20),
    }
    race("`forest`, 1M x 10", values, "forest", rivals)
    part = values[:100_000]
    race("`envelope`, 100k x 10", part, "envelope", {"scikit-learn": (lambda: peers.sklearn_envelope(part), 200)})
    race("`ensemble`, 100k x 10", part, "ensemble", {"PyOD ADEngine": (lambda: peers.pyod_engine(part), 10)})
    related = correlated(rng, 1_000_000, 10)
    race(
        "`auto`, 1M x 10 correlated",
        related,
        "auto",
        {"coniferest's forest": (lambda: peers.coniferest_forest(related), 2)},
    )


def column_rules(rng):
    frame = pd.DataFrame(rng.normal(size=(2_000_000, 10))).add_prefix("c")
    fast = pl.from_pandas(frame)
    for method, (by_pandas, by_polars) in peers.BASELINES.items():
        race(f"`{method}`, 2M x 10, pandas", frame, method, {"hand-written pandas": (lambda f=by_pandas: f(frame), 3)})
        rival = (lambda f=by_polars: f(fast), 1.4 if method == "iqr" else 2)
        race(f"`{method}`, 2M x 10, Polars", fast, method, {"hand-written Polars": rival})


def per_call(call, row):
    return best(lambda: [call(row) for _ in range(100)]) / 100


def one_row(rng, folder):
    values = rng.normal(size=(10_000, 10))
    for method, theirs in (("forest", ensemble.IsolationForest()), ("envelope", covariance.EllipticEnvelope())):
        farout.fit(values, method).save(folder / f"{method}.json")
        model, peer = farout.load(folder / f"{method}.json"), per_call(theirs.fit(values).score_samples, values[:1])
        for call in (model.score, model.scan):
            show(f"one row, `{method}`, `model.{call.__name__}`", per_call(call, values[:1]), "scikit-learn", peer, 10)


def with_pandas(path, *lines):
    """A script that reads a CSV as `t`."""
    return "\n".join(["import pandas", f"t = pandas.read_csv({str(path)!r})", *lines])


def commands(rng, folder):
    small, large, out = folder / "small.csv", folder / "large.csv", folder / "out.csv"
    pl.DataFrame(correlated(rng, 500, 10).round(3)).write_csv(small)
    pl.DataFrame(rng.normal(50, 10, (1_070_000, 10)).round(6)).write_csv(large)
    forest = with_pandas(small, "from sklearn.ensemble import IsolationForest", "IsolationForest().fit_predict(t)")
    show(
        "`farout scan`, 500-row CSV, whole process",
        best_process(*FAROUT, "scan", small, runs=7)[0],
        "pandas and scikit-learn script",
        best_process(*script(forest))[0],
        2,
    )

    from farout._engines.opening import open_table
    from farout._io.request import ReadOptions, Selection

    ours = best(lambda: open_table(large, lambda _: Selection(), ReadOptions()))
    show(
        f"reading a {large.stat().st_size / 1e6:.0f} MB CSV",
        ours,
        "Polars' typed read",
        best(lambda: pl.read_csv(large)),
        0.5,
    )

    pl.read_csv(large)[:1_000_000].write_csv(large)
    by_hand = with_pandas(
        large, inspect.getsource(peers.pandas_iqr), f"t[~pandas_iqr(t)].to_csv({str(out)!r}, index=False)"
    )
    ours = best_process(*FAROUT, "clean", large, "--method", "iqr", "--action", "drop", "-o", out, "--overwrite")[0]
    show(
        "`farout clean`, iqr and drop, 1M x 10 CSV, whole process",
        ours,
        "pandas script",
        process(*script(by_hand))[0],
        5,
    )

    if public_data():
        diamonds = public_data() / "real/diamonds.csv"
        panels = with_pandas(diamonds, inspect.getsource(peers.seaborn_panels), "seaborn_panels(t)")
        ours = best_process(*FAROUT, "report", diamonds, "-o", folder / "r.html", "--overwrite")[0]
        show(
            "`farout report`, diamonds.csv, whole process",
            ours,
            "seaborn and SciPy script",
            best_process(*script(panels))[0],
            2,
        )

    with tempfile.TemporaryDirectory() as cache:
        first, later = (
            process(
                *FAROUT, "scan", small, "--method", "forest", "--contamination", 0.01, env={"NUMBA_CACHE_DIR": cache}
            )[0]
            for _ in range(2)
        )
    print(f"\nThe first forest run adds {first - later:.1f} s (under 5 s wanted).")


def sizes(rng):
    page = farout.scan(correlated(rng, 1_000_000, 20) * rng.lognormal(0, 0.3, (1_000_000, 20))).report()
    print(f"A report on 1M x 20 is {len(page.encode()) / 1e6:.2f} MB (under 3 MB wanted).")
    for shape in ((1_000_000, 10), (20_000, 500), (50_000, 10)):
        frame = pl.DataFrame(correlated(rng, *shape))
        peaks = {method: peak_bytes(lambda m=method, f=frame: farout.scan(f, m).mask) for method in METHODS}
        shares = ", ".join(f"{method} {peak / frame.estimated_size():.2f}" for method, peak in peaks.items())
        print(f"Peak memory of a scan of {shape[0]:,} x {shape[1]}, over the data's size (1.5 at most): {shares}")


def run(folder):
    rng = np.random.default_rng(2027)
    print("| job | farout | peer | its time | ratio | wanted |\n|---|---|---|---|---|---|")
    in_memory(rng)
    column_rules(rng)
    one_row(rng, folder)
    commands(rng, folder)
    sizes(rng)
