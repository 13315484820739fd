"""Every hook into JAX, and a self-test of them. Each says what of JAX it relies on.

The main one stands between a program and JAX's evaluator, where every operation passes with real
arrays. `grad` and `vmap` have done their work by then, and `jit` and the loops arrive as jaxprs.
Each operation is handed on unchanged, so the program computes exactly what it would alone.
"""

import inspect
import sys
import traceback
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cache, wraps
from types import CodeType
from typing import Any, Protocol, TypeVar

import jax
import numpy as np
from jax.extend import core, linear_util, source_info_util

from arrayscope.engine import jaxprs
from arrayscope.engine.dtypes import Params
from arrayscope.engine.recording import EagerRecording

T = TypeVar("T")
_COMPARES_TRACE_STATES = type(core.get_opaque_trace_state()).__eq__.__code__
_IDLE: list["WatchingTrace"] = []
"""Traces to reuse. None is ever freed, since a Flax model refers to the one it was made under."""
_READERS = (
    *("__array__", "__bool__", "__complex__", "__float__", "__int__", "__index__"),
    *("__format__", "__repr__", "__str__", "item", "tolist", "tobytes"),
)
GRADIENT = "value_and_grad_f"
"""The function that `jax.value_and_grad` returns, which `grad` and the libraries all go through."""
COMPILING_EVENTS = ("jaxpr_to_mlir_module_duration", "backend_compile_duration")
"""How the names of `jax.monitoring`'s events for compiling end."""
_PROGRAMS: weakref.WeakKeyDictionary[object, core.ClosedJaxpr] = weakref.WeakKeyDictionary()
"""The jaxpr of each function that was lowered or compiled ahead of time. JAX does not keep it."""
_replacements: dict[tuple[type, str], list[object]] = {}
"""For each attribute that is replaced: the original, and then each replacement still in force."""


class Observer(Protocol):
    def __call__(
        self,
        primitive: core.Primitive | None,
        name: str,
        params: Params,
        args: Sequence[object],
        run: Callable[[], T],
        /,
    ) -> T:
        """Calls `run` once, and returns what it gives."""


def _only_run(_: object, __: str, ___: Params, ____: object, run: Callable[[], T], /) -> T:
    return run()


@contextmanager
def replaced(owner: Any, name: str, replacement: object) -> Iterator[None]:
    """Patches an attribute inside a `with` block. Threads may exit their blocks in any order."""
    stack = _replacements.setdefault((owner, name), [])
    stack += [replacement] if stack else [getattr(owner, name), replacement]
    setattr(owner, name, replacement)
    try:
        yield
    finally:
        stack.remove(replacement)
        setattr(owner, name, stack[-1] if len(stack) > 1 else stack.pop())


@contextmanager
def seeing_reads(read: Callable[[jax.Array, bool], None]) -> Iterator[None]:
    """Calls `read(array, wants_values)` whenever an array has been read or waited for."""

    def watched(name: str) -> Callable[..., object]:
        method = getattr(_array_type(), name)

        def call(array: jax.Array, *args: object, **kwargs: object) -> object:
            try:
                return method(array, *args, **kwargs)
            finally:
                read(array, name in _READERS)

        call.__name__ = name
        return call

    with ExitStack() as stack:
        for name in (*_READERS, "block_until_ready"):
            stack.enter_context(replaced(_array_type(), name, watched(name)))
        yield


@contextmanager
def seeing_compiled_calls() -> Iterator[None]:
    """Sends calls of `jax.stages.Compiled`, which pass no trace, to their thread's observer.

    One that was lowered meanwhile arrives as a "jit", and an earlier one as a "compiled".
    """
    stages = jax.stages
    lower, compile_it, call = stages.Traced.lower, stages.Lowered.compile, stages.Compiled.__call__

    def lowered(traced: jax.stages.Traced, *args: Any, **kwargs: Any) -> jax.stages.Lowered:
        result: jax.stages.Lowered = lower(traced, *args, **kwargs)
        _PROGRAMS[result] = traced.jaxpr
        return result

    def compiled(source: jax.stages.Lowered, *args: Any, **kwargs: Any) -> jax.stages.Compiled:
        result = compile_it(source, *args, **kwargs)
        if source in _PROGRAMS:
            _PROGRAMS[result] = _PROGRAMS[source]
        return result

    def called(function: jax.stages.Compiled, *args: Any, **kwargs: Any) -> Any:
        with core.take_current_trace() as trace:
            pass
        tree: Any
        leaves, tree = jax.tree.flatten((args, kwargs))
        if not isinstance(trace, WatchingTrace) or tree != function.in_tree:
            return call(function, *args, **kwargs)

        def run(given: Sequence[Any] = leaves) -> list[jax.Array]:
            positional, named = jax.tree.unflatten(tree, given)
            return jax.tree.leaves(call(function, *positional, **named))

        params: dict[str, Any] = {"name": "a compiled function", "rerun": run}
        params["donated_invars"] = [info.donated for info in jax.tree.leaves(function.args_info)]
        closed = _PROGRAMS.get(function)
        if is_known := closed is not None and len(closed.in_avals) == len(leaves):
            params |= {"jaxpr": closed, "name": closed.jaxpr.debug_info.func_name}
        results = trace.observed("jit" if is_known else "compiled", params, leaves, run)
        return jax.tree.unflatten(function.out_tree, results)

    with (
        replaced(stages.Traced, "lower", lowered),
        replaced(stages.Lowered, "compile", compiled),
        replaced(stages.Compiled, "__call__", called),
    ):
        yield


