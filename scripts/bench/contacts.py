"""`penside contacts` on a simulated CowView day, beside pandas with SciPy's pdist.

    python scripts/bench/contacts.py [--seed N]

Both run as whole processes. The full day has 210 tags and 12 million rows.
"""

import argparse
import secrets
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from targets import Row, report_maximum, report_speedup
from whole_process import PENSIDE, run_command

MIDNIGHT = 1_602_806_400
# Tags, hours, the minimum speedup, and runs: a short run varies more.
FULL_DAY = (210, 24, 3, 3)
CASES = ((70, 1, 1.5, 9), FULL_DAY, (2100, 2, None, 2))
CHECK = "every pair's seconds are equal"
EVERY_S = 1.5

PANDAS = """
import json, sys
import numpy as np, pandas as pd
from scipy.spatial.distance import pdist

fixes = pd.read_csv(sys.argv[1], header=None, usecols=[1, 3, 4, 5], names=["tag", "ms", "x", "y"])
positions = fixes.groupby("tag")[["x", "y"]]
moving = ((positions.max() - positions.min()) > 500).any(axis=1)
ticks = range(-(-fixes.ms.min() // 10_000), fixes.ms.max() // 10_000 + 1)
fixes["tick"] = -(-fixes.ms // 10_000)
latest = fixes.sort_values("ms", kind="stable").drop_duplicates(["tag", "tick"], keep="last")
tags = moving.index[moving]
wide = latest.pivot(index="tick", columns="tag")
ms, x, y = (wide[name].reindex(ticks, columns=tags).ffill().values for name in ("ms", "x", "y"))
x = np.where(np.array(ticks)[:, None] * 10_000 - ms <= 300_000, x, np.nan)
near = np.zeros(len(tags) * (len(tags) - 1) // 2, np.int32)
for positions in np.stack((x, y), axis=2) / 100:
    near += pdist(positions) < 1.5
a, b = (tags[side[near > 0]].astype(str).tolist() for side in np.triu_indices(len(tags), 1))
pairs = [{"a": a, "b": b, "seconds": 10 * n} for a, b, n in zip(a, b, near[near > 0].tolist())]
print(json.dumps({"days": [{"pairs": pairs}]}))
"""


def write_day(path, tags, hours, seed, every_s=EVERY_S):
    import polars as pl

    from edge.simulator.positions import simulate_fixes

    names, end = [str(2_200_000 + n) for n in range(tags)], MIDNIGHT + hours * 3600
    in_hex = pl.Series([f"{int(name):08X}" for name in names])
    with path.open("wb") as file:
        for fixes in simulate_fixes(names, MIDNIGHT, end - 0.001, interval_s=every_s, seed=seed):
            scaled = {"ms": fixes.time * 1000, "x": fixes.x * 100, "y": fixes.y * 100}
            columns = {"kind": "FA", "tag": fixes.tag + 2_200_000, "hex": in_hex[fixes.tag]}
            columns |= {name: values.round().astype(int) for name, values in scaled.items()}
            pl.DataFrame({**columns, "z": 190}).write_csv(file, include_header=False)


def index_seconds_by_pair(result):
    return {(p["a"], p["b"]): p["seconds"] for day in result["days"] for p in day["pairs"]}


def compare_with_pandas(path, tags, repeats):
    penside_run = run_command(
        PENSIDE, "contacts", path, "--format", "cowview", "--json", repeats=repeats
    )
    peer_run = run_command(sys.executable, "-c", PANDAS, path, repeats=repeats)
    if index_seconds_by_pair(penside_run.json_output) != index_seconds_by_pair(
        peer_run.json_output
    ):
        sys.exit(f"{tags} tags: the results differ")
    return penside_run, peer_run


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    seed = parser.parse_args().seed
    print(f"Seed {seed}\n")
    with tempfile.TemporaryDirectory() as directory:
        for case in CASES:
            tags, hours, min_ratio, repeats = case
            path = Path(directory, "FA.csv")
            # A child's peak memory starts from its parent's, so the parent must stay small.
            with ProcessPoolExecutor(1) as child:
                child.submit(write_day, path, tags, hours, seed).result()
            run, peer_run = compare_with_pandas(path, tags, repeats)
            print(f"CPU time: {run.cpu_s:.2f} s, against {peer_run.cpu_s:.2f} s")
            work = f"`contacts`, {tags:,} tags for {hours} h, {run.json_output['fixes']:,} rows"
            peer = "pandas with SciPy's `pdist`"
            report_speedup(work, run.wall_s, peer, peer_run.wall_s, min_ratio, CHECK)
            if case == FULL_DAY:
                sizes = f"{run.peak_mb:.0f} MB", f"pandas: {peer_run.peak_mb:,.0f} MB"
                percent = 100 * run.peak_mb / peer_run.peak_mb
                report_maximum(Row("Peak memory of that day", *sizes, CHECK), percent, 50, "%")


if __name__ == "__main__":
    main()
