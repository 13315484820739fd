"""Everything that an exercise's cases.py and probes.py may import. See docs/exercise-format.md."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from arrayscope.exercises.worker.probes import measure
from arrayscope.exercises.worker.simulated_device import SimulatedDevice
from arrayscope.links import Link

__all__ = ["Case", "Link", "SimulatedDevice", "array", "measure"]

_COMPARABLE = ("weak_type", "placement")


def array(values: ArrayLike, dtype: DTypeLike = "float32") -> jax.Array:
    """A JAX array of exactly this dtype, 64-bit ones included, made without compiling."""
    with jax.enable_x64(True):
        result: jax.Array = jax.device_put(np.asarray(values).astype(dtype))
    return result


class Case:
    """The arguments of one call. The expected result is whatever the solution does with them."""

    def __init__(
        self,
        *args: Any,
        name: str = "",
        x64: bool = False,
        strict: bool = False,
        probe: str | None = None,
        rtol: float | None = None,
        atol: float = 0.0,
        compare: Sequence[str] = (),
        shrink: Sequence[int] = (),
    ) -> None:
        if isinstance(compare, str) or not set(compare) <= set(_COMPARABLE):
            raise ValueError(f"`compare` must be a list drawn from {list(_COMPARABLE)}")
        if not set(shrink) <= set(range(len(args))):
            raise ValueError("`shrink` must list positions of arguments, counting from 0")
        lengths = {getattr(args[position], "shape", ())[:1] for position in shrink}
        if len(lengths) > 1 or () in lengths:
            raise ValueError("the arguments in `shrink` must be arrays of one length")
        for leaf in jax.tree.leaves(args):
            with jax.enable_x64(x64):
                if isinstance(leaf, jax.Array) and jax.dtypes.result_type(leaf.dtype) != leaf.dtype:
                    raise ValueError(f"a JAX array of {leaf.dtype} needs x64=True in its Case")
        self.args = args
        self.name = str(name)
        self.x64 = bool(x64)
        self.strict = bool(strict)
        self.probe = probe
        self.rtol = None if rtol is None else float(rtol)
        self.atol = float(atol)
        self.compare = tuple(compare)
        self.shrink = tuple(shrink)
