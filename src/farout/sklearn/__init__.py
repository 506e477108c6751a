"""scikit-learn estimators on farout's code. Needs the extra `sklearn`."""

from farout.sklearn.pipeline import OutlierCapper, OutlierDetector, OutlierRemover
from farout.sklearn.replacements import EllipticEnvelope, IsolationForest

__all__ = ["EllipticEnvelope", "IsolationForest", "OutlierCapper", "OutlierDetector", "OutlierRemover"]
