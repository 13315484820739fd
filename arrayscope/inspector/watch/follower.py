"""Replays one run of an operation, and remembers the values behind its results."""

import math
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

import jax
import numpy as np

from arrayscope.engine import dtypes, jaxprs, placement, statistics
from arrayscope.engine.dtypes import Params
from arrayscope.inspector import budget
from arrayscope.inspector.code.sites import MOST_HOSTS, Site
from arrayscope.inspector.events import Dispatch
from arrayscope.inspector.numeric import arithmetic, indices, probe
from arrayscope.inspector.numeric.replay import Depth, Replay
from arrayscope.inspector.numeric.values import (
    Operation,
    Provenance,
    Suspect,
    Trait,
    Value,
    largest,
)
from arrayscope.inspector.session import Session
from arrayscope.inspector.watch import outputs_first
from arrayscope.inspector.watch.frames import Frames
from arrayscope.inspector.watch.outputs import Outputs
from arrayscope.inspector.watch.runs import Run, is_readable

Causes = dict[Suspect, Provenance]
_UNSEEN = Trait.FED_BACK | Trait.DRIFTING
_FROM_LOCAL_SHARDS = ("invalid-operation", "nan-gradient", "overflow", "oob-index")
"""The kinds that a replay can show when it has only this process's shards."""


