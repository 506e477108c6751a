"""scikit-learn estimators on farout's code. Needs the extra `sklearn`."""

from farout.sklearn._pipeline import OutlierCapper, OutlierDetector, OutlierRemover
from farout.sklearn._replacements import EllipticEnvelope, IsolationForest

__all__ = ["EllipticEnvelope", "IsolationForest", "OutlierCapper", "OutlierDetector", "OutlierRemover"]
