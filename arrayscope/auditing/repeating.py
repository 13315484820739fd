"""Tells whether a function's Python gives the same numbers each time that it runs.

With `np.random`, a clock or a counter it does not, and two runs differ whatever their formats.
"""

from collections.abc import Iterable

import jax
import numpy as np
from jax.extend import core

from arrayscope.auditing.calls import Call, Program
from arrayscope.inspector.numeric import dtypes, jaxprs


def traces_alike(call: Call, in_float32: Program) -> bool:
    """Traces the call once more, and compares the numbers that the two traces have captured."""
    # JAX keeps a trace of each inner jit for each setting. This one changes no captured number.
    with jax.default_matmul_precision("high"):
        again = call.trace(np.dtype(np.float32))
    return are_alike(_captured(in_float32), _captured(again))


def are_alike(first: Iterable[object], second: Iterable[object]) -> bool:
    """Whether two series of arrays, keys or numbers have the same bits."""
    first, second = list(first), list(second)
    return len(first) == len(second) and all(
        one is other or _bits(one) == _bits(other) for one, other in zip(first, second, strict=True)
    )


def _captured(program: Program) -> list[object]:
    eqns = [eqn for *_, eqn in program.equations()]
    closed = [program.closed, *(value for eqn in eqns for value in eqn.params.values())]
    atoms = [*jaxprs.opened(program.closed).outvars, *(atom for eqn in eqns for atom in eqn.invars)]
    return [
        *(array for one in closed if isinstance(one, core.ClosedJaxpr) for array in one.consts),
        *(atom.val for atom in atoms if isinstance(atom, core.Literal)),
    ]


def _bits(array: object) -> bytes:
    if isinstance(array, jax.Array) and dtypes.family(array.dtype) == "other":
        array = jax.random.key_data(array)
    return np.asarray(array).tobytes()
