"""A function with its arguments, which can be run or traced without changing or donating them."""

import functools
import inspect
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np

from arrayscope.engine.compatibility import is_tracing, sparing_donated_arrays
from arrayscope.engine.preserving import preserved
from arrayscope.engine.variables import restored

Function = Callable[..., object]
RESULT = "result"
JIT_OPTIONS = (
    *("donate_argnums", "donate_argnames", "static_argnums", "static_argnames"),
    *("in_shardings", "out_shardings", "keep_unused", "compiler_options"),
)
_DEEPEST_OBJECT = 3
"""Objects may refer to each other in a circle, so a result is looked into only this far."""


@dataclass(frozen=True, eq=False)
class Leaf:
    """One leaf of the arguments: an array, a shape, a reference, a number or anything else."""

    name: str
    """Such as "params['w']"."""
    argument: str
    """Such as "params"."""
    position: int
    value: Any


@dataclass(frozen=True)
class CallResult:
    """What one run of a `Call` returned, and what it wrote in place."""

    result: object
    updated: dict[str, object]
    """The arrays that it wrote in place, by name: into its arguments, as a Flax NNX step does, or,
    under a trace, into models that it captures."""
    returned: dict[str, object]
    """The arrays and numbers in the result, by name."""

    def arrays(self) -> dict[str, object]:
        """Every array and number, by a name such as "result[0]". Keys are left out."""
        updated = {name: new for name, new in self.updated.items() if _is_numeric(new)}
        return self.returned | updated


@dataclass(frozen=True, eq=False)
class Call:
    """`function(*args, **kwargs)`. The arguments can be any pytrees."""

    function: Function
    args: Sequence[object] = ()
    kwargs: Mapping[str, object] = field(default_factory=dict)
    caller: str = "it"
    """The name of the public function that was given this call, for messages."""

    def __post_init__(self) -> None:
        given: object = self.function
        if not callable(given):
            raise TypeError(
                f"The first argument must be a function, and not {type(given).__name__}. "
                f"Write {self.caller}(f, x), not {self.caller}(f(x))."
            )

    @property
    def definition(self) -> object:
        """The innermost function, with jit, grad, partial and other wrappers taken off."""
        function = self.function
        while isinstance(function := inspect.unwrap(function), functools.partial):
            function = function.func
        return function

    @property
    def name(self) -> str:
        return str(getattr(self.definition, "__name__", type(self.definition).__name__))

    @functools.cached_property
    def leaves(self) -> tuple[Leaf, ...]:
        """In the order in which JAX flattens `(args, kwargs)`."""
        names: list[str] = []
        with suppress(TypeError, ValueError):  # A built-in function has no signature.
            for parameter in inspect.signature(self.function).parameters.values():
                if parameter.kind in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
                    names.append(parameter.name)
        names += [f"args[{at}]" for at in range(len(names), len(self.args))]
        found = [
            (name + jax.tree_util.keystr(path), name, value)
            for name, tree in (*zip(names, self.args, strict=False), *sorted(self.kwargs.items()))
            for path, value in jax.tree.leaves_with_path(tree)
        ]
        return tuple(Leaf(name, of, at, value) for at, (name, of, value) in enumerate(found))

    @property
    def arrays(self) -> tuple[Leaf, ...]:
        """The leaves that have a shape: arrays, references and `jax.ShapeDtypeStruct`s."""
        return tuple(leaf for leaf in self.leaves if is_shaped(leaf.value))

    def with_values(self, leaves: Sequence[Leaf], values: Sequence[object]) -> "Call":
        """The call with `values` in place of those leaves, in new containers and models."""
        filled = [leaf.value for leaf in self.leaves]
        for leaf, value in zip(leaves, values, strict=True):
            filled[leaf.position] = value
        structure = jax.tree.structure((tuple(self.args), dict(self.kwargs)))
        args, kwargs = jax.tree.unflatten(structure, filled)
        return replace(self, args=args, kwargs=kwargs)

    def copied(self) -> "Call":
        """The call with a copy of each array and reference, which may be donated or written to."""
        return self.with_values(self.arrays, [_copy(leaf.value) for leaf in self.arrays])

    def run(self, *, jit: bool = False) -> CallResult:
        """Calls the function, in the current trace if there is one.

        Outside of a trace it gets copies, and its jits are off: one of them might donate an array
        that the function captures. Pass `jit` where it is known that none does.
        """
        is_traced = is_tracing()
        own = self.with_values((), ()) if is_traced else self.copied()
        before = own.leaves
        # The containers of the arguments are new, so only their leaves are the user's.
        reached = [own.function, *(leaf.value for leaf in before)]
        with (
            restored(reached, only_tracers=is_traced),
            preserved(reached) as changes,
            sparing_donated_arrays(),
            nullcontext() if is_traced or jit else jax.disable_jit(),
        ):
            result = own.function(*own.args, **own.kwargs)
            given = {id(leaf.value) for leaf in before}
            updated = {
                leaf.name: leaf.value[...] if isinstance(leaf.value, jax.Ref) else leaf.value
                for leaf in replace(own).arrays
                if id(leaf.value) not in given or isinstance(leaf.value, jax.Ref)
            }
            known = given | set(map(id, updated.values()))
            outside = enumerate(x for x in changes.tracers() if id(x) not in known)
            updated |= {f"captured variable {at}": new for at, new in outside}
            # A model from outside is about to be put back, so one that is returned is copied.
            result = jax.tree.map(lambda leaf: leaf, result)
            return CallResult(result, updated, dict(_numbers_in(result, RESULT)))

    def of_leaves(self, leaves: Sequence[Leaf]) -> Callable[..., CallResult]:
        """The call as a function of these leaves alone, for tracing or transforming."""
        return lambda *values: self.with_values(leaves, values).run()

    @jax.disable_jit(False)  # Otherwise loops would be unrolled, and not compiled.
    def trace(self, **options: object) -> jax.stages.Traced:
        """Traces it as `jax.jit` would, with these `JIT_OPTIONS`, and runs nothing.

        A jitted function keeps its own options, unless some are given. A plain one also returns
        what it updates in place, since the compiler would otherwise drop that work. Call what is
        compiled from this with `copied()` arguments, inside `preserved()`.
        """
        jitted = self.with_bound_arguments()
        if isinstance(jitted.function, jax.stages.Wrapped) and not options:
            with preserved([jitted.function, *(leaf.value for leaf in jitted.leaves)]):
                traced = jitted.function.trace(*jitted.args, **jitted.kwargs)
            # Flax's own jit wraps what JAX returns.
            return getattr(traced, "traced", traced)
        try:
            return self._trace_jitted(options, lambda x: is_shaped(x) or _is_number(x))
        except Exception:
            if not any(_is_number(leaf.value) for leaf in self.leaves):
                raise
        # A plain number may be a size or a switch, whose value the function needs.
        return self._trace_jitted(options, is_shaped)

    def with_bound_arguments(self) -> "Call":
        """The same call, with what a method or a partial has bound among the arguments."""
        function = self.function
        if inspect.ismethod(function):
            return Call(function.__func__, (function.__self__, *self.args), self.kwargs)
        if isinstance(function, functools.partial):
            keywords = {**function.keywords, **self.kwargs}
            return Call(function.func, (*function.args, *self.args), keywords)
        return self

    def _trace_jitted(
        self, options: Mapping[str, object], is_traced: Callable[[object], bool]
    ) -> jax.stages.Traced:
        @functools.wraps(self.function, updated=())
        def function(*args: object, **kwargs: object) -> object:
            args, kwargs = jax.tree.map(
                lambda x: x.value if isinstance(x, _Static) else x,
                (args, kwargs),
                is_leaf=lambda x: isinstance(x, _Static),
            )
            call = Call(self.function, args, kwargs)
            outcome = call.run()
            returned = set(map(id, jax.tree.leaves(outcome.result)))
            references = {leaf.name for leaf in call.leaves if isinstance(leaf.value, jax.Ref)}
            updated = [
                new
                for name, new in outcome.updated.items()
                if id(new) not in returned and name not in references
            ]
            return (outcome.result, updated) if updated else outcome.result

        static = [leaf for leaf in self.leaves if not is_traced(leaf.value)]
        call = self.with_values(static, [_Static(x.value) for x in static]) if static else self
        jit: Callable[..., jax.stages.Wrapped] = jax.jit
        return jit(function, **options).trace(*call.args, **call.kwargs)


