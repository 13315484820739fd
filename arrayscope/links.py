"""The app's pages, and links to a page in a given state."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from urllib.parse import urlencode

TOPICS = {
    "promotion": "Promotion",
    "precision": "Precision",
    "immutability": "Immutability",
    "dispatch": "Async dispatch",
    "fusion": "Fusion",
    "devices": "Devices",
}
PAGES = {
    "start": "Start",
    **TOPICS,
    "inspect": "Inspect code",
    "exercises": "Exercises",
    "tour": "Tour",
}
SUMMARIES = {
    "start": "",
    "promotion": "Which dtype comes out, and what happens to the values",
    "precision": "What a float really stores",
    "immutability": "Why an update gives a new array, and what that costs",
    "dispatch": "A call returns before its work is done",
    "fusion": "What jit compiles, and where the speed comes from",
    "devices": "Where an array lives, and where its result lands",
    "inspect": "Paste a script and see where its numbers went wrong",
    "exercises": "Checked for what values alone cannot show",
    "tour": "Predict, then reveal: for a lecture, or for reading alone",
}
PRECISION_FORMATS = (
    "float64",
    "float32",
    "bfloat16",
    "float16",
    "float8_e4m3fn",
    "float8_e5m2",
    "float4_e2m1fn",
)
"""The dtypes that the Precision page opens."""


@dataclass(frozen=True)
class Link:
    """A page (a key of `PAGES`) and its query parameters."""

    page: str
    params: Mapping[str, str] = field(default_factory=dict)

    @property
    def path(self) -> str:
        route = "/" if self.page == "start" else f"/{self.page}"
        return f"{route}?{urlencode(self.params)}" if self.params else route