def locating_backward_rules(is_own: Callable[[CodeType], bool]) -> AbstractContextManager[None]:
    """Gives the operations in the user's backward rule of a `jax.custom_vjp` their own lines.

    JAX 0.10 gives them the line that called the function. Later versions need no help.
    """
    call = jax.custom_vjp.__call__

    def called(function: Any, /, *args: Any, **kwargs: Any) -> Any:
        rule = function.bwd
        if inspect.isfunction(rule) and is_own(rule.__code__):

            @wraps(rule)
            def located(*operands: object) -> object:
                # With a false traceback JAX takes the stack of the moment. None would keep the old.
                context = source_info_util.user_context(False)  # type: ignore[arg-type]
                context.__enter__()
                try:
                    return rule(*operands)
                finally:
                    context.__exit__(None, None, None)  # For an error it would read the traceback.

            attributes = vars(function) | {"bwd": located}
            function = object.__new__(type(function))
            vars(function).update(attributes)
        return call(function, *args, **kwargs)

    return replaced(jax.custom_vjp, "__call__", called)


def sparing_donated_arrays() -> AbstractContextManager[None]:
    """Makes each call of a `jax.stages.Compiled` donate copies. Such a call executes even inside a
    trace, and would otherwise delete an array that the function captures."""
    call = jax.stages.Compiled.__call__

    def spared(info: Any, arg: Any) -> Any:
        is_lost = info.donated and isinstance(arg, _array_type())
        return arg.copy() if is_lost else arg

    def called(function: jax.stages.Compiled, *args: Any, **kwargs: Any) -> Any:
        if jax.tree.structure((args, kwargs)) == function.in_tree:  # type: ignore[operator]
            with jax.core.eval_context():
                args, kwargs = jax.tree.map(spared, function.args_info, (args, kwargs))
        return call(function, *args, **kwargs)

    return replaced(jax.stages.Compiled, "__call__", called)


def is_tracing() -> bool:
    """Whether operations are only being recorded, as under `jit`. A bare `grad` runs them."""
    return bool(core.unsafe_am_i_under_a_jit_DO_NOT_USE())  # type: ignore[attr-defined]


def is_gradient(code: CodeType) -> bool:
    """Whether it is the function of JAX's that returns a value with its gradient."""
    return code.co_name == GRADIENT and code.co_filename.startswith(jaxprs.JAX_FOLDER)


def result_of_call(value: object) -> object:
    """Takes the result out of the triple that jit's Python dispatch returns to its C++ caller."""
    match value:
        case tuple([result, None, bool()]):
            return result
    return value


@cache
def misfit() -> str:
    """Tests the hooks against the installed JAX. Says which is the first to fail, or gives ""."""
    seen: list[Params] = []

    def stop(_: object, name: str, params: Params, __: object, run: Callable[[], T], /) -> T:
        if name == "stage":
            return run()
        seen.append(params)
        raise InterruptedError

    callers: list[CodeType] = []

    def sine(x: jax.Array) -> jax.Array:
        callers.extend(frame.f_code for frame, _ in traceback.walk_stack(sys._getframe()))
        return jax.lax.sin(x)

    with suppress(InterruptedError), watching(stop):
        jax.jit(jax.grad(sine))(np.float32(1))
    if not seen or not {"jaxpr", "name", "donated_invars"} <= seen[0].keys():
        return "calls of compiled functions are not seen"
    sources = [eqn.source_info for eqn in seen[0]["jaxpr"].eqns]
    checks = {
        "operations have no place in the source": all(source.traceback for source in sources),
        "a backward pass is not recognised": any(jaxprs.is_backward(s.name_stack) for s in sources),
        "`jax.grad` is not recognised": any(map(is_gradient, callers)),
    }
    return next((failure for failure, holds in checks.items() if not holds), "")


@cache
def _array_type() -> type:
    """The class of concrete arrays, found without making one, which would start the backend."""
    return next(kind for kind in jax.Array.__subclasses__() if kind.__module__.startswith("jaxlib"))


