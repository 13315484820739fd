"""Convolution and pooling in NumPy."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

Params = Mapping[str, Any]


def pad(array: Any, filler: Any, config: Sequence[tuple[int, int, int]]) -> Any:
    """For each axis: what to add (or take off) before, after, and between the elements."""
    shape, inner, crop = [], [], []
    for size, (low, high, gap) in zip(array.shape, config, strict=True):
        start, span = max(low, 0), size + max(size - 1, 0) * gap
        shape.append(start + span + max(high, 0))
        inner.append(slice(start, start + span, gap + 1))
        crop.append(slice(max(-low, 0), shape[-1] - max(-high, 0)))
    padded = np.full(shape, filler, array.dtype)
    padded[tuple(inner)] = array
    return padded[tuple(crop)]


def convolve(params: Params, image: Any, kernel: Any) -> Any:
    image_axes, kernel_axes, out_axes = params["dimension_numbers"]
    image, kernel = image.transpose(image_axes), kernel.transpose(kernel_axes)
    spread = params["lhs_dilation"], params["rhs_dilation"]
    patches = _windows(image, 0, kernel.shape[2:], params, *spread)
    split_axis = 0 if params["batch_group_count"] > 1 else 1
    groups = params["batch_group_count"] * params["feature_group_count"]
    summed = [1, *range(image.ndim, patches.ndim)], list(range(1, kernel.ndim))
    pairs = zip(np.split(patches, groups, split_axis), np.split(kernel, groups), strict=True)
    out = np.concatenate([np.tensordot(part, weights, summed) for part, weights in pairs], -1)
    return np.moveaxis(out, -1, 1).transpose(np.argsort(out_axes))


def pool(ufunc: np.ufunc) -> Callable[..., Any]:
    def pooled(params: Params, array: Any) -> Any:
        filler = 0 if ufunc is np.add else array.min() if ufunc is np.maximum else array.max()
        spread = params["base_dilation"], params["window_dilation"]
        patches = _windows(array, filler, params["window_dimensions"], params, *spread)
        return ufunc.reduce(patches, axis=tuple(range(array.ndim, patches.ndim)))

    return pooled


def _windows(
    array: Any,
    filler: Any,
    sizes: Sequence[int],
    params: Params,
    array_spread: Sequence[int],
    window_spread: Sequence[int],
) -> Any:
    """Windows over the last axes of an array, as as many more axes."""
    whole = array.ndim - len(sizes)
    edges = zip(params["padding"], array_spread, strict=True)
    padded = pad(array, filler, [(0, 0, 0)] * whole + [(a, b, n - 1) for (a, b), n in edges])
    spans = [(size - 1) * n + 1 for size, n in zip(sizes, window_spread, strict=True)]
    view = sliding_window_view(padded, spans, axis=tuple(range(whole, array.ndim)))  # type: ignore[call-overload]
    steps = (*[1] * whole, *params["window_strides"], *window_spread)
    return view[tuple(slice(None, None, step) for step in steps)]
