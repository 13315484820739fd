"""A step returns a new state, and is given the old one again."""

import ast
import re
import weakref
from dataclasses import dataclass, field, replace
from types import FrameType

import jax

from arrayscope.engine import dtypes
from arrayscope.inspector.check import Check
from arrayscope.inspector.code.sites import Site
from arrayscope.inspector.events import Dispatch, Form, LibraryCall, holds, is_concrete
from arrayscope.inspector.session import Session
from arrayscope.inspector.training import epochs, names
from arrayscope.inspector.training.diagnosis import and_others
from arrayscope.inspector.training.loops import CompiledLoop
from arrayscope.inspector.training.tracker import Tracker
from arrayscope.inspector.watch.runs import Run
from arrayscope.links import Link

_UPDATES = ("update", "apply_updates", "apply_gradients")
"""What libraries call a function that takes a state and returns the next."""
_FEWEST_CALLS, _FEWEST_WITHOUT_FEEDBACK = 3, 8
_TIMING = re.compile(r"block_until_ready|timeit|perf_counter|time\.time\(")
_LAST_KEY = re.compile(r"(\.\w+|\['[^']*'\])$")
_FIX = "Assign the new state to the variable that the next step is given, and return it if need be."
_EPOCH_FIX = "Return the state from the function that runs an epoch, and assign it at the call."
_LINK = Link("immutability", {"view": "purity"})


@dataclass
class _Repeated:
    """The arguments of a compiled step that have been the same array at every call."""

    loop: CompiledLoop
    arrays: dict[int, weakref.ref[jax.Array]]
    """By position."""
    successors: dict[int, list[int]]
    """For each, the results that are its next version."""
    latest: list[weakref.ref[jax.Array]] = field(default_factory=list)
    calls: int = 0
    uses: int = 0
    """How many calls' results the program went on to compute with."""


@dataclass
class _Replaced:
    """A state that a library's update has made a new version of."""

    site: Site
    name: str
    old: list[object]
    new: list[jax.Array]
    frame: int
    """The identity of the user's frame that made the call."""
    steps: set[int] = field(default_factory=set)
    """The later visits to that place at which the old one was computed with again."""


