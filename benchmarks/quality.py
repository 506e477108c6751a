"""How right the default scan is, beside the usual recipes. The tests run quick versions of these functions.

FAROUT_DATA=... python benchmarks/quality.py [real] [clean] [power] [planted] [series] [ranking]
"""

import json
import sys
from functools import partial

import numpy as np
import polars as pl
from datasets import (
    CLEAN_SERIES,
    CLEAN_TABLES,
    SHAPES,
    clean_series,
    clean_table,
    collection,
    correlated,
    public_data,
    shipped_tables,
)
from planting import farout_cells, measure, outliertree_cells
from sklearn.ensemble import IsolationForest
from sklearn.metrics import roc_auc_score

import farout


def check_real_table(folder, name, truth):
    """The scan's result, and the ways in which it falls short of the labels."""
    words = truth.get("options", [])
    result = farout.scan(folder / name, **{key[2:]: value for key, value in zip(words[::2], words[1::2], strict=True)})
    findings = result.findings
    cells = set(zip(findings["row"], findings["column"], strict=True))
    codes = {(code["column"], code["value"]): code["count"] for code in result.codes}
    missed = [
        cell
        for cell in truth["must_find"]
        if not any((cell["row"], c) in cells or (cell["value"] == 0 and (c, 0) in codes) for c in cell["columns"])
    ]
    wanted = {(code["column"], code["value"]): code["count"] for code in truth["codes"]}
    faults = [f"code {key}" for key in codes | wanted if codes.get(key) != wanted.get(key)]
    faults += [f"loud {c}" for c in set(findings.filter(kind="column")["column"]) & set(truth["quiet_columns"])]
    faults += ["too many rows"] * (result.share > truth["max_row_share"])
    return result, missed, faults


def peer_masks(values):
    """`values` has shape (rows, columns) and may have gaps, which the peers need filled."""
    from pyod.models.ecod import ECOD

    q1, median, q3 = np.nanquantile(values, [0.25, 0.5, 0.75], axis=0)
    filled = np.where(np.isnan(values), median, values)
    return {
        "1.5 IQR": ((values < q1 - 1.5 * (q3 - q1)) | (values > q3 + 1.5 * (q3 - q1))).any(axis=1),
        "3 sigma": (np.abs(values - np.nanmean(values, axis=0)) > 3 * np.nanstd(values, axis=0, ddof=1)).any(axis=1),
        "scikit-learn forest": IsolationForest(random_state=0).fit_predict(filled) == -1,
        "PyOD ECOD": ECOD().fit(filled).labels_ == 1,
    }


def real():
    folder, rows, wanted, totals = public_data(), 0, 0, {}
    for name, truth in json.loads((folder / "truth.json").read_text()).items():
        result, missed, faults = check_real_table(folder, name, truth)
        faults += [f"missed row {cell['row']} {cell['columns'][0]}" for cell in missed]
        print(
            f"{name:26}{result.flagged_rows:5} rows {result.share:7.2%} (at most {truth['max_row_share']:.1%})",
            *faults,
            sep="  ",
        )
        rows, wanted = rows + result.rows, wanted + len(truth["must_find"])
        counts = {"farout": (result.flagged_rows, len(truth["must_find"]) - len(missed))}
        # The peers get every numeric column as farout read it, codes included.
        scan = result._scan
        values = scan.engine.take(list(scan.table.contents.marks), np.arange(result.rows)).block
        for peer, mask in peer_masks(values.T).items():
            counts[peer] = mask.sum(), sum(mask[cell["row"]] for cell in truth["must_find"])
        totals = {peer: np.add(totals.get(peer, 0), own) for peer, own in counts.items()}
    for peer, (flagged, found) in totals.items():
        print(f"{peer:20} flags {flagged / rows:7.2%} of {rows:,} rows and finds {found} of {wanted}")


def false_cells(shape, rows, runs, seed=0):
    rng = np.random.default_rng([seed, rows])
    return np.array([farout.scan(SHAPES[shape].rvs(rows, random_state=rng)).flagged_rows for _ in range(runs)])


def false_tables(rows, columns, runs, method="auto", factors=3):
    rng = np.random.default_rng([rows, columns])
    return np.mean([farout.scan(correlated(rng, rows, columns, factors), method).flagged_rows > 0 for _ in range(runs)])


def false_labelled_tables(kind, rows, runs):
    rng = np.random.default_rng([rows, CLEAN_TABLES.index(kind)])
    return np.mean([farout.scan(clean_table(rng, kind, rows)).flagged_rows > 0 for _ in range(runs)])


def clean():
    print("share of clean columns with any finding (mean false cells) at n = 30, 300, 3,000 and 30,000")
    shares = []
    for shape in SHAPES:
        runs = [false_cells(shape, rows, 1000 if shape == "normal" else 200) for rows in (30, 300, 3_000, 30_000)]
        shares += [(own > 0).mean() for own in runs]
        print(f"{shape:15}", *(f"{(own > 0).mean():6.1%} ({own.mean():.2f})" for own in runs))
    print(f"overall {np.mean(shares):.1%}")
    for rows in (30, 300, 3_000):
        print(f"correlated normal {rows} x 20: {false_tables(rows, 20, 500):.1%}")
    print("share of clean tables with labels that get any finding, at 30, 300 and 3,000 rows")
    for kind in CLEAN_TABLES:
        print(f"{kind:25}", *(f"{false_labelled_tables(kind, rows, 200):6.1%}" for rows in (30, 300, 3_000)))
    for method in ("auto", "envelope", "forest", "knn", "ensemble"):
        print(f"independent normal 500 x 3, {method}: {false_tables(500, 3, 1000, method, factors=0):.1%}")


