"""Looks at a value that is being traced, and so has no numbers yet.

A probe is a primitive with no results. It rides along in the recording, nothing depends on it,
and the compiler drops it; a replay finds it with the numbers filled in.
"""

from typing import Any

import numpy as np
from jax.extend.core import Primitive
from jax.interpreters import ad, batching, mlir

PRIMITIVE = Primitive("probe")
PRIMITIVE.multiple_results = True
PRIMITIVE.def_impl(lambda value, **params: [])
PRIMITIVE.def_abstract_eval(lambda value, **params: [])
mlir.register_lowering(PRIMITIVE, lambda context, value, **params: [])


def attach(value: Any, listener: int) -> None:
    PRIMITIVE.bind(value, listener=listener, batched=())


def examples(array: Any, batched: tuple[int, ...]) -> Any:
    """A probed array with one leading axis, along which lie the examples of every vmap."""
    for done, axis in enumerate(reversed(batched)):
        array = np.moveaxis(array, done + axis, done)
    return array.reshape(-1, *array.shape[len(batched) :]) if array.size else array[None]


def _differentiated(primals: Any, tangents: Any, **params: Any) -> Any:
    return PRIMITIVE.bind(*primals, **params), []


def _batched(values: Any, axes: Any, listener: int, batched: tuple[int, ...]) -> Any:
    return PRIMITIVE.bind(*values, listener=listener, batched=(*batched, axes[0])), []


ad.primitive_jvps[PRIMITIVE] = _differentiated
ad.primitive_transposes[PRIMITIVE] = lambda cotangents, value, **params: [None]
batching.primitive_batchers[PRIMITIVE] = _batched
