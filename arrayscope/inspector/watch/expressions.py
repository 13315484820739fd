"""One evaluation of an operator, an index or a call, with its operands."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any

import jax
import numpy as np

from arrayscope.inspector.numeric import dtypes
from arrayscope.inspector.watch.sites import Host, Site

_MOST_HOSTS = 32
_LONGEST_LIST = 1_000_000
_CONVERSIONS = ("array", "asarray", "astype", "convert_element_type", "view")
_TAKE_VALUES = ("where", "clip", "select", "array", "asarray")
_STABLE = ("tanh", "logsumexp", "logaddexp")
_INDEXERS = (
    *("take", "take_along_axis", "put_along_axis", "gather", "scatter", "scatter_add"),
    *("segment_sum", "segment_prod", "segment_max", "segment_min"),
    *("dynamic_slice", "dynamic_slice_in_dim", "dynamic_index_in_dim"),
    *("dynamic_update_slice", "dynamic_update_slice_in_dim", "dynamic_update_index_in_dim"),
)


class Form(Enum):
    OPERATOR = auto()
    INDEX = auto()
    UPDATE = auto()
    """`array.at[index].name(...)`; the arguments are the array, the index, then the call's own."""
    LIBRARY = auto()
    """A function of JAX, or a method of an array, which is then the first argument."""
    JITTED = auto()
    """A function that the script gave to `jax.jit`."""
    TRANSFORMED = auto()
    """What `grad` or `vmap` made of a function."""
    HOST = auto()
    """Python's or NumPy's own work."""


@dataclass(eq=False)
class Expression:
    site: Site
    form: Form
    name: str
    function: Any
    args: tuple[Any, ...]
    kwargs: dict[str, Any] = field(default_factory=dict)
    texts: tuple[str, ...] = ()
    """The arguments as written."""
    result: Any = None

    @property
    def arguments(self) -> list[Any]:
        return [*self.args, *self.kwargs.values()]

    def text_of(self, argument: Any) -> str:
        named = [*zip(self.texts, self.args, strict=False), *self.kwargs.items()]
        for text, value in named:
            if value is argument or (type(value) in (list, tuple) and holds(value, argument)):
                return text if value is argument else f"an item of {text}"
        return "an operand"

    @property
    def is_elementwise(self) -> bool:
        """Whether every number among the arguments is an operand, and none a shape or an axis."""
        if self.form is Form.LIBRARY:
            return self.name in _TAKE_VALUES or isinstance(getattr(np, self.name, None), np.ufunc)
        return self.form is Form.OPERATOR

    @property
    def requested_dtype(self) -> Any:
        """The dtype that a call asks for, if any."""
        if self.form is not Form.LIBRARY:
            return None
        for argument in (self.function, *self.arguments):
            if isinstance(argument, type | np.dtype) or (
                isinstance(argument, str) and argument[-1:].isdigit()
            ):
                try:
                    dtype = np.dtype(argument)
                except (TypeError, ValueError, SyntaxError):
                    continue
                if dtypes.family(dtype) != "other":
                    # `float` and `int` mean JAX's default width.
                    default = argument in (float, int, complex) and isinstance(argument, type)
                    return jax.dtypes.canonicalize_dtype(dtype) if default else dtype
        return None

    @property
    def converts(self) -> bool:
        return self.name in _CONVERSIONS or self.requested_dtype is not None

    def operands(self) -> list[Any]:
        """The arrays and numbers that are computed with, lists of arrays opened."""
        if self.form in (Form.INDEX, Form.HOST, Form.JITTED, Form.TRANSFORMED):
            return []
        given = self.arguments
        if self.form is Form.UPDATE:
            given = [self.args[0], *self.args[2:]]
        elif self.name in _INDEXERS or any(map(callable, given)):
            return []
        scalars = self.is_elementwise or self.form is Form.UPDATE
        opened = [
            item
            for argument in given
            for item in (argument[:_MOST_HOSTS] if type(argument) in (list, tuple) else [argument])
        ]
        return [
            item for item in opened if is_array(item) or (scalars and type(item) in (int, float))
        ]

    def describe_site(self) -> None:
        """Leaves on the site what only this level can see, for when its primitives are followed."""
        site = self.site
        site.names_dtype = self.requested_dtype is not None
        module = str(getattr(self.function, "__module__", ""))
        careful = self.name in _STABLE or ".nn" in module or ".scipy" in module
        site.is_stable = careful or self.form is Form.TRANSFORMED
        site.calls = self.name if self.form is Form.LIBRARY else ""
        site.indexes = self.form in (Form.INDEX, Form.UPDATE) or self.name in _INDEXERS
        site.names_mode = any(self.kwargs.get(name) is not None for name in ("mode", "fill_value"))
        if self.form is Form.UPDATE:
            several = any(np.shape(value) not in ((), (1,)) for value in self.args[2:3])
            site.updated = self.args[0].dtype if several or "values" in self.kwargs else None
        if self.form not in (Form.INDEX, Form.HOST):
            site.hosts.extend(self._hosts())

    def _hosts(self) -> list[Host]:
        given = self.arguments[2:] if self.form is Form.UPDATE else self.arguments
        whole_numbers = self.is_elementwise or self.form is Form.UPDATE
        if isinstance(self.function, type):
            whole_numbers = True
        elif self.name in ("full", "full_like"):
            given, whole_numbers = [self.kwargs.get("fill_value"), *self.args[1:2]], True
        hosts = []
        for argument in given:
            items = [argument]
            if type(argument) in (list, tuple, dict) and not _is_numbers(argument, whole_numbers):
                items = jax.tree.leaves(argument)[:_MOST_HOSTS]
            for item in items:
                from_numpy = isinstance(item, np.ndarray | np.generic)
                numbers = whole_numbers and (type(item) is int or _is_numbers(item, True))
                if from_numpy or numbers or type(item) is float:
                    array = np.asarray(item)
                    if array.dtype.kind == "O" and array.size <= _MOST_HOSTS and not from_numpy:
                        array = array.astype(np.longdouble)
                    if array.dtype.kind in ("iuf" if array.ndim or whole_numbers else "f"):
                        hosts.append(Host(array, from_numpy))
        return hosts


def is_array(value: Any) -> bool:
    return isinstance(value, jax.Array | np.ndarray | np.generic)


def is_concrete(value: Any) -> bool:
    """Whether it is a JAX array with numbers in it."""
    return isinstance(value, jax.Array) and not isinstance(value, jax.core.Tracer)


def holds(items: Any, wanted: Any) -> bool:
    return any(item is wanted for item in items)


def _is_numbers(value: Any, wanted: bool) -> bool:
    """Whether it is a nested list of Python's or NumPy's numbers."""
    if not wanted or type(value) not in (list, tuple) or not 0 < len(value) <= _LONGEST_LIST:
        return False
    return all(
        isinstance(item, int | float | np.number) or _is_numbers(item, True) for item in value
    )
