"""What an inspection answers, and how that travels as JSON."""

from dataclasses import asdict, dataclass
from typing import Any

from arrayscope.links import PAGES, Link

AREAS = {
    "Types": {
        "half-upcast": "Half precision widened",
        "x64-truncation": "64 bits cut to 32",
        "cast-loses-integer": "An integer changed in a cast",
        "int-wraparound": "Integer wraparound",
    },
    "Rounding": {
        "overflow": "Overflow",
        "underflow": "Underflow",
        "absorbed-addend": "An addend was lost",
        "cancellation": "Cancellation",
        "jit-eager-mismatch": "jit and eager disagree",
    },
    "Updates": {
        "oob-index": "Index out of bounds",
        "duplicate-index": "Repeated index in a write",
        "discarded-update": "Update thrown away",
        "scatter-downcast": "Update cast down",
        "donation": "Donation went wrong",
        "aliased-host-buffer": "NumPy changed a JAX array",
    },
    "Timing": {
        "unblocked-timing": "The timer did not wait",
        "compile-in-timing": "The timer includes compiling",
        "retrace": "Compiled again",
    },
    "Exceptions": {
        "error": "Error",
    },
}
KINDS = {kind: title for kinds in AREAS.values() for kind, title in kinds.items()}
LONGEST_TEXT = 4000
LONGEST_LIST = 4000


@dataclass(frozen=True)
class Finding:
    kind: str
    line: int
    message: str
    """What happened, in the script's own numbers."""
    fix: str
    link: Link | None = None
    detail: str = ""
    """JAX's own words, where it had any."""


@dataclass(frozen=True)
class Annotation:
    """An array that a line produced."""

    line: int
    name: str
    dtype: str
    shape: tuple[int, ...]
    weak: bool = False
    library: str = "jax"
    traced: bool = False
    """Inside a transformation: the preview is recomputed, and under vmap is the first example."""
    preview: str = ""
    last: str = ""
    """The last value seen, if the line ran again and gave another."""

    @property
    def type(self) -> str:
        """As JAX writes it, such as "weak float32[2,3]"."""
        prefix = "weak " * self.weak + "NumPy " * (self.library == "numpy")
        return f"{prefix}{self.dtype}[{','.join(map(str, self.shape))}]"


@dataclass(frozen=True)
class Cast:
    """An operand that changed dtype without being asked to."""

    line: int
    operand: str
    source: str
    target: str


@dataclass(frozen=True)
class Report:
    findings: tuple[Finding, ...] = ()
    annotations: tuple[Annotation, ...] = ()
    casts: tuple[Cast, ...] = ()
    checked: tuple[str, ...] = ()
    unchecked: tuple[str, ...] = ()
    output: str = ""
    jax_version: str = ""
    complete: bool = False
    """Whether the script ended by itself, if only with an exception."""

    @property
    def verdict(self) -> str:
        count = len(self.findings)
        return f"{count} finding{'s' * (count > 1)}" if count else "Nothing found"

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, data: Any) -> "Report":
        """Reads a worker's answer, which may be forged. Raises ValueError if it is malformed."""
        try:
            return cls(
                tuple(map(_finding, _items(data["findings"]))),
                tuple(map(_annotation, _items(data["annotations"]))),
                tuple(map(_cast, _items(data["casts"]))),
                tuple(map(_text, _items(data["checked"]))),
                tuple(map(_text, _items(data["unchecked"]))),
                _text(data["output"], limit=None),
                _text(data["jax_version"]),
                data["complete"] is True,
            )
        except (AttributeError, KeyError, TypeError) as error:
            raise ValueError("not a report") from error


def _items(value: Any) -> list[Any]:
    if not isinstance(value, list | tuple):
        raise TypeError("not a list")
    return list(value[:LONGEST_LIST])


def _text(value: Any, limit: int | None = LONGEST_TEXT) -> str:
    # A lone surrogate could not be printed, or sent to a browser.
    return str(value[:limit].encode(errors="replace").decode())


def _count(value: Any) -> int:
    if type(value) is not int or not 0 <= value < 2**53:
        raise TypeError("not a count")
    return value


def _link(data: Any) -> Link | None:
    if data is None or data["page"] not in PAGES:
        return None
    return Link(data["page"], {_text(key): _text(text) for key, text in data["params"].items()})


def _finding(data: Any) -> Finding:
    if data["kind"] not in KINDS:
        raise KeyError(data["kind"])
    return Finding(
        data["kind"],
        _count(data["line"]),
        _text(data["message"]),
        _text(data["fix"]),
        _link(data["link"]),
        _text(data["detail"]),
    )


def _annotation(data: Any) -> Annotation:
    return Annotation(
        _count(data["line"]),
        _text(data["name"]),
        _text(data["dtype"]),
        tuple(map(_count, _items(data["shape"]))),
        bool(data["weak"]),
        _text(data["library"]),
        bool(data["traced"]),
        _text(data["preview"]),
        _text(data["last"]),
    )


def _cast(data: Any) -> Cast:
    names = (_text(data[field]) for field in ("operand", "source", "target"))
    return Cast(_count(data["line"]), *names)
