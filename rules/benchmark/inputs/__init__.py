"""The data set, candidates, baselines and train/test splits of a benchmark."""
