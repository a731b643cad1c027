"""The kinds of array that kernels take. Their annotations say which, so they can be compiled before any call."""

from typing import Annotated, TypeAlias

import numpy as np

from sims.rows import Array

# Each has the type of its items, and its number of dimensions.
Bools: TypeAlias = Annotated[Array, np.bool_, 1]
Int8s: TypeAlias = Annotated[Array, np.int8, 1]
Int16s: TypeAlias = Annotated[Array, np.int16, 1]
Int32s: TypeAlias = Annotated[Array, np.int32, 1]
UInt32s: TypeAlias = Annotated[Array, np.uint32, 1]
Int64s: TypeAlias = Annotated[Array, np.int64, 1]
UInt64s: TypeAlias = Annotated[Array, np.uint64, 1]
Floats: TypeAlias = Annotated[Array, np.float64, 1]

Bools2D: TypeAlias = Annotated[Array, np.bool_, 2]
Int32s2D: TypeAlias = Annotated[Array, np.int32, 2]
UInt32s2D: TypeAlias = Annotated[Array, np.uint32, 2]
Int64s2D: TypeAlias = Annotated[Array, np.int64, 2]
Floats2D: TypeAlias = Annotated[Array, np.float64, 2]

Int32s3D: TypeAlias = Annotated[Array, np.int32, 3]
Floats3D: TypeAlias = Annotated[Array, np.float64, 3]
