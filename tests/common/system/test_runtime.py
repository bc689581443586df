import subprocess
import sys

PROGRAM = """
import sys
from edge.common.system.runtime import block_import

block_import("pandas")
from edge.features.cow.anomaly.model import AnomalyModel
import numpy as np

examples = np.random.default_rng(0).normal(size=(60, 2))
assert AnomalyModel(examples, [0.5, 0.5]).predict_anomalies(np.array([[9.0, 9.0]])).all()
assert "pandas" not in sys.modules
"""


def test_scikit_learn_works_with_pandas_blocked():
    subprocess.run([sys.executable, "-c", PROGRAM], check=True)
