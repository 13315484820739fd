"""What a kind of finding can listen to. A kind overrides only the events that it needs."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar

from arrayscope.inspector.numeric.values import Step, Suspect, Value
from arrayscope.inspector.report import Finding
from arrayscope.inspector.watch.expressions import Expression
from arrayscope.inspector.watch.sites import Site
from arrayscope.links import Link

if TYPE_CHECKING:
    from arrayscope.inspector.session import Session


@dataclass(eq=False)
class Dispatch:
    """An operation that JAX has really run: one primitive, or a whole compiled function."""

    site: Site
    name: str
    params: Mapping[str, Any]
    args: Sequence[Any]
    outs: Sequence[Any]
    inputs: list[Value] = field(default_factory=list)
    results: list[Value] = field(default_factory=list)
    replayed: list[Value] = field(default_factory=list)
    """The results as they come out when the operations run one at a time."""
    scripted: bool = False
    """Whether the script wrote the function that was run."""
    has_callbacks: bool = False


class Listener:
    def __init__(self, session: "Session") -> None:
        self.session = session

    def evaluated(self, expression: Expression) -> None:
        """An operator, an index or a call has its result. The operands may be tracers."""

    def failed(self, expression: Expression, error: Exception) -> None:
        """It raised instead, though the script may yet catch that."""

    def seen(self, site: Site, value: Any) -> None:
        """A statement has its value."""

    def finished(self, line: int) -> None:
        """A statement is over. Sent only once `session.shares_memory` is set."""

    def dispatched(self, dispatch: Dispatch) -> None:
        """JAX has run an operation."""

    def awaited(self, array: Any) -> None:
        """The script has waited for an array, or read its numbers."""

    def warned(self, line: int, message: str) -> None:
        """Something has issued a warning."""

    def ended(self) -> None:
        """The script is over."""


class Check(Listener):
    kind: ClassVar[str]
    primitives: ClassVar[Collection[str]] = ()
    """The primitives that `step` wants to see."""

    def step(self, step: Step) -> Suspect | None:
        """A primitive has been repeated in wider precision, whether compiled or not."""
        return None

    def finding(
        self, line: int, message: str, fix: str, link: Link | None, detail: str = ""
    ) -> Finding:
        return Finding(self.kind, line, message, fix, link, detail)

    def report(
        self, line: int, message: str, fix: str, link: Link | None, detail: str = ""
    ) -> None:
        self.session.report(self.finding(line, message, fix, link, detail))
