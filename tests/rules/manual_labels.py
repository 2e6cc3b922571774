"""Gives rows of a frame a manual label, as the page does."""

from rules.data.columns import Columns
from rules.matching.row_keys import choose_row_key, compute_keys
from rules.model.manual_labels import RowLabel


def add_manual_labels(drawing, frame, labels_by_row):
    row_key = choose_row_key(drawing, frame)
    keys = compute_keys(row_key, Columns(frame))
    manual_labels = [RowLabel(keys[row], label) for row, label in labels_by_row.items()]
    return drawing.replace(row_key=row_key, manual_labels=manual_labels)
