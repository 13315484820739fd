"""Computes one primitive twice: as the CPU backend would, and in wider precision."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from arrayscope.inspector.numeric import dtypes, indexing
from arrayscope.inspector.numeric.operations import (
    BITWISE,
    CHOICES,
    CONVERT,
    MOVES,
    OPERATIONS,
    SUMS,
)
from arrayscope.inspector.numeric.values import Value

INDEXING = frozenset(indexing.READS + indexing.WRITES)
KNOWN = frozenset(OPERATIONS) | INDEXING
EXACT = frozenset(MOVES) | {*indexing.READS, "scatter", "dynamic_update_slice", "select_n"}
"""Primitives that only move elements about."""
GROWS_INTEGERS = frozenset(
    {"add", "sub", "mul", "neg", "abs", "square", "integer_pow", "shift_left", CONVERT}
    | {"reduce_prod", "cumprod", "scatter-mul", *SUMS}
)


def stored_result(
    name: str,
    params: Mapping[str, Any],
    inputs: Sequence[Value],
    access: indexing.Access | None,
    dtype: Any,
) -> list[Any]:
    arrays = [value.real for value in inputs]
    if name in EXACT or access is not None:
        return _apply(name, params, arrays, access)
    if name == CONVERT:
        return [converted(arrays[0], dtype)]
    arrays = [_computable(array, dtype) for array in arrays]
    result = dtypes.cast(_apply(name, params, arrays, None)[0], dtype)
    return [result if name in CHOICES else _flushed(result)]


def wide_result(
    name: str,
    params: Mapping[str, Any],
    inputs: Sequence[Value],
    access: indexing.Access | None,
    dtype: Any,
    size: int,
) -> list[Any] | None:
    """None where wider precision has nothing to add, or is not defined."""
    families = {dtypes.family(value.real.dtype) for value in inputs}
    family = dtypes.family(dtype)
    if "complex" in families or family == "complex" or name == "nextafter":
        return None
    if family == "int" and name in (*BITWISE, "reduce_and", "reduce_or"):
        return None
    suspected = any(value.suspects for value in inputs)
    if name in EXACT:
        if all(value.wide is None for value in inputs):
            return None
    elif family != "float" and not suspected and not (family == "int" and name in GROWS_INTEGERS):
        # Rounding may tip a comparison either way; both precisions go on as the script did.
        return None
    wide = dtypes.wide_dtype(size)
    follows_script = not suspected and family != "float"
    arrays = [
        dtypes.cast(value.real, wide) if follows_script else value.widened(wide) for value in inputs
    ]
    results = _apply(name, params, arrays, access)
    if family == "bool":
        return [result.astype(bool) for result in results]
    results = [result.astype(wide, copy=False) for result in results]
    return [np.asarray(np.trunc(result)) for result in results] if family == "int" else results


def multiplications(name: str, params: Mapping[str, Any], shapes: Sequence[Any], size: int) -> int:
    # Windows are copied out, so they count for more.
    if name == "conv_general_dilated":
        outputs = int(shapes[1][params["dimension_numbers"].rhs_spec[0]])
        return size * int(math.prod(shapes[1])) // outputs * max(1, 64 // outputs)
    if name.startswith("reduce_window"):
        return 16 * size * int(math.prod(params["window_dimensions"]))
    if name != "dot_general":
        return size
    return size * math.prod(int(shapes[0][axis]) for axis in params["dimension_numbers"][0][0])


def _apply(
    name: str, params: Mapping[str, Any], arrays: list[Any], access: indexing.Access | None
) -> list[Any]:
    if access is not None:
        data = [arrays[position] for position in indexing.data_positions(name)]
        return [indexing.apply(name, params, access, data)]
    result = OPERATIONS[name](params, *arrays)
    return [np.asarray(part) for part in (result if isinstance(result, list | tuple) else [result])]


def _computable(array: Any, result: Any) -> Any:
    """The backend computes small floats in float32, and a product in its result's dtype."""
    if dtypes.is_float(array.dtype):
        array = _flushed(array)
        return array.astype(np.float32) if array.dtype.itemsize < 4 else array
    if dtypes.is_int(array.dtype) and dtypes.is_int(result):
        if array.dtype.isbuiltin != 1:
            return array.astype(np.int8)
        return array.astype(result) if result.itemsize > array.dtype.itemsize else array
    return array


def _flushed(array: Any) -> Any:
    if not dtypes.flushes(array.dtype):
        return array
    small = abs(array) < dtypes.float_limits(array.dtype)[1]
    return np.where(small, array * array.dtype.type(0), array) if small.any() else array


def converted(array: Any, dtype: Any) -> Any:
    if dtypes.family(array.dtype) == "complex" and dtypes.family(dtype) != "complex":
        array = array.real
    if dtypes.is_float(array.dtype) and dtypes.is_int(dtype):
        # XLA saturates, where NumPy is undefined.
        wide = np.nan_to_num(dtypes.cast(array, dtypes.wide_dtype(array.size)))
        array = np.asarray(np.clip(wide, *map(wide.dtype.type, dtypes.int_limits(dtype))))
    return dtypes.cast(array, dtype)
