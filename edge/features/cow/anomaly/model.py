"""The anomaly model: an Isolation Forest and a one-class SVM, which must agree on an outlier."""

from collections.abc import Sequence

import numpy as np

from edge.common.types.arrays import BoolArray, FloatArray

# The fraction of the training set that each estimator labels as outliers.
_FOREST_CONTAMINATION = 0.2
_SVM_NU = 0.05
# Half the default, for half the time. With fewer trees, recall falls in abnormal_heats.py.
_FOREST_TREE_COUNT = 50
# A wide kernel, so that the decision boundary is smooth and encloses no holes.
_SVM_GAMMA = 0.05


class AnomalyModel:
    """Fits both estimators to `examples`, which has a row per heat and a column per feature.

    `weights` sums to 1, and gives each feature's fraction of the squared distance between heats.
    """

    def __init__(self, examples: FloatArray, weights: Sequence[float]) -> None:
        # Imported here: scikit-learn is large, and unused until a farm has enough heats to fit.
        from sklearn.ensemble import IsolationForest
        from sklearn.svm import OneClassSVM

        self._median = np.median(examples, axis=0)
        std = examples.std(axis=0)
        self._scale = np.sqrt(weights) / np.where(std > 0, std, 1)
        scaled = self._scale_features(examples)
        self._forest = IsolationForest(
            n_estimators=_FOREST_TREE_COUNT, contamination=_FOREST_CONTAMINATION, random_state=0
        )
        self._forest.fit(scaled)
        self._svm = OneClassSVM(nu=_SVM_NU, gamma=_SVM_GAMMA).fit(scaled)

    def predict_anomalies(self, features: FloatArray) -> BoolArray:
        """Return a mask of the rows of `features` that both estimators label as outliers."""
        scaled = self._scale_features(features)
        is_anomaly: BoolArray = self._svm.predict(scaled) < 0
        # The forest is much slower, so it runs only on the rows that the SVM flags.
        if is_anomaly.any():
            is_anomaly[is_anomaly] = self._forest.predict(scaled[is_anomaly]) < 0
        return is_anomaly

    def find_most_deviant_feature(self, features: FloatArray) -> int:
        """Return the index of the feature with the largest weighted deviation from its median."""
        return int(np.abs(self._scale_features(features)).argmax())

    def _scale_features(self, features: FloatArray) -> FloatArray:
        scaled: FloatArray = (features - self._median) * self._scale
        return scaled
