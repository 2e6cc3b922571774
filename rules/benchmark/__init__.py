"""Comparison of rules with learned models on holdout rows. The entry point is `compare`."""
