"""What a worker is asked to try, and what it saw."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Annotated, TypeAlias

import msgspec

from arrayscope.exercises.values import Data, Text, Value
from arrayscope.links import Link
from arrayscope.runner.job import OUTPUT_LIMIT_BYTES, Json

NO_RETURN = "no return"
WRONG_ARGUMENTS = "wrong arguments"
OUT_OF_MEMORY = "out of memory"

Printed = Annotated[str, msgspec.Meta(max_length=OUTPUT_LIMIT_BYTES)]


class Trial(Data, frozen=True):
    """One call to make. It holds nothing that gives the answer away."""

    args: tuple[Value, ...]
    x64: bool
    strict: bool
    probe: str | None


class Request(Data, frozen=True):
    source: str
    function: str
    parameters: tuple[str, ...]
    probes: str
    trials: tuple[Trial, ...]
    lower: bool = False


class Raised(Data, frozen=True):
    kind: Text
    """The exception's class name, or one of the constants above."""
    message: Text
    line: int | None = None


class Reading(Data, frozen=True):
    name: Text
    value: bool | int | float | Text
    at_most: float | None = None


class Loaded(Data, frozen=True):
    """The end of the code's top level."""

    printed: Printed = ""
    error: Raised | None = None
    config_change: Raised | None = None


class Observation(Loaded, frozen=True):
    """The end of one trial."""

    value: Value | None = None
    readings: tuple[Reading, ...] = ()


class Lowered(Data, frozen=True):
    dispatches: int = 0
    jaxpr: Printed = ""
    hlo: Printed = ""
    error: Raised | None = None


Event: TypeAlias = Loaded | Observation | Lowered


class SolvedCase(Data, frozen=True):
    """A trial with the solution's behaviour on it. It never reaches a learner's worker."""

    name: str
    generated: bool
    trial: Trial
    labels: tuple[str, ...]
    setting: str
    rtol: float | None
    atol: float
    compare: tuple[str, ...]
    shrink: tuple[int, ...]
    expected: Observation
    link: Link


class Reference(Data, frozen=True):
    parameters: tuple[str, ...]
    cases: tuple[SolvedCase, ...]


@dataclass(frozen=True)
class Run:
    """The events of one answer, sorted out."""

    loaded: Loaded | None
    observations: tuple[Observation, ...]
    lowered: Lowered | None

    @classmethod
    def of(cls, events: Iterable[Event]) -> "Run":
        events = list(events)
        return cls(
            next((event for event in events if type(event) is Loaded), None),
            tuple(event for event in events if isinstance(event, Observation)),
            next((event for event in events if isinstance(event, Lowered)), None),
        )

    @classmethod
    def read(cls, events: Json) -> "Run | None":
        """None if these are not events that the harness could have sent."""
        try:
            msgspec.json.encode(events)  # Refuses text that no page could show.
            return cls.of(msgspec.convert(events, tuple[Event, ...]))
        except (msgspec.ValidationError, RecursionError, OverflowError, UnicodeError):
            return None

    @property
    def stages(self) -> tuple[Loaded, ...]:
        return (self.loaded, *self.observations) if self.loaded else self.observations
