"""Notices a loop that trains for a while, and then starts again from the same parameters."""

import weakref
from collections.abc import Sequence
from dataclasses import dataclass, field

import jax
import numpy as np

from arrayscope.engine import dtypes, fetch
from arrayscope.engine.statistics import Statistics
from arrayscope.inspector.events import Dispatch, holds, is_concrete
from arrayscope.inspector.training.loops import CompiledLoop

_FEWEST_EPOCHS, _MOST_EPOCHS = 3, 8
Settings = dict[int | None, object]
"""A call's scalar arguments by position, and under None its program, which may capture others."""


@dataclass
class _Epoch:
    """The calls from one start to the next."""

    first_call: int
    settings: Settings
    """Those that stay the same from its first call to its second."""
    trained: weakref.ref[jax.Array]
    """The parameter after its latest call."""
    is_used: bool = False
    """Whether the program went on to use that, other than in the next step."""
    first_norms: bytes | None = None
    """Of the results of its first call."""
    last_norms: bytes | None = None
    """Of the results of its last call, once it has ended."""


@dataclass
class Epochs:
    """Follows one parameter of a compiled step, through the first few starts from one array.

    A sweep or a search also starts again from one point. It differs in that it changes a setting
    or uses what it has trained.
    """

    loop: CompiledLoop
    argument: int
    result: int
    start: weakref.ref[jax.Array]
    epochs: list[_Epoch] = field(default_factory=list)
    is_start_used: bool = False
    """Whether the program used the untrained parameter too, once the training had begun."""
    _norms: dict[int, bytes] = field(default_factory=dict)
    """By call, for the last two. A call may be measured before or after it is told of."""

    @property
    def is_over(self) -> bool:
        """Whether the untrained parameter is gone, and was not started from often enough."""
        return self.start() is None and len(self.epochs) < _FEWEST_EPOCHS

    @property
    def repeat_exactly(self) -> bool:
        """Whether the epochs began and ended with the very same numbers."""
        # The very first call is measured before it is known to be a step of training.
        firsts = {epoch.first_norms for epoch in self.epochs[1:]}
        lasts = {epoch.last_norms for epoch in self._ended}
        return len(firsts) == len(lasts) == 1 and None not in firsts | lasts

    @property
    def are_dropped(self) -> bool:
        """Whether epochs with the same settings were ignored for the untrained parameter."""
        ended = self._ended
        are_alike = all(epoch.settings == ended[0].settings for epoch in ended)
        is_any_used = any(epoch.is_used for epoch in self.epochs)
        return bool(ended) and are_alike and self.is_start_used and not is_any_used

    @property
    def _ended(self) -> list[_Epoch]:
        """Empty unless the steps were chained, and the chain was broken often enough."""
        has_restarted = len(self.epochs) >= _FEWEST_EPOCHS and self.result in self.loop.feeds
        return self.epochs[:-1] if has_restarted else []

    def stepped(self, dispatch: Dispatch) -> None:
        trained = weakref.ref(dispatch.outs[self.result])
        if dispatch.args[self.argument] is self.start() and len(self.epochs) < _MOST_EPOCHS:
            for ended in self.epochs[-1:]:
                ended.last_norms = self._norms.get(dispatch.count - 1)
            self.epochs.append(_Epoch(dispatch.count, _settings(dispatch), trained))
        epoch = self.epochs[-1]
        if dispatch.count == epoch.first_call + 1:
            now, epoch.first_norms = _settings(dispatch), self._norms.get(epoch.first_call)
            epoch.settings = {at: it for at, it in epoch.settings.items() if now.get(at) == it}
        epoch.trained, epoch.is_used = trained, False

    def measured(self, call: int, statistics: Statistics) -> None:
        self._norms[call] = statistics.norm.tobytes()
        self._norms.pop(call - 2, None)

    def used(self, arrays: Sequence[object]) -> None:
        """The program has read these arrays, or given them to something other than the step."""
        for epoch in self.epochs:
            epoch.is_used |= holds(arrays, epoch.trained())
        self.is_start_used |= holds(arrays, self.start())


def of_first_call(loop: CompiledLoop, dispatch: Dispatch) -> Epochs | None:
    """None unless the step adds a gradient to one of the arguments that it differentiates."""
    learnt = {flow.input for gradient in loop.graph.gradients for flow in gradient.parameters}
    for result, flow in enumerate(loop.graph.results):
        for argument in flow.versions & learnt if flow.is_accumulated else ():
            given = dispatch.args[argument]
            if is_concrete(given) and given.shape == dispatch.outs[result].shape:
                return Epochs(loop, argument, result, weakref.ref(given))
    return None


def _settings(dispatch: Dispatch) -> Settings:
    scalars: Settings = {
        at: np.asarray(fetch.to_host(arg) if is_concrete(arg) else arg).tobytes()
        for at, arg in enumerate(dispatch.args)
        if not getattr(arg, "ndim", 0)
        and not (is_concrete(arg) and (arg.is_deleted() or dtypes.family(arg.dtype) == "other"))
    }
    return scalars | {None: dispatch.params["jaxpr"]}
