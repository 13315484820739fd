"""The tours on offer: the built-in ones, the host's, those that visitors upload, and rooms'."""

import functools
import hashlib
import os
import tomllib
from contextlib import suppress
from pathlib import Path

import streamlit as st

from arrayscope.commands.serve import TOUR_VARIABLE
from arrayscope.lecture import database, uploads
from arrayscope.lecture.database import DatabaseError
from arrayscope.lecture.rooms import Room, RoomError, Rooms
from arrayscope.lecture.tour import Tour
from arrayscope.lecture.uploads import Uploads
from pages.common import browser_key, jobs, owner
from pages.common.tours.tour_file import MAX_BYTES, TourError, read_tour, tour_of

BUILT_IN, HOSTED, ROOM = "intro", "class", "room-"
BUILT_IN_FILE = Path(__file__).with_name("intro.toml")
BUILT_IN_FILES = {BUILT_IN: BUILT_IN_FILE} | {
    path.stem: path for path in sorted(Path(__file__).parent.glob("*.toml"))
}
"""Every tour in this folder, by its file's name, with the introduction first."""

MAX_HOSTED = 100
_LONGEST_STEM = 34  # With its prefix, a name must fit the `tour` parameter.
_read = functools.lru_cache(maxsize=MAX_HOSTED + 32)(read_tour)


def find(name: str) -> Tour:
    """The tour with this name. Raises TourError if there is none, or its file has mistakes.

    It has its notes only if they are this visitor's to read.
    """
    if name.startswith(ROOM):
        return room(name).tour
    if name in BUILT_IN_FILES:
        return _built_in(name)
    tour = _read(_source(name))
    return tour if has_notes(name) else tour.without_notes()


def room(name: str) -> Room:
    """The room that this tour name stands for. Raises TourError unless this browser leads it."""
    code = name.removeprefix(ROOM)
    try:
        return Rooms(database.shared()).led_by(code, browser_key.visitor())
    except (RoomError, DatabaseError) as error:
        raise TourError(f"{error} To vote, open /room and enter the code.") from None


def has_notes(name: str) -> bool:
    """Whether this visitor may read the tour's notes. The built-in tours' are public anyway."""
    if name.startswith(uploads.PREFIX):
        return name in own_uploads()
    return name in BUILT_IN_FILES or owner.is_owner(st.context.headers, st.context.cookies)


def is_from_a_stranger(name: str) -> bool:
    """Whether someone else uploaded it. Anyone can, and can send the link to anyone."""
    return name.startswith(uploads.PREFIX) and name not in own_uploads()


def on_offer() -> list[str]:
    """The names of the tours that this visitor may start, their own first."""
    return [*own_uploads(), *hosted_files(), *BUILT_IN_FILES]


def hosted_files() -> dict[str, Path]:
    """The host's tour, or those in the host's folder, which is listed anew each time."""
    if not (given := os.environ.get(TOUR_VARIABLE)):
        return {}
    if not Path(given).is_dir():
        return {HOSTED: Path(given)}
    files = sorted(Path(given).glob("[!.]*.[tT][oO][mM][lL]"))[:MAX_HOSTED]
    return {f"{HOSTED}-{_short(path.stem)}": path for path in files}


def own_uploads() -> list[str]:
    with suppress(DatabaseError):
        if browser_key.visitor() or st.session_state.get("has-uploaded"):
            return Uploads(database.shared()).of(_uploader())
    return []


def keep_uploaded(data: bytes) -> str:
    """Gives the tour's name. Raises TourError."""
    _read(data)
    st.session_state["has-uploaded"] = True
    try:
        return Uploads(database.shared()).keep(data, _uploader())
    except DatabaseError as error:
        raise TourError(str(error)) from None


def remove_uploaded(name: str) -> None:
    Uploads(database.shared()).remove(name, _uploader())


def _uploader() -> str:
    """In a frame on another site a browser sends no key, and only its tab can be known."""
    return browser_key.visitor() or jobs.visitor()


@functools.cache
def _built_in(name: str) -> Tour:
    """The tests check these. Checking imports each page in a tour, which would hold up Start."""
    return tour_of(tomllib.loads(BUILT_IN_FILES[name].read_text(encoding="utf-8")))


def _source(name: str) -> bytes:
    try:
        if name.startswith(uploads.PREFIX):
            if data := Uploads(database.shared()).source(name):
                return data
            raise TourError("It was uploaded, and this server no longer has it. Upload it again.")
        if not (path := hosted_files().get(name)):
            raise TourError("This server has no tour of that name.")
        with path.open("rb") as file:
            return file.read(MAX_BYTES + 1)
    except OSError as error:
        raise TourError(f"The tour file cannot be read: {error.strerror}.") from None
    except DatabaseError as error:
        raise TourError(str(error)) from None


def _short(stem: str) -> str:
    if len(stem) <= _LONGEST_STEM and stem.isprintable():
        return stem
    start = "".join(filter(str.isprintable, stem))[: _LONGEST_STEM - 7]
    return f"{start}-{hashlib.sha256(os.fsencode(stem)).hexdigest()[:6]}"
