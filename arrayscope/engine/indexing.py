"""Works out which elements a gather, a scatter or a dynamic slice touches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from arrayscope.engine.dtypes import Array, Params

READS = ("gather", "dynamic_slice")
COMBINERS = {
    "scatter-add": np.add,
    "scatter-sub": np.subtract,
    "scatter-mul": np.multiply,
    "scatter-min": np.minimum,
    "scatter-max": np.maximum,
}
WRITES = ("scatter", "dynamic_update_slice", *COMBINERS)


@dataclass(frozen=True)
class Stray:
    """An index that lies outside its axis."""

    index: int
    axis_size: int
    window: int


@dataclass(frozen=True)
class Access:
    where: tuple[Array | slice, ...]
    """A NumPy index into the operand: the elements read or written, clamped to its bounds."""
    outside: Array
    """For each of them, whether its index was out of bounds."""
    stray: Stray | None
    clamps: bool


def data_positions(name: str) -> tuple[int, ...]:
    """Which arguments of an indexing primitive hold data. The others hold indices."""
    if name in READS:
        return (0,)
    return (0, 1) if name == "dynamic_update_slice" else (0, 2)


def out_of_range(name: str, params: Params, arrays: Sequence[Any]) -> tuple[Any, Any]:
    """Whether any index is too low, and whether any is too high. JAX can trace this.

    `name` is an indexing primitive, or the `eq` with which `one_hot` compares labels to classes.
    """
    shape = arrays[0].shape
    if name == "eq":
        return False, arrays[0].max() >= arrays[1].size if arrays[0].size else False
    if name.startswith("dynamic"):
        sizes = params["slice_sizes"] if name in READS else arrays[1].shape
        starts = dict(enumerate(arrays[len(data_positions(name)) :]))
    else:
        numbers = params["dimension_numbers"]
        if name == "gather":
            sizes, mapped = params["slice_sizes"], numbers.start_index_map
        else:
            dropped = (*numbers.inserted_window_dims, *numbers.operand_batching_dims)
            windows = (arrays[2].shape[axis] for axis in numbers.update_window_dims)
            sizes = [1 if axis in dropped else next(windows) for axis in range(len(shape))]
            mapped = numbers.scatter_dims_to_operand_dims
        starts = {axis: arrays[1][..., position] for position, axis in enumerate(mapped)}
    low = high = False
    for axis, start in starts.items():
        last = min(shape[axis] - sizes[axis], np.iinfo(start.dtype).max)
        low, high = low | (start < 0).any(), high | (start > last).any()
    return low, high


def repeats(name: str, params: Params, arrays: Sequence[jax.Array]) -> jax.Array | bool:
    """Whether a scatter that overwrites is given one index twice. JAX can trace this."""
    if name != "scatter" or params["unique_indices"] or math.prod(arrays[1].shape[:-1]) < 2:
        return False
    (operand, indices, _), numbers = arrays, params["dimension_numbers"]
    # The compiler would otherwise count constant indices itself, which takes seconds.
    indices = jax.lax.optimization_barrier(indices)
    grid = jnp.indices(indices.shape[:-1], sparse=True)
    batches = [grid[axis] for axis in numbers.scatter_indices_batching_dims]
    axes = (*numbers.operand_batching_dims, *numbers.scatter_dims_to_operand_dims)
    counts = jnp.zeros([operand.shape[axis] for axis in axes], jnp.int32)
    return (counts.at[(*batches, *jnp.unstack(indices, axis=-1))].add(1, mode="drop") > 1).any()


def access_of(
    name: str, params: Params, arrays: Sequence[Array], out_shape: tuple[int, ...]
) -> Access | None:
    """Which elements an indexing primitive touches; None for other primitives.

    Of the arguments that hold data, only the shapes are read.
    """
    # `.at[].apply` is a scatter that runs a function of the user's.
    applies = name == "scatter" and params["update_jaxpr"] is not None
    if name not in (*READS, *WRITES) or applies or not arrays[0].size:
        return None
    return _locate(name, params, arrays, out_shape)


def _locate(
    name: str, params: Params, arrays: Sequence[Array], out_shape: tuple[int, ...]
) -> Access:
    shape = arrays[0].shape
    if name.startswith("dynamic"):
        sizes = out_shape if name in READS else arrays[1].shape
        return _window(shape, sizes, [int(start) for start in arrays[len(data_positions(name)) :]])
    numbers, mode = params["dimension_numbers"], str(params["mode"])
    if name == "gather":
        touched, windows, mapped = out_shape, numbers.offset_dims, numbers.start_index_map
        dropped, index_batch = numbers.collapsed_slice_dims, numbers.start_indices_batching_dims
    else:
        touched, windows = arrays[2].shape, numbers.update_window_dims
        mapped, dropped = numbers.scatter_dims_to_operand_dims, numbers.inserted_window_dims
        index_batch = numbers.scatter_indices_batching_dims
    batch = numbers.operand_batching_dims
    grid = np.indices(touched, sparse=True)
    kept = [axis for axis in range(len(shape)) if axis not in (*dropped, *batch)]
    points = [axis for axis in range(len(touched)) if axis not in windows]
    offsets = {axis: grid[window] for axis, window in zip(kept, windows, strict=True)}
    offsets |= {axis: grid[points[i]] for axis, i in zip(batch, index_batch, strict=True)}
    where, outside, stray = [], np.zeros((), bool), None
    for axis, size in enumerate(shape):
        place = offsets.get(axis, 0)
        if axis in mapped:
            start = np.expand_dims(arrays[1][..., mapped.index(axis)].astype(np.int64), windows)
            window = int(np.size(place))
            off = (start < 0) | (start > size - window)
            if stray is None and off.any():
                stray = Stray(int(start[off].flat[0]), size, window)
            outside = outside | off
            place = place + np.clip(start, 0, size - window)
        where.append(np.broadcast_to(place, touched))
    clamps = "CLIP" in mode or (name == "gather" and "FILL" not in mode)
    return Access(tuple(where), np.broadcast_to(outside, touched), stray, clamps)


def _window(shape: tuple[int, ...], sizes: tuple[int, ...], starts: list[int]) -> Access:
    where, stray = [], None
    for size, window, start in zip(shape, sizes, starts, strict=True):
        clamped = min(max(start, 0), size - window)
        if clamped != start:
            stray = stray or Stray(start, size, window)
        where.append(slice(clamped, clamped + window))
    return Access(tuple(where), np.broadcast_to(stray is not None, sizes), stray, clamps=True)


def apply(name: str, params: Params, access: Access, data: Sequence[Array]) -> Array:
    """The result of an indexing primitive on `data`: the operand and, for a write, the update."""
    if name in READS:
        read = np.asarray(data[0][access.where])
        if access.stray is None or access.clamps:
            return read
        return np.where(access.outside, np.asarray(params["fill_value"]).astype(read.dtype), read)
    result, where, update = np.array(data[0]), access.where, data[1]
    if access.stray is not None and not access.clamps:
        inside = ~access.outside
        where, update = tuple(np.asarray(place)[inside] for place in where), update[inside]
    if name in COMBINERS:
        COMBINERS[name].at(result, where, update)  # type: ignore[arg-type]
    else:
        result[where] = update
    return result
