"""The result type of one operator for every pair of types, in JAX, NumPy and PyTorch."""

import csv
import io
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from itertools import product

import jax
import jax.numpy as jnp
import numpy as np

from arrayscope.observe import observe
from arrayscope.promotion import pytorch
from arrayscope.promotion.lattice import ERROR, NARROW, STANDARD, WEAK, node_of
from arrayscope.promotion.operators import OPERATORS, Operator

LIBRARIES = {"jax": "JAX", "numpy": "NumPy", "pytorch": "PyTorch"}
NOT_MODELLED = "not modelled"

_PYTHON_SCALARS: dict[str, complex] = dict(zip(WEAK, (1, 1.0, 1j), strict=True))
"""In the table, a weak type stands for a Python scalar, and any other for an array."""


@dataclass(frozen=True)
class Cell:
    results: dict[str, str]
    """For each of `LIBRARIES`: a dtype, a weak type such as `int*`, `ERROR` or `NOT_MODELLED`."""
    jax_dtype: str
    """JAX's result, with a weak type named by the dtype that stores it."""

    def differs(self, library: str) -> bool:
        """Whether `library` is known to give something else than JAX."""
        return self.results[library] not in (self.jax_dtype, NOT_MODELLED)


@dataclass(frozen=True)
class Table:
    types: tuple[str, ...]
    cells: dict[tuple[str, str], Cell]
    """By the types of the left and the right operand."""

    def as_csv(self, library: str = "jax") -> str:
        """One library's results, with a row for each left operand."""
        text = io.StringIO()  # Not through pandas, which would add about 80 MiB to the server.
        writer = csv.writer(text, lineterminator="\n")
        writer.writerow(["", *self.types])
        for left in self.types:
            results = (self.cells[left, right].results[library] for right in self.types)
            writer.writerow([left, *results])
        return text.getvalue()


@cache
def promotion_table(x64: bool, strict: bool, with_narrow: bool = False, op: str = "add") -> Table:
    """The table for `op`, a key of `OPERATORS`. `with_narrow` adds the 4-bit and float8 types."""
    types = (*STANDARD, *WEAK, *(NARROW if with_narrow else ()))

    def fill() -> dict[tuple[str, str], Cell]:
        return {pair: _cell(OPERATORS[op], *pair) for pair in product(types, types)}

    observation = observe(fill, x64=x64, strict=strict)
    assert observation.value, observation.error
    return Table(types, observation.value)


def _cell(op: Operator, left: str, right: str) -> Cell:
    dtype, weak = _in_jax(op, left, right)
    in_pytorch = pytorch.result_dtype(op, _pytorch_operand(left), _pytorch_operand(right))
    results = {
        "jax": node_of(dtype, weak),
        "numpy": _in_numpy(op, left, right),
        "pytorch": in_pytorch or NOT_MODELLED,
    }
    return Cell(results, dtype)


def _in_jax(op: Operator, left: str, right: str) -> tuple[str, bool]:
    """The result's dtype, and whether it is weak."""
    first, second = _jax_operand(left), _jax_operand(right)
    try:
        if op.symbol == "**":
            # A Python int exponent has a rule of its own, so the scalars must stay scalars.
            result = jax.eval_shape(lambda: jnp.power(_made(first), _made(second)))
        else:
            # The others convert both operands to one type first. Asking about that type alone
            # takes one trace for each type, and not one for each pair.
            dtype, weak = jax.dtypes.result_type(first, second, return_weak_type_flag=True)
            common = jax.ShapeDtypeStruct((2,), dtype, weak_type=weak)
            result = jax.eval_shape(_in_jax_numpy(op), common, common)
    except (TypeError, ValueError):
        return ERROR, False
    return str(result.dtype), result.weak_type


@cache
def _in_jax_numpy(op: Operator) -> Callable[[jax.Array, jax.Array], jax.Array]:
    """Always the same function object, so that JAX finds its earlier traces."""
    return partial(op.call, jnp)


def _jax_operand(name: str) -> np.dtype | complex:
    return _PYTHON_SCALARS.get(name) or np.dtype(jax.dtypes.canonicalize_dtype(np.dtype(name)))


def _made(operand: np.dtype | complex) -> np.ndarray | complex:
    return np.ones(2, operand) if isinstance(operand, np.dtype) else operand


def _in_numpy(op: Operator, left: str, right: str) -> str:
    operands = (_PYTHON_SCALARS.get(name) or np.ones(2, name) for name in (left, right))
    try:
        return str(op.call(np, *operands).dtype)
    except TypeError:
        return ERROR


def _pytorch_operand(name: str) -> pytorch.Operand:
    if name in WEAK:
        return pytorch.Operand(pytorch.DEFAULTS[name.rstrip("*")], pytorch.Rank.SCALAR)
    return pytorch.Operand(name, pytorch.Rank.TENSOR)
