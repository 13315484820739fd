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


@dataclass(frozen=True)
class Link:
    """A page (a key of `PAGES`) and its query parameters."""

    page: str
    params: Mapping[str, str] = field(default_factory=dict)

    @property
    def path(self) -> str:
        route = "/" if self.page == "start" else f"/{self.page}"
        return f"{route}?{urlencode(self.params)}" if self.params else route
