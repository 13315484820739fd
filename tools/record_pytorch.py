"""Prints tests/data/promotion-pytorch.csv: the dtype that PyTorch gives for each operation.

Run it in an environment of its own that has NumPy and PyTorch, which is no dependency.
An operand is written `int8[]` (a tensor with a dimension), `int8` (a zero-dimensional tensor),
`python:int` or `numpy:int32` (scalars). A result is a dtype, or `error`.
"""

import itertools
import operator
import warnings
from collections.abc import Callable

import numpy as np
import torch

DTYPES = (
    *("bool", "uint8", "uint16", "uint32", "uint64", "int8", "int16", "int32", "int64"),
    *("float8_e4m3fn", "float8_e5m2", "bfloat16", "float16", "float32", "float64"),
    *("complex64", "complex128"),
)
NUMPY_SCALARS = ("int32", "int64", "float32", "float64")
OPERATORS = {
    "add": operator.add,
    "sub": operator.sub,
    "mul": operator.mul,
    "div": operator.truediv,
    "floordiv": operator.floordiv,
    "mod": operator.mod,
    "pow": operator.pow,
    **{name: getattr(operator, name) for name in ("lt", "le", "gt", "ge", "eq", "ne")},
    "where": lambda a, b: torch.where(torch.tensor([True, False]), a, b),
}
# Not 0, 1 or 2, for which `**` takes short cuts.
OPERANDS = {
    **{f"{name}[]": torch.tensor([5, 5]).to(getattr(torch, name)) for name in DTYPES},
    **{name: torch.tensor(5).to(getattr(torch, name)) for name in DTYPES},
    **{f"python:{type(value).__name__}": value for value in (True, 5, 5.5, 5 + 1j)},
    **{f"numpy:{name}": np.dtype(name).type(5) for name in NUMPY_SCALARS},
}


def result(apply: Callable[..., torch.Tensor], left: object, right: object) -> str:
    try:
        return str(apply(left, right).dtype).removeprefix("torch.")
    except (RuntimeError, TypeError):
        return "error"


warnings.simplefilter("ignore")
print("left", "right", *OPERATORS, sep=",")
for (left_name, left), (right_name, right) in itertools.product(OPERANDS.items(), repeat=2):
    if torch.is_tensor(left) or torch.is_tensor(right):
        results = (result(apply, left, right) for apply in OPERATORS.values())
        print(left_name, right_name, *results, sep=",")
