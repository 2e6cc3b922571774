"""The immutable, validated data model: axes, charts, regions, labels and the holdout split."""