def found_planted(shape, rows, runs, seed=0):
    """The shares found of one value at 2 D, and of 5% of the column between 3 D and 6 D."""
    rng, law = np.random.default_rng([seed, rows]), SHAPES[shape]
    reach, found = law.ppf(1 - 0.01 / rows) - law.median(), []
    for _ in range(runs):
        one, many = law.rvs((2, rows), random_state=rng).astype(float)
        one[0], many[: rows // 20] = law.median() + 2 * reach, law.median() + reach * rng.uniform(3, 6, rows // 20)
        masks = [farout.scan(values).mask for values in (one, many)]
        assert all((farout.scan(-values).mask == mask).all() for values, mask in zip((one, many), masks, strict=True))
        found.append([masks[0][0], masks[1][: rows // 20].mean()])
    return np.mean(found, axis=0)


def power():
    found = {shape: np.mean([found_planted(shape, n, 40) for n in (300, 3_000, 30_000)], axis=0) for shape in SHAPES}
    for shape, (one, many) in (found | {"pooled": np.mean(list(found.values()), axis=0)}).items():
        print(f"{shape:15} one at 2 D {one:6.1%}   5% at 3-6 D {many:6.1%}")


def planted():
    collections = {name: collection(name) for name in ("statistics", "agencies") if public_data()}
    scans = {"farout": farout_cells, "outliertree": outliertree_cells, "1.5 IQR": partial(farout_cells, method="iqr")}
    for name, tables in (collections | {"libraries": shipped_tables()}).items():
        print(f"{name}: {len(tables)} tables")
        # Fewer tables need more trials for as steady a figure.
        trials = 2 if len(tables) > 100 else 6
        for peer, scan in scans.items():
            figures = measure(tables, scan, trials)
            print(f"  {peer:12}", ", ".join(f"{figure} {share:.2%}" for figure, share in figures.items()), flush=True)


def false_series(kind, rows, runs):
    rng = np.random.default_rng([rows, CLEAN_SERIES.index(kind)])
    return np.mean([farout.scan(clean_series(rng, kind, rows), time="time").flagged_rows > 0 for _ in range(runs)])


def share_met(marked, others):
    """Of the events among marked rows, the share with one of `others` within three rows. An event may skip five."""
    rows = np.flatnonzero(marked)
    events = np.split(rows, np.flatnonzero(np.diff(rows) > 6) + 1) if len(rows) else []
    return np.mean([others[max(event[0] - 3, 0) : event[-1] + 4].any() for event in events]) if events else 0.0


def series():
    print("share of clean series with any finding, at 24, 60, 365, 5,000 and 100,000 rows")
    sizes = {24: 200, 60: 200, 365: 200, 5_000: 100, 100_000: 20}
    for kind in CLEAN_SERIES:
        print(f"{kind:15}", *(f"{false_series(kind, rows, runs):6.1%}" for rows, runs in sizes.items()))
    for source in ("kpi", "wsd") if public_data() else ():
        figures = []
        for path in sorted((public_data() / "series").glob(f"{source}-*.parquet")):
            table = pl.read_parquet(path)
            flags, labels = farout.scan(table.drop("label"), time="time").mask, table["label"].to_numpy()
            recall, precision = share_met(labels, flags), share_met(flags, labels)
            figures.append((2 * recall * precision / (recall + precision) if recall else 0, recall, precision))
        print(f"{source}, {len(figures)} series: F1, recall and precision", np.mean(figures, axis=0).round(2))


def mean_auc(folder, scorers, seeds=3, most_rows=None):
    aucs = {name: [] for name in scorers}
    for path in sorted((folder / "labelled").glob("*.npz")):
        values, labels = (np.load(path)[key] for key in "Xy")
        if most_rows and len(labels) > most_rows:
            chosen = np.random.default_rng(0).choice(len(labels), most_rows, replace=False)
            values, labels = values[chosen], labels[chosen]
        for name, score in scorers.items():
            aucs[name] += [roc_auc_score(labels, score(values, seed)) for seed in range(seeds)]
    return {name: float(np.mean(own)) for name, own in aucs.items()}


def our_scorer(method):
    return lambda values, seed: farout.scan(values, method, seed=seed).scores


def sklearn_scorer(values, seed):
    return -IsolationForest(random_state=seed).fit(values).score_samples(values)


def ranking():
    from pyod.models.ecod import ECOD

    scorers = {method: our_scorer(method) for method in ("forest", "envelope", "knn", "ensemble")}
    scorers |= {
        "scikit-learn forest": sklearn_scorer,
        "PyOD ECOD": lambda values, _: ECOD().fit(values).decision_scores_,
    }
    for name, auc in mean_auc(public_data(), scorers, seeds=5).items():
        print(f"{name:20} mean ROC AUC {auc:.4f}")


if __name__ == "__main__":
    for part in (real, clean, power, planted, series, ranking):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(f"\n== {part.__name__}")
            part() if public_data() or part not in (real, ranking) else print("skipped: FAROUT_DATA is not set")