class StaleState(Check):
    kind = "stale-state"

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        self._tracker = session.listener(Tracker)
        self._repeated: dict[CompiledLoop, _Repeated] = {}
        self._epochs: dict[CompiledLoop, epochs.Epochs] = {}
        self._traced: list[_Replaced] = []
        self._eager: dict[Site, list[_Replaced]] = {}
        self._site, self._visits = session.sites.nowhere, 0

    def dispatched(self, dispatch: Dispatch) -> None:
        loop = self._tracker.loop_of(dispatch) if dispatch.user_written else None
        if loop and not dispatch.count and (successors := _successors(loop)):
            arrays = {at: dispatch.args[at] for at in successors}
            kept = {at: weakref.ref(array) for at, array in arrays.items() if is_concrete(array)}
            self._repeated[loop] = _Repeated(loop, kept, successors)
        for one in list(self._repeated.values()):
            if one.loop is loop:
                self._called_again(one, dispatch)
            elif any(holds(dispatch.args, result()) for result in one.latest):
                one.uses, one.latest = one.uses + 1, []
        self._follow_epochs(loop, dispatch)
        self._visits += dispatch.site is not self._site
        self._site = dispatch.site
        if states := self._eager.get(dispatch.site):
            states[:] = [s for s in states if not any(holds(s.new, a) for a in dispatch.args)]
            for state in states:
                if any(holds(state.old, arg) for arg in dispatch.args):
                    state.steps.add(self._visits)

    def _follow_epochs(self, loop: CompiledLoop | None, dispatch: Dispatch) -> None:
        if loop and not dispatch.count and (first := epochs.of_first_call(loop, dispatch)):
            self._epochs[loop] = first
        for one in list(self._epochs.values()):
            if one.is_over:
                del self._epochs[one.loop]
            elif one.loop is loop:
                one.stepped(dispatch)
            else:
                one.used(dispatch.args)

    def measured(self, run: Run) -> None:
        loop = self._tracker.loop_of(run.dispatch) if self._epochs else None
        if loop in self._epochs and run.statistics:
            self._epochs[loop].measured(run.dispatch.count, run.statistics)

    def awaited(self, array: jax.Array) -> None:
        for one in list(self._epochs.values()):
            one.used([array])

    def _called_again(self, one: _Repeated, dispatch: Dispatch) -> None:
        one.calls += 1
        one.arrays = {at: kept for at, kept in one.arrays.items() if kept() is dispatch.args[at]}
        results = {result for at in one.arrays for result in one.successors[at]}
        one.latest = [weakref.ref(dispatch.outs[result]) for result in results]
        if not one.arrays:
            del self._repeated[one.loop]

    def called(self, call: LibraryCall) -> None:
        if call.name not in _UPDATES or call.form is not Form.FUNCTION or call.site in self._eager:
            return
        given = list(names.written_arguments(call))
        if isinstance(method := getattr(call.site.node, "func", None), ast.Attribute):
            given.append((method.value, call.owner))
        results = [call.result]
        if call.name == "update":
            # Optax returns the updates first, which look like the gradients and the parameters.
            results = list(call.result[1:]) if type(call.result) is tuple else []
            given.reverse()
        states = list(filter(None, (_replaced(call, given, result) for result in results)))
        if any(isinstance(state.new[0], jax.core.Tracer) for state in states):
            self._traced += states
        else:
            self._eager[call.site] = states

    def returned(self, frame: FrameType, value: object) -> None:
        """Reports a traced function that computes a new state and returns the old one."""
        for state in [state for state in self._traced if state.frame == id(frame)]:
            self._traced.remove(state)
            leaves = jax.tree.leaves(value)
            returns_old = all(holds(leaves, old) for old in state.old)
            if returns_old and not any(holds(leaves, new) for new in state.new):
                message = (
                    f"This makes a new version of `{state.name}`, but `{frame.f_code.co_name}` "
                    "returns the old one. So every step starts from the first state again."
                )
                self._report(state.site, message, state.name)

    def ended(self) -> None:
        for one in self._repeated.values():
            loop = one.loop
            stale = [at for at in one.arrays if loop.feeds.keys().isdisjoint(one.successors[at])]
            # With no state fed back, it may be a benchmark, or a search from one starting point.
            is_dropped = one.uses < one.calls // 2 and not _TIMING.search(loop.site.source.text)
            is_training = bool(loop.graph.gradients) and one.calls >= _FEWEST_WITHOUT_FEEDBACK
            if (
                stale
                and one.calls >= _FEWEST_CALLS
                and (loop.feeds or (is_training and is_dropped))
            ):
                leaves = [loop.inputs[at] or f"argument {at}" for at in stale]
                message = (
                    f"All {one.calls} calls were given the same {and_others(leaves)}, though each "
                    f"returned a new version, as `{loop.results[one.successors[stale[0]][0]]}`."
                )
                self._report(loop.site, message, leaves[0])
        for state in (state for states in self._eager.values() for state in states):
            if len(state.steps) >= _FEWEST_CALLS:
                message = (
                    f"The same `{state.name}` was given to this at {len(state.steps) + 1} steps, "
                    "though each time it returned a new version."
                )
                self._report(state.site, message, state.name)
        self._eager.clear()
        for restarts in self._epochs.values():
            self._judge(restarts)

    def _judge(self, restarts: epochs.Epochs) -> None:
        loop, calls = restarts.loop, [epoch.first_call for epoch in restarts.epochs]
        if restarts.are_dropped:
            evidence = "What they had learnt was never used, and the untrained array was."
        elif restarts.repeat_exactly and not _TIMING.search(loop.site.source.text):
            evidence = "Each round gave exactly the numbers of the first."
        else:
            return
        leaf = loop.inputs[restarts.argument] or f"argument {restarts.argument}"
        message = (
            f"The steps train `{leaf}`, but calls {calls[1]} and {calls[2]} were given the array "
            f"that the first call started from. {evidence}"
        )
        finding = self.finding(loop.site, message, _EPOCH_FIX, _LINK, path=leaf)
        self.session.report(replace(finding, step=calls[1]))

    def _report(self, site: Site, message: str, leaf: str) -> None:
        self.session.report(replace(self.finding(site, message, _FIX, _LINK, path=leaf), step=1))


def _replaced(
    call: LibraryCall, given: list[tuple[ast.expr, object]], result: object
) -> _Replaced | None:
    """The first argument that has the result's structure, if the call has changed any of it."""
    structure: object = jax.tree.structure(result)
    for node, tree in given:
        if structure == jax.tree.structure(tree):
            pairs = zip(names.of_leaves(node, tree, "state"), jax.tree.leaves(result), strict=True)
            changed = [
                (name, old, new)
                for (name, old), new in pairs
                if isinstance(new, jax.Array) and old is not new
            ]
            old, new = [leaf[1] for leaf in changed], [leaf[2] for leaf in changed]
            return _Replaced(call.site, changed[0][0], old, new, id(call.frame)) if new else None
    return None


def _successors(loop: CompiledLoop) -> dict[int, list[int]]:
    """For each argument of a step, the results that are its next version.

    Such a result has the argument's type and is computed elementwise from it. It also has had a
    gradient added, is a counter, or has the same key in its pytree.
    """
    closed, found = loop.graph.closed, dict[int, list[int]]()
    for result, (flow, made) in enumerate(zip(loop.graph.results, closed.out_avals, strict=True)):
        for at in flow.versions if flow.input is None else ():
            given, key = closed.in_avals[at], _LAST_KEY.search(loop.inputs[at])
            is_named_alike = key and loop.results[result].endswith(key[0])
            counts = dtypes.is_int(made.dtype) and not made.shape and len(flow.versions) == 1
            is_state = (flow.is_accumulated and (made.shape or len(flow.versions) == 1)) or counts
            if (given.shape, given.dtype) == (made.shape, made.dtype) and (
                is_state or is_named_alike
            ):
                found.setdefault(at, []).append(result)
    return found
