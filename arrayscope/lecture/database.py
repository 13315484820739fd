"""The SQLite file in the user's data folder, which holds rooms, votes and uploaded tours."""

import functools
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import platformdirs

from arrayscope.runner.confinement import readable

FOLDER_VARIABLE = "ARRAYSCOPE_DATA"
FILE_NAME = "rooms.sqlite3"
SCHEMA_VERSION = 1
_SETTINGS = ("journal_mode = WAL", "fullfsync = ON", "foreign_keys = ON")
"""Without `fullfsync`, macOS does not really wait for the disk."""
_SCHEMA = """
CREATE TABLE uploads (
    name TEXT, holder TEXT, source BLOB NOT NULL, used_at REAL NOT NULL,
    PRIMARY KEY (name, holder));
CREATE TABLE rooms (
    code TEXT PRIMARY KEY, holder TEXT NOT NULL, opened_at REAL NOT NULL, used_at REAL NOT NULL,
    step INTEGER NOT NULL DEFAULT 0, changes INTEGER NOT NULL DEFAULT 0);
CREATE TABLE tours (room TEXT PRIMARY KEY REFERENCES rooms ON DELETE CASCADE, json BLOB NOT NULL);
CREATE TABLE steps (
    room TEXT REFERENCES rooms ON DELETE CASCADE, step INTEGER, phase TEXT, computed BLOB,
    PRIMARY KEY (room, step));
CREATE TABLE phones (
    room TEXT REFERENCES rooms ON DELETE CASCADE, phone TEXT,
    PRIMARY KEY (room, phone)) WITHOUT ROWID;
CREATE TABLE votes (
    room TEXT REFERENCES rooms ON DELETE CASCADE, step INTEGER, round INTEGER, phone TEXT,
    answer TEXT NOT NULL, PRIMARY KEY (room, step, round, phone)) WITHOUT ROWID;
CREATE TABLE hidden (
    room TEXT REFERENCES rooms ON DELETE CASCADE, step INTEGER, answer TEXT,
    PRIMARY KEY (room, step, answer))
"""


class DatabaseError(Exception):
    """Why the database cannot be used, in a sentence."""


class Database:
    """One connection, for any number of threads. Several processes may open the same folder."""

    def __init__(self, folder: Path | None, problem: str = "") -> None:
        """With no folder, everything is kept in memory, for the reason that `problem` gives."""
        self.problem = problem
        self._lock = threading.RLock()
        try:
            self._connection = sqlite3.connect(
                _file_in(folder) if folder else ":memory:",
                isolation_level=None,
                check_same_thread=False,
            )
            self._prepare()
        except (OSError, UnicodeError, sqlite3.Error, DatabaseError) as error:
            cause = getattr(error, "strerror", None) or error
            raise DatabaseError(f"Rooms cannot be kept in {folder}: {cause}.") from None

    @contextmanager
    def transaction(
        self, *, writing: bool = True, durable: bool = False
    ) -> Iterator[sqlite3.Connection]:
        """All of it or none. Once it has ended, killing the process cannot undo it.

        A `durable` one waits for the disk, so that it and all earlier ones survive a power cut.
        """
        with self._lock:
            if self._connection.in_transaction:
                yield self._connection
                return
            try:
                self._connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                with self._connection:
                    self._connection.execute("BEGIN IMMEDIATE" if writing else "BEGIN")
                    yield self._connection
            except (sqlite3.DatabaseError, msgspec.DecodeError, UnicodeError) as error:
                raise DatabaseError(f"The server's data cannot be used: {error}.") from None

    def checkpoint(self) -> None:
        """Moves what has been committed from the "-wal" side file into the file itself."""
        with self._lock, suppress(sqlite3.DatabaseError):  # It is then still safe in the side file.
            self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self._connection.close()

    def _prepare(self) -> None:
        if self._require_known_version():
            self._require_sound()
        for setting in _SETTINGS:
            self._connection.execute(f"PRAGMA {setting}")
        with self.transaction() as sql:
            if self._require_known_version() == 0:
                for statement in _SCHEMA.split(";"):
                    sql.execute(statement)
            # Always written, so that a read-only file shows now and not at the first vote.
            sql.execute(f"PRAGMA user_version = {SCHEMA_VERSION}")

    def _require_sound(self) -> None:
        """SQLite checks its own pages, but not the contents of those that hold a long tour."""
        structure = self._connection.execute("PRAGMA quick_check(1)").fetchone()[0]
        tours = "SELECT 1 FROM tours WHERE NOT json_valid(CAST(json AS TEXT))"
        if structure != "ok" or self._connection.execute(tours).fetchone():
            raise DatabaseError(f"{FILE_NAME} is damaged")

    def _require_known_version(self) -> int:
        version: int = self._connection.execute("PRAGMA user_version").fetchone()[0]
        if version not in (0, SCHEMA_VERSION):
            raise DatabaseError(
                f"{FILE_NAME} has schema {version}, and this Arrayscope reads {SCHEMA_VERSION}"
            )
        return version


def data_folder() -> Path:
    return Path(os.environ.get(FOLDER_VARIABLE) or platformdirs.user_data_dir("arrayscope", False))


_opening = threading.Lock()


def shared() -> Database:
    """This process's database. It is in memory if the data folder cannot be used."""
    with _opening:
        return _opened(data_folder())


@functools.cache
def _opened(folder: Path) -> Database:
    try:
        return Database(folder)
    except DatabaseError as error:
        advice = "They last only until the server stops. Name another folder with --data."
        return Database(None, f"{error} {advice}")


def _file_in(folder: Path) -> Path:
    if any(folder.resolve().is_relative_to(path) for path in readable.libraries().whole):
        raise DatabaseError("it lies among the libraries, which visitors' code may read")
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    file = folder / FILE_NAME
    # SQLite gives its side files the same rights.
    if not file.exists():
        file.touch(mode=0o600)
    return file
