"""Simulated files for growth.py. Each writer returns the command that reads them."""

import csv
from datetime import date, timedelta

import numpy as np
import polars as pl
from contacts import write_day
from heats import write_activity
from rules import generate_dense_baskets, generate_sparse_baskets
from whole_process import PENSIDE, run_command

from edge.adapters.tables.write import write_csv
from edge.common.config.schema import Config
from edge.features.knowledge.loader import FarmKnowledge
from tests.support.dairy import DairySimulator
from tests.support.pens import RearingBarn

FIX_EVERY_S = 10
# Independent of herd size, as the barn's area scales with it.
CONTACTS_PER_COW = 100


def prepare_heats(directory, seed, cows, days):
    write_activity(directory / "activity.csv", cows, days, seed)
    return "heats", directory / "activity.csv"


def prepare_contacts(directory, seed, tags, days):
    write_day(directory / "FA.csv", tags, 24 * days, seed, FIX_EVERY_S)
    return "contacts", directory / "FA.csv"


def prepare_contacts_sorted_by_tag(directory, seed, tags, days):
    command, path = prepare_contacts(directory, seed, tags, days)
    rows = pl.read_csv(path, has_header=False, infer_schema=False)
    rows.sort(rows.columns[1], maintain_order=True).write_csv(path, include_header=False)
    return command, path


def prepare_network(directory, seed, cows, days):
    return "network", _write_pairs(directory, seed, cows, days)


def prepare_companions(directory, seed, cows, days):
    return "companions", "1", _write_pairs(directory, seed, cows, days)


def prepare_trace(directory, seed, cows, days):
    return "trace", "1", _write_pairs(directory, seed, cows, days)


def prepare_rules_sparse(directory, seed, rows):
    return _write_baskets(
        directory, generate_sparse_baskets(np.random.default_rng(seed), rows), support=0.001
    )


def prepare_rules_dense(directory, seed, rows):
    return _write_baskets(
        directory, generate_dense_baskets(np.random.default_rng(seed), rows), support=0.2
    )


def prepare_causes(directory, seed, pens, batches):
    return "causes", *RearingBarn(seed, batches, pens).write_files(directory)


def prepare_mating_fit(directory, seed, heifers_a_year):
    files = DairySimulator(seed, herds=1, heifers=heifers_a_year).write_files(directory)
    return "mating", "fit", *files, "--model", directory / "model.json"


def prepare_mating_advise(directory, seed, heifers_a_year):
    run_command(PENSIDE, *prepare_mating_fit(directory, seed, heifers_a_year))
    return "mating", "advise", "--model", directory / "model.json"


def prepare_knowledge_import(directory, seed, papers):
    rng = np.random.default_rng(seed)
    signs = FarmKnowledge(Config(farm="farm", device="box", data_dir=directory)).graph.signs
    labels = [sign.label for sign in signs.values()]
    sentences = [f"In these cows we recorded {label} on the day before." for label in labels]
    rows = (
        (f"Estrus in cattle, study {n}", " ".join(rng.choice(sentences, 10))) for n in range(papers)
    )
    write_csv(directory / "papers.csv", ("title", "abstract"), rows)
    return "knowledge", "import", directory / "papers.csv", *_write_config(directory)


def prepare_herd_import(directory, seed, cows):
    days_ago = np.random.default_rng(seed).integers(90, 300, cows).tolist()
    calvings = (date(2025, 1, 1) - timedelta(days) for days in days_ago)
    rows = ((n, 2_200_000 + n, day, day + timedelta(70)) for n, day in enumerate(calvings, 1))
    write_csv(directory / "herd.csv", ("animal", "tag", "calving", "insemination"), rows)
    return "herd", "import", directory / "herd.csv", "--yes", *_write_config(directory)


def _write_pairs(directory, seed, cows, days):
    rng = np.random.default_rng(seed)
    a, b, day = rng.integers(0, (cows, cows, days), (cows * CONTACTS_PER_COW * days // 2, 3)).T
    seconds = 10 + rng.lognormal(5.8, 1.2, len(a)).clip(0, 20_000).round(-1)
    columns = {"a": np.minimum(a, b), "b": np.maximum(a, b), "seconds": seconds.astype(int)}
    table = pl.DataFrame({"date": np.datetime64("2020-10-01") + day, **columns}).filter(a != b)
    table.unique(["date", "a", "b"]).sort("date").write_csv(directory / "pairs.csv")
    return directory / "pairs.csv"


def _write_baskets(directory, baskets, support):
    with (directory / "baskets.csv").open("w", newline="") as file:
        csv.writer(file).writerows(baskets)
    return "rules", directory / "baskets.csv", "--min-support", support


def _write_config(directory):
    (directory / "penside.yaml").write_text("farm: farm\ndevice: box\ndata_dir: ./data\n")
    return "--config", directory / "penside.yaml"
