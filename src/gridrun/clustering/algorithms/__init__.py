"""The clusterers, as scikit-learn estimators."""