class Follower:
    def __init__(self, session: Session, frames: Frames) -> None:
        self._session, self._frames = session, frames
        self._outputs = session.listener(Outputs)
        self._replay = Replay(session, self._captured)
        self._unseen_traits = Trait.NONE
        """Those of an array from a run that was skipped."""
        self._probed_numbers: dict[int, tuple[object, Value]] = {}

    def follow(self, run: Run) -> list[Causes]:
        """Returns the causes of the nans and infs in each result."""
        session, dispatch = self._session, run.dispatch
        step = dispatch.count if dispatch.user_written and dispatch.count else None
        kinds = _FROM_LOCAL_SHARDS if run.spans_processes else None
        with session.replaying(dispatch.count, step, kinds, run.look.has_births):
            if run.spans_processes:
                text = "arrays that span processes were not compared with a wider format"
                session.note(dispatch.site, text)
            results = self._in_part(run) if run.is_large or kinds else self._whole(run)
        self._keep(run, results)
        return [_causes(value) if value else {} for value in results]

    def skip(self, run: Run, causes_by_result: Sequence[Causes]) -> None:
        """Passes over a run, whose nans and infs are put down to the given causes."""
        self._unseen_traits = _UNSEEN | (Trait.CONVERGING if run.history.converges else Trait.NONE)
        if any(causes_by_result):
            self._report_fed_back(run)
        for position, causes in enumerate(causes_by_result):
            if causes:
                value = replace(_broken(run, position), suspects=causes, traits=_UNSEEN)
                self._outputs.keep(run.dispatch.outs[position], value).used = True

    def notice_nans(self, array: jax.Array) -> None:
        """Takes on an array that the program reads, if it has a nan from an unknown source."""
        unknown = not self._outputs.held(array) and is_readable(array)
        if unknown and statistics.symptoms(array)[0]:
            with placement.unconstrained():
                self._adopted(array, array, self._session.sites.current())

    def _whole(self, run: Run) -> list[Value | None]:
        """Replays a small call, or a single operation of any size."""
        dispatch, arguments = run.dispatch, run.arguments()
        operation = replace(run.operation, results=list(map(jax.typeof, dispatch.outs)))
        work = sum(result.size for result in operation.results)
        if operation.name == "jit":
            work = jaxprs.sizes(operation.params["jaxpr"])[1]
        depth = Depth.WIDE if work <= budget.WIDE_ELEMENTS else Depth.PLAIN
        if depth is Depth.PLAIN:
            text = "an operation on very large arrays was not compared with a wider format"
            self._session.note(dispatch.site, text)
            if not self._needs_numbers(run):
                skimmed = self._slice(run, arguments, (), Depth.SKIM, prunes=False)
                return [value if value.is_known else None for value in skimmed.values()]
        with placement.unconstrained():
            inputs = [self._argument(run, position, a) for position, a in enumerate(arguments)]
            known = None
            if all(map(is_readable, dispatch.outs)):
                known = [arithmetic.brought(placement.replayable(out)) for out in dispatch.outs]
            replayed = self._replayed(run, operation, inputs, known, depth)
            if replayed is None:
                outs = [_broken(run, at) for at in range(len(dispatch.outs))]
                outs = list(map(Value.of, known)) if known else outs
                return [*self._replay.shadow.trust(replace(operation, name="unread"), inputs, outs)]
            dispatch.results = [
                self._confirmed(run, position, _as_computed(value, known and known[position]))
                for position, value in enumerate(replayed)
            ]
        dispatch.followed, dispatch.inputs, dispatch.replayed = True, inputs, replayed
        run.history.compared += [dispatch.count] * (depth is Depth.WIDE)
        return [*dispatch.results]

    def _needs_numbers(self, run: Run) -> bool:
        """Whether a replay could show anything with no wide run beside it: the source of a nan or
        an inf, where a known fault goes, or an index out of range."""
        dispatch = run.dispatch
        helds = filter(None, map(self._outputs.held, dispatch.args))
        return (
            bool(run.look.alarms)
            or any(held.value.suspects for held in helds)
            or indices.may_be_checked(dispatch.site, dispatch.name, dispatch.params)
        )

    def _in_part(self, run: Run) -> list[Value | None]:
        """Replays only what leads to a result that looks wrong. The others are None."""
        dispatch, symptoms = run.dispatch, run.look.symptoms
        broken = [at for at, (nan, inf, _) in enumerate(symptoms) if nan or inf]
        helds = list(filter(None, map(self._outputs.held, dispatch.args)))
        # What goes in broken comes out broken, and a replay would only show that again.
        causes = {s: way for held in helds for s, way in held.faults.items() if way}
        results: dict[int, Value] = {}
        if not (broken and causes):
            is_suspect = run.look.index_flags or any(h.faults and not h.used for h in helds)
            suspects = range(len(symptoms)) if is_suspect and not broken else broken
            results = self._search(run, suspects, None)
            if (run.is_due or run.is_wanted) and not _have_faults(results):
                results |= self._compare(run)
            faults = (fault for value in results.values() for fault in value.faults().items())
            causes = {suspect: way for suspect, way in faults if way}
        for position in broken:
            if position not in results and (causes or not run.program):
                results[position] = replace(_broken(run, position), suspects=causes)
        return [results.get(position) for position in range(len(symptoms))]

    def _compare(self, run: Run) -> dict[int, Value]:
        """Skims a large call, and compares its results with those of a wide run."""
        if run.spans_processes or run.program is None:
            return {}
        everything = range(len(run.dispatch.outs))
        skimmed = self._slice(run, run.arguments(), everything, Depth.SKIM, prunes=False)
        results = {at: value for at, value in skimmed.items() if value.is_known}
        is_suspect = self._replay.has_lost_a_fault
        off = outputs_first.far_off(self._session, run, run.program) if run.is_due else []
        return results | self._search(run, everything if is_suspect else off, Depth.WIDE)

    def _search(self, run: Run, positions: Sequence[int], depth: Depth | None) -> dict[int, Value]:
        """Replays what leads to the smallest of some results, and only if that explains nothing,
        what leads to all of them. The smallest is often a loss, which needs no backward pass."""
        if not positions:
            return {}
        outs, arguments = run.dispatch.outs, run.arguments()
        smallest = min(
            positions, key=lambda at: (not dtypes.is_inexact(outs[at].dtype), outs[at].size)
        )
        results = self._slice(run, arguments, [smallest], depth)
        if len(results) < len(positions) and not _have_faults(results):
            results = self._slice(run, arguments, positions, depth)
        return results

    def _slice(
        self,
        run: Run,
        arguments: list[Any],
        positions: Sequence[int],
        depth: Depth | None,
        prunes: bool = True,
    ) -> dict[int, Value]:
        """Replays what leads to some of the results. Without a `depth`, their size decides."""
        outs, operation, used = run.dispatch.outs, run.operation, [True] * len(arguments)
        if run.program and prunes:
            wanted = [position in positions for position in range(len(outs))]
            closed, used = jaxprs.pruned(run.program.closed, wanted)
            operation = replace(operation, name="jit", params={"jaxpr": closed})
            is_affordable = jaxprs.sizes(closed)[1] <= budget.WIDE_ELEMENTS
            depth = depth or (Depth.WIDE if is_affordable else Depth.PLAIN)
        else:
            positions = range(len(outs))
        operation = replace(operation, results=[jax.typeof(outs[at]) for at in positions])
        with placement.unconstrained():
            inputs = [
                Value.unknown(array.shape, array.dtype)
                if depth is Depth.SKIM and np.size(array) > budget.SKIMMED_ELEMENTS
                else self._argument(run, position, array)
                for position, array in enumerate(arguments)
                if used[position]
            ]
            values = self._replayed(run, operation, inputs, None, depth or Depth.PLAIN)
            if values is None:
                outs_seen = [_broken(run, position) for position in positions]
                values = self._replay.shadow.trust(
                    replace(operation, name="unread"), inputs, outs_seen
                )
            return {
                position: self._confirmed(run, position, value) if value.is_known else value
                for position, value in zip(positions, values, strict=True)
            }

    def _replayed(
        self,
        run: Run,
        operation: Operation,
        inputs: list[Value],
        known: list[Any] | None,
        depth: Depth,
    ) -> list[Value] | None:
        """None if it cannot be replayed, which leaves a gap in the report's coverage."""
        with self._session.looking():
            try:
                if recording := operation.params.get("recording"):
                    params = recording.as_params(operation.params, run.dispatch.outs)
                    operation = replace(operation, params=params)
                elif operation.name == "compiled":
                    raise jaxprs.UnreadableError("a function that was compiled ahead of the watch")
                elif operation.primitive is None and operation.name not in ("stage", "jit"):
                    raise jaxprs.UnreadableError(f"a {operation.name} outside of jit")
                return self._replay.start(operation, inputs, known, depth)
            except jaxprs.UnreadableError as reason:
                if run.program and not run.program.has_indices and not run.look.alarms:
                    self._session.note(operation.site, f"only the results were checked of {reason}")
                else:
                    self._session.skip(operation.site, f"the inside of {reason}")
        return None

    def _confirmed(self, run: Run, position: int, replayed: Value) -> Value:
        """A replayed result, held against what the device measured in the real one."""
        nan, inf, _ = run.look.symptoms[position]
        if run.spans_processes and not (nan or inf or replayed.all_finite):
            return Value.unknown(replayed.shape, replayed.real.dtype)
        is_explained = replayed.has_nan if nan else not replayed.all_finite
        if not (nan or inf) or (is_explained and not replayed.notes.pop(_ONLY_COMPILED, False)):
            return replayed
        operation = replace(run.operation, name="unrepeated")
        (value,) = self._replay.shadow.trust(operation, [], [_broken(run, position)])
        return replace(replayed, suspects=value.suspects) if is_explained else value

    def _keep(self, run: Run, results: list[Value | None]) -> None:
        session, dispatch, outputs = self._session, run.dispatch, self._outputs
        helds = list(filter(None, map(outputs.held, dispatch.args)))
        places = run.history.bit
        for held in helds:
            places |= held.places
        if any(value and not value.all_finite for value in results):
            self._report_fed_back(run)
        # A test such as `isnan` leaves what it looked at as it was.
        is_test = all(out.dtype == np.bool_ for out in dispatch.outs)
        if not is_test or all(held.value.all_finite for held in helds):
            for held in helds:
                held.used = True
        paths, hidden = _result_paths(dispatch), dispatch.call in self._frames.current_calls()
        stack = run.operation.name_stack
        is_residual = hidden and jaxprs.is_differentiated(stack) and not jaxprs.is_backward(stack)
        for position, value in enumerate(results):
            if value is None or not value.real.size:
                continue
            if dispatch.user_written and dtypes.is_inexact(value.real.dtype):
                _forgive_convergence(value, run.history.peaks, position)
                session.digits.note(dispatch.site, value)
                session.digits.close()
            run.history.converges |= Trait.CONVERGING in value.traits
            result = outputs.keep(dispatch.outs[position], value, paths[position], hidden)
            result.site, result.places, result.is_residual = dispatch.site, places, is_residual

    def _report_fed_back(self, run: Run) -> None:
        """A nan that goes round a compiled step will not heal, so its finding need not wait."""
        if run.dispatch.user_written and any(nan for nan, *_ in run.look.symptoms):
            for held in filter(None, map(self._outputs.held, run.dispatch.args)):
                if held.places & run.history.bit and held.value.has_nan:
                    self._outputs.report_held(held)

    def _argument(self, run: Run, position: int, array: Any) -> Value:
        """`array` has the numbers of the argument, which may itself be gone."""
        arg, dispatch = run.dispatch.args[position], run.dispatch
        if id(arg) in self._probed_numbers:
            return self._probed_numbers[id(arg)][1]
        if not isinstance(arg, jax.Array):
            real = np.asarray(array, jax.typeof(arg).dtype)
            # A transformation hands an array on unconverted, until something computes with it.
            callers = run.callers if real.size > 1 else ()
            return self._replay.shadow.adopt(real, [dispatch.site, *callers])
        held = self._outputs.held(arg)
        value = held.value_given(array) if held else self._adopted(arg, array, dispatch.site)
        is_fed_back = Trait.FED_BACK in value.traits or (held and held.places & run.history.bit)
        return _restarted(value) if dispatch.user_written and is_fed_back else value

    def _adopted(self, array: jax.Array, numbers: jax.Array, site: Site) -> Value:
        """An array that was made before the watch, or by an operation that was not followed."""
        value = Value.of(placement.replayable(numbers))
        if value.has_nan:
            value = self._replay.shadow.adopt(value.array, [site])
        if self._unseen_traits:
            value.traits = self._unseen_traits
        self._outputs.keep(array, value).used = True
        return value

    def _captured(self, array: jax.Array) -> Value | None:
        if held := self._outputs.held(array):
            held.used = True
        return self._outputs.recall(array)

    def probe(self, params: Params, args: Sequence[object]) -> None:
        """A probe on values that turned out to have numbers, as under `grad` without `jit`."""
        values = []
        for arg in args:
            if isinstance(arg, jax.Array):
                site = self._session.sites.current()
                with placement.unconstrained():
                    values.append(self._outputs.recall(arg) or self._adopted(arg, arg, site))
                continue
            # A Python number that is differentiated comes by again as the same object.
            if len(self._probed_numbers) > MOST_HOSTS:
                self._probed_numbers.clear()
            value = Value(np.array(arg, jax.typeof(arg).dtype))
            values.append(self._probed_numbers.setdefault(id(arg), (arg, value))[1])
        self._session.tell("probed", probe.reading(params, values))