def watching(observe: Observer) -> AbstractContextManager[None]:
    """While it lasts, every operation that this thread runs goes through `observe`."""
    with jax.core.eval_context(), core.take_current_trace() as evaluator:
        trace = _IDLE.pop() if _IDLE else WatchingTrace(evaluator)
    return trace.installed(observe)


class WatchingTrace(jax.core.Trace):  # type: ignore[type-arg]
    def __init__(self, evaluator: jax.core.Trace, observe: Observer = _only_run) -> None:
        super().__init__()
        self._evaluator, self._observe = evaluator, observe

    def __eq__(self, other: object) -> bool:
        """Flax lets a model change only under the trace that it was made under, so for that
        question this trace is the evaluator. For jit's cache it must not be, or a call that was
        cached earlier would go straight to the compiled code."""
        if sys._getframe(1).f_code is _COMPARES_TRACE_STATES:
            return other is self._evaluator or isinstance(other, WatchingTrace)
        return self is other

    __hash__ = object.__hash__

    @contextmanager
    def installed(self, observe: Observer) -> Iterator[None]:
        with core.take_current_trace() as current:
            if current is not self._evaluator and not isinstance(current, WatchingTrace):
                raise RuntimeError("Start watching outside of jit, grad, vmap and the like.")
        # These two refuse to run under any trace but the evaluator.
        with (
            replaced(jax.set_mesh, "__init__", self._aside(jax.set_mesh.__init__)),
            replaced(jax.sharding, "get_mesh", self._aside(jax.sharding.get_mesh)),
            core.set_current_trace(self),
        ):
            self._observe = observe
            try:
                yield
            finally:
                self._observe = _only_run
                _IDLE.append(self)

    def observed(
        self, name: str, params: Params, args: Sequence[object], run: Callable[[], T]
    ) -> T:
        """Sends the observer an operation that is not a primitive, such as a `shard_map`."""
        with core.set_current_trace(self._evaluator):
            return self._observe(None, name, params, args, run)

    def process_primitive(
        self, primitive: core.Primitive, args: Sequence[object], params: Params, /
    ) -> object:
        with core.set_current_trace(self._evaluator):
            return self._observe(
                primitive,
                primitive.name,
                params,
                args,
                lambda: self._evaluator.process_primitive(primitive, args, params),
            )

    def stage_value(self, value: object) -> object:
        if isinstance(value, jax.Array):
            return value
        return self.observed("stage", {}, [value], lambda: self._evaluator.stage_value(value))

    def process_call(
        self,
        _: core.Primitive,
        function: linear_util.WrappedFun,
        args: Sequence[object],
        *__: object,
    ) -> object:
        with core.set_current_trace(self):
            return function.call_wrapped(*args)

    def process_custom_jvp_call(  # type: ignore[override]
        self,
        primitive: core.Primitive,
        function: linear_util.WrappedFun,
        *rest: object,
        **_: object,
    ) -> object:
        # The rules come first, and are not needed once nothing is being differentiated.
        return self.process_call(primitive, function, rest[-1])  # type: ignore[arg-type]

    process_custom_vjp_call = process_custom_jvp_call  # type: ignore[assignment]

    def process_shard_map(
        self,
        primitive: core.Primitive,
        body: Callable[..., Iterable[object]],
        args: Sequence[object],
        **given: object,
    ) -> object:
        recording = EagerRecording()

        def recorded(*shards: object) -> Iterable[object]:
            with core.take_current_trace() as on_devices:
                watching = WatchingTrace(on_devices, recording.observe)
            with core.set_current_trace(watching):
                recording.inputs, recording.results = shards, body(*shards)
            return recording.results

        def run() -> object:
            return self._evaluator.process_shard_map(primitive, recorded, args, **given)  # type: ignore[attr-defined]

        return self.observed("shard_map", {**given, "recording": recording}, args, run)

    def __getattr__(self, name: str) -> object:
        """Delegates to the evaluator. Any other `process_*` call is observed as one operation."""
        method = getattr(self.__dict__.get("_evaluator"), name)
        if not name.startswith("process_"):
            return method

        def whole(*args: object, **kwargs: object) -> object:
            operands = next((arg for arg in args if isinstance(arg, list | tuple)), ())
            what = name.removeprefix("process_")
            return self.observed(what, {}, operands, lambda: method(*args, **kwargs))

        return whole

    def _aside(self, function: Callable[..., T]) -> Callable[..., T]:
        def call(*args: object, **kwargs: object) -> T:
            with core.take_current_trace() as current:
                trace = self._evaluator if isinstance(current, WatchingTrace) else current
            with core.set_current_trace(trace):
                return function(*args, **kwargs)

        return call
