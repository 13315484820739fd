"""Facts about dtypes, including those that NumPy knows only through ml_dtypes."""

from functools import lru_cache
from typing import Any

import ml_dtypes
import numpy as np


@lru_cache(maxsize=128)
def family(dtype: Any) -> str:
    """One of bool, int, float and complex; or other, as for a random key."""
    name = str(dtype)
    if name.startswith(("float", "bfloat")) and name != "float0":
        return "float"
    return next((kind for kind in ("bool", "int", "complex") if kind in name[:7]), "other")


def is_float(dtype: Any) -> bool:
    return family(dtype) == "float"


def is_int(dtype: Any) -> bool:
    return family(dtype) == "int"


def is_half(dtype: Any) -> bool:
    return is_float(dtype) and dtype.itemsize == 2


@lru_cache(maxsize=64)
def float_limits(dtype: Any) -> tuple[float, float, float]:
    """The relative gap between neighbours, the smallest normal number and the largest."""
    info = ml_dtypes.finfo(dtype)
    return float(info.eps), float(info.tiny), float(info.max)


@lru_cache(maxsize=64)
def int_limits(dtype: Any) -> tuple[int, int]:
    info = ml_dtypes.iinfo(dtype)
    return int(info.min), int(info.max)


def tolerance(dtype: Any) -> float:
    """The relative error beyond which a result is more than ordinarily rounded."""
    return min(0.5, max(0.01, 16 * float_limits(dtype)[0])) if is_float(dtype) else 0.0


def flushes(dtype: Any) -> bool:
    """Whether the CPU backend computes this format's subnormal numbers as zero."""
    return is_float(dtype) and float_limits(dtype)[1] < 1e-30


def wide_dtype(size: int) -> Any:
    """Extended precision has the range to tell a tiny number from zero, but it is slow."""
    return np.longdouble if size <= 512 else np.float64


def cast(array: Any, dtype: Any) -> Any:
    """`astype` that goes through a NumPy dtype, as ml_dtypes converts to and from few others."""
    if array.dtype == dtype:
        return array
    if np.dtype(dtype).isbuiltin != 1 or array.dtype.isbuiltin != 1:
        array = array.astype(np.int64 if is_int(array.dtype) else np.float64)
    return array.astype(dtype)