_ONLY_COMPILED = "only compiled"
"""The note on a result that has a nan or an inf which its replay did not have."""


def _as_computed(replayed: Value, real: Any) -> Value:
    """A replayed result with the numbers that JAX really gave, as fusion changes them."""
    value = replace(replayed, notes=dict(replayed.notes))
    if real is None or replayed.array is real:
        return value
    if dtypes.family(real.dtype) == "other":
        return replace(value, real=real)
    if replayed.whole:
        value = value.with_numbers_of(Value.of(real, replayed.wide))
    else:
        exact = replayed.best if dtypes.is_inexact(real.dtype) else replayed.exact
        value = replace(value, real=real, exact=exact)
    if (value.has_nan and not replayed.has_nan) or (replayed.all_finite and not value.all_finite):
        value.notes[_ONLY_COMPILED] = True
    return value


def _broken(run: Run, position: int) -> Value:
    """Stands for a result of which only the device's measurement is known."""
    out, (nan, inf, _) = run.dispatch.outs[position], run.look.symptoms[position]
    value = Value.unknown(out.shape, out.dtype)
    if nan or inf:
        value.real = np.array([math.nan if nan else math.inf]).astype(out.dtype)
    return value


def _causes(value: Value) -> Causes:
    return {suspect: way for suspect, way in value.suspects.items() if way}


