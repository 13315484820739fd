"""Stands between a script and JAX's evaluator, where every operation passes with real arrays.

`grad` and `vmap` have done their work by then, and `jit` and the loops arrive as recordings.
Each operation is handed on unchanged, so the script computes exactly what it would alone.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import Any

import jax
import numpy as np
from jax.extend import core, source_info_util

from arrayscope.inspector import budget
from arrayscope.inspector.check import Dispatch
from arrayscope.inspector.numeric import dtypes
from arrayscope.inspector.numeric.replay import CannotReplayError, Replay
from arrayscope.inspector.numeric.shadow import Operation, Shadow
from arrayscope.inspector.numeric.values import Trait, Value, to_host
from arrayscope.inspector.session import Session
from arrayscope.inspector.watch import probe
from arrayscope.inspector.watch.expressions import is_concrete
from arrayscope.inspector.watch.sites import Site


class Watcher(jax.core.Trace):  # type: ignore[type-arg]
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.session, self.shadow = session, Shadow(session)
        self.replay = Replay(self.shadow)
        with core.take_current_trace() as evaluator:
            self.evaluator: Any = evaluator

    def is_current(self) -> bool:
        with core.take_current_trace() as trace:
            return trace is self

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Lets the script run unwatched, at full speed."""
        with self.session.paused(), core.set_current_trace(self.evaluator):
            yield

    def process_primitive(self, primitive: Any, args: Any, params: Any, /) -> Any:
        session = self.session
        with core.set_current_trace(self.evaluator):
            if primitive is probe.PRIMITIVE:
                with session.looking():
                    session.probed(params, to_host(np.asarray(args[0])))
                return []
            inputs = None
            if session.following:
                site = self._site()
                with session.looking(site.line):
                    inputs = self._read(args, params.get("donated_invars", ()), site)
            result = self.evaluator.process_primitive(primitive, args, params)
            if inputs is not None:
                outs = list(result) if primitive.multiple_results else [result]
                # Waiting is the script's time, and any failure is for the script to meet.
                session.is_waiting = True
                with suppress(Exception):
                    jax.block_until_ready(outs)
                session.is_waiting = False
                with session.looking(site.line):
                    self._follow(
                        primitive, Dispatch(site, primitive.name, params, args, outs), inputs
                    )
            return result

    def stage_value(self, value: Any) -> Any:
        with core.set_current_trace(self.evaluator):
            staged = self.evaluator.stage_value(value)
            if self.session.following and staged is not value:
                site = self._site()
                with self.session.looking(site.line):
                    if (inputs := self._read([value], (), site)) is not None:
                        dispatch = Dispatch(site, "stage", {}, [value], [staged])
                        self._follow(None, dispatch, inputs)
            return staged

    def process_call(self, primitive: Any, function: Any, args: Any, *_: Any, **__: Any) -> Any:
        with core.set_current_trace(self):
            return function.call_wrapped(*args)

    def process_custom_jvp_call(self, primitive: Any, function: Any, *rest: Any, **_: Any) -> Any:
        return self.process_call(primitive, function, rest[-1])

    process_custom_vjp_call = process_custom_jvp_call

    def __getattr__(self, name: str) -> Any:
        """Whatever else the evaluator can do, such as an eager `shard_map`, it does unwatched."""
        method = getattr(self.__dict__.get("evaluator"), name)
        if not name.startswith("process_"):
            return method

        def unwatched(*args: Any, **kwargs: Any) -> Any:
            self.session.coverage.skipped(self._site().line, name.removeprefix("process_"))
            with self.aside():
                return method(*args, **kwargs)

        return unwatched

    def _site(self) -> Site:
        # In a backward pass, this is the place of the operation being differentiated.
        sites = self.session.sites
        recorded = sites.of_traceback(source_info_util.current().traceback)
        calls = self.session.expressions
        return recorded or (calls[-1].site if calls else sites.nowhere)

    def _read(self, args: Sequence[Any], donated: Sequence[bool], site: Site) -> list[Value] | None:
        if self.session.budget.spent:
            self.session.coverage.ran_out(site.line)
            return None
        values = []
        for position, arg in enumerate(args):
            if is_concrete(arg) and not arg.is_deleted():
                values.append(self.session.store.recall(arg, any(donated[position : position + 1])))
            elif isinstance(arg, int | float | complex) or hasattr(arg, "__array__"):
                if isinstance(arg, jax.Array | jax.Ref):
                    return None
                real = np.asarray(arg).astype(jax.typeof(arg).dtype)
                values.append(self.shadow.adopt(real, site))
            else:
                return None
        return values

    def _follow(self, primitive: Any, dispatch: Dispatch, inputs: list[Value]) -> None:
        session, site = self.session, dispatch.site
        if not all(map(is_concrete, dispatch.outs)):
            return
        session.budget.operations += 1
        dispatch.inputs = inputs
        known = [to_host(out, out.size <= budget.WHOLE_ELEMENTS) for out in dispatch.outs]
        operation = Operation(dispatch.name, dispatch.params, dispatch.outs, site)
        try:
            if known or "jaxpr" in dispatch.params:
                dispatch.replayed = self.replay.primitive(primitive, operation, inputs, known)
        except CannotReplayError as reason:
            session.coverage.skipped(site.line, str(reason))
            dispatch.replayed = self.shadow.trust(inputs, known, Trait.ITERATED)
        dispatch.results = list(map(_as_computed, dispatch.replayed, known))
        dispatch.scripted = self.replay.survey(dispatch.name, dispatch.params)[1]
        dispatch.has_callbacks = self.replay.has_callbacks(operation)
        session.tell("dispatched", dispatch)
        for out, value in zip(dispatch.outs, dispatch.results, strict=True):
            self.shadow.hand_over(value)
            session.store.keep(out, value)


def _as_computed(replayed: Value, real: Any) -> Value:
    """A replayed result with the numbers that JAX really gave, which fusion may have changed."""
    wide = replayed.wide
    if replayed.real is not real and wide is None and dtypes.is_float(real.dtype):
        wide = replayed.stored if real.size <= budget.WHOLE_ELEMENTS else None
    return replace(replayed, real=real, wide=wide, trail=None, notes=dict(replayed.notes))