def split_options(keywords: Mapping[str, object]) -> tuple[dict[str, object], dict[str, object]]:
    """The keywords that are for the function, and those that are for `jax.jit`."""
    options = {name: value for name, value in keywords.items() if name in JIT_OPTIONS}
    return {name: keywords[name] for name in keywords if name not in options}, options


def is_shaped(value: object) -> bool:
    """Whether it is an array of any library, a reference or a `jax.ShapeDtypeStruct`."""
    has_shape = hasattr(value, "shape") and hasattr(value, "dtype")
    return has_shape and not isinstance(value, type | np.generic)


@jax.tree_util.register_static
@dataclass(frozen=True, eq=False)
class _Static:
    """Hides from jit a leaf that cannot be an array, such as a string or an activation function."""

    value: object


def _copy(value: object) -> object:
    if isinstance(value, jax.Ref):
        return jax.new_ref(value[...])
    if isinstance(value, jax.Array) and not isinstance(value, jax.core.Tracer):
        return jax.device_put(value, may_alias=False)  # Unlike `copy`, this compiles nothing.
    return value.copy() if isinstance(value, np.ndarray) else value


def _is_number(value: object) -> bool:
    return isinstance(value, int | float | complex | np.number | np.bool_)


def _is_numeric(value: object) -> bool:
    if not isinstance(value, jax.Array | np.ndarray):
        return _is_number(value)
    return any(jnp.issubdtype(value.dtype, kind) for kind in (np.number, np.bool_))


def _numbers_in(result: object, name: str, depth: int = 0) -> Iterator[tuple[str, object]]:
    """Yields each array and number in a result, with its name. It also looks into objects that are
    not pytrees, such as a plain dataclass, whose arrays would otherwise go unchecked."""
    for path, leaf in jax.tree.leaves_with_path(result):
        place = name + jax.tree_util.keystr(path)
        if _is_numeric(leaf):
            yield place, leaf
        elif depth < _DEEPEST_OBJECT and not (is_shaped(leaf) or inspect.ismodule(leaf)):
            for attribute, value in _attributes(leaf).items():
                yield from _numbers_in(value, f"{place}.{attribute}", depth + 1)


def _attributes(instance: object) -> dict[str, object]:
    if is_dataclass(instance) and not isinstance(instance, type):
        return {each.name: getattr(instance, each.name, None) for each in fields(instance)}
    public = getattr(instance, "__dict__", {}).items()
    return {name: value for name, value in public if not name.startswith("_")}