def _have_faults(results: dict[int, Value]) -> bool:
    return any(value.faults() for value in results.values())


def _restarted(value: Value) -> Value:
    """Whole runs drift apart innocently, so each step of the float64 run starts where JAX's did."""
    traits = value.traits & ~Trait.DRIFTING | Trait.FED_BACK
    restarted = replace(value, traits=traits, lineage=0)
    if not value.faults():
        restarted.set_exact(None)
    return restarted


def _forgive_convergence(value: Value, peaks: dict[int, float], position: int) -> None:
    """A loss that has all but vanished has few correct digits, and needs no more."""
    peaks[position] = max(peaks[position], largest(value.best))
    is_small = largest(value.best) < peaks[position]
    if is_small and value.all_finite and largest(value.error) <= value.tolerance * peaks[position]:
        value.set_exact(None)


def _result_paths(dispatch: Dispatch) -> Sequence[str]:
    """Where each result of a compiled function is in the pytree that it returns."""
    with suppress(KeyError, TypeError):
        paths = jaxprs.opened(dispatch.params["jaxpr"]).debug_info.result_paths
        if dispatch.user_written and len(paths) == len(dispatch.outs):  # type: ignore[arg-type]
            return [path.removeprefix("result") for path in paths]  # type: ignore[union-attr]
    return [""] * len(dispatch.outs)
