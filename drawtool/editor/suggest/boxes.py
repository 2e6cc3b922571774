"""The optimal axis-aligned box: the region shape for one-axis charts and for discrete axes."""

import numpy as np

from drawtool.editor.suggest.raster import CellArray, VertexArray


def find_best_box(gain: CellArray) -> VertexArray:
    """Return the vertices of the maximum-sum rectangle of `gain`, using a summed-area table."""
    is_transposed = gain.shape[0] > gain.shape[1]  # the Python loop takes the shorter dimension
    matrix = gain.T if is_transposed else gain
    summed_area = np.zeros((matrix.shape[0] + 1, matrix.shape[1] + 1))
    summed_area[1:, 1:] = matrix.cumsum(axis=0, dtype=np.float64).cumsum(axis=1)
    best_gain, box = -np.inf, (0, 1, 0, 1)
    for first_row in range(len(matrix)):
        prefix_sums = summed_area[first_row + 1 :] - summed_area[first_row]
        gains = prefix_sums[:, 1:] - np.minimum.accumulate(prefix_sums[:, :-1], axis=1)
        row_offset, last_column = divmod(int(gains.argmax()), gains.shape[1])
        if gains[row_offset, last_column] > best_gain:
            first_column = int(prefix_sums[row_offset, : last_column + 1].argmin())
            best_gain = gains[row_offset, last_column]
            box = (first_row, first_row + row_offset + 1, first_column, last_column + 1)
    left, right, bottom, top = (*box[2:], *box[:2]) if is_transposed else box
    return np.array([(left, bottom), (right, bottom), (right, top), (left, top)])
