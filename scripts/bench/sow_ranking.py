"""How well the boar's list ranks the sows that first stand within 24 hours, on real ear tags.

    python scripts/bench/sow_ranking.py [DATA_DIRECTORY]

The list is ranked at 07:00 on days 3 to 7 after weaning. Nothing is fitted to this data set: the
calendar learns only from weanings before that morning, as on a farm.
"""

import sys
import tempfile
from contextlib import closing
from datetime import timedelta
from pathlib import Path

import polars as pl
from sklearn.metrics import roc_auc_score

from edge.adapters.tables.columns import ReadOptions
from edge.common.config.schema import Config
from edge.common.types.readings import Batch
from edge.engine.store.database import open_for_writing
from edge.features.boar_ranking import BoarRanking
from edge.features.cow.files.activity import read_activity
from edge.features.herd.events import BoarCheck, Weaning
from edge.features.herd.registry import Herd
from edge.features.pipeline import create_engine

DEFAULT_DATA_DIRECTORY = Path(__file__).parents[3] / "shared" / "data"


def read_sows(path):
    """Return each sow's id, weaning time and time of first standing."""
    times = pl.col("weaning", "stood").str.to_datetime(time_zone="UTC")
    return pl.read_csv(path).with_columns(times).select("animal", "weaning", "stood").rows()


def compute_roc_area(config, db, sows, *, learn_calendar):
    events = [Weaning(animal=sow, time=weaned) for sow, weaned, _ in sows]
    if learn_calendar:
        events += [BoarCheck(animal=sow, time=stood, standing=True) for sow, _, stood in sows]
    herd, labels, probabilities = Herd(events), [], []
    for sow, weaned, stood in sows:
        for day in range(3, 8):
            if (morning := weaned + timedelta(days=day, hours=7)) < stood:
                now = morning.timestamp()
                ranking = BoarRanking(config, db, herd, now)
                labels.append(stood <= morning + timedelta(days=1))
                probabilities.append(
                    ranking.estimate_heat_probability(sow, herd.get_cycle(sow, now))
                )
    return roc_auc_score(labels, probabilities)


def main():
    directory = (Path(sys.argv[1]) if sys.argv[1:] else DEFAULT_DATA_DIRECTORY) / "sow-ear-tags"
    sows = read_sows(directory / "sows.csv")
    with tempfile.TemporaryDirectory() as data_directory:
        config = Config(farm="bench", device="bench", data_dir=data_directory)
        with closing(open_for_writing(config.data_dir)) as db:
            engine = create_engine(config, db)
            print(f"{'ROC area':20}{'default calendar':>18}{'learnt calendar':>18}")
            for label in ("records alone", "with steps"):
                areas = [
                    compute_roc_area(config, db, sows, learn_calendar=learn_calendar)
                    for learn_calendar in (False, True)
                ]
                print("{:20}{:18.3f}{:18.3f}".format(label, *areas))
                if label == "records alone":
                    table = read_activity([directory / "activity.csv"], ReadOptions())
                    for readings in table.iter_chunks(10_000):
                        engine.process_batches(Batch(readings, history=True))


if __name__ == "__main__":
    main()
