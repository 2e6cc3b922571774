"""Aliases for the NumPy array types in signatures."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type BoolArray = NDArray[np.bool_]
type CodeArray = NDArray[np.unsignedinteger[Any]]
type CountArray = NDArray[np.intp]
type FloatArray = NDArray[np.float64]
type IndexArray = NDArray[np.intp]
type UInt64Array = NDArray[np.uint64]
