"""scikit-learn estimators built from drawn or written rules."""
