"""The gallery: one short script for each kind of finding, and a sound one."""

import tomllib
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Example:
    title: str
    kind: str
    source: str


EXAMPLES = {
    name: Example(**fields)
    for name, fields in tomllib.loads(
        Path(__file__).with_suffix(".toml").read_text("utf-8")
    ).items()
}
