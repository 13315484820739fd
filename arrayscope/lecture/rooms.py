"""Rooms and their votes. Whatever a method has changed is stored by the time it returns.

A `holder` stands for the instructor's browser and a `phone` for a student's. Both are digests of a
secret that only that browser has.
"""

import functools
import secrets
import sqlite3
import time
from dataclasses import dataclass
from typing import NamedTuple

import msgspec

from arrayscope.lecture import moves
from arrayscope.lecture.database import Database
from arrayscope.lecture.matching import spelling
from arrayscope.lecture.moves import Move, Phase
from arrayscope.lecture.ruling import Computed
from arrayscope.lecture.tour import Tour, TourStep

MAX_ROOMS = 500
MAX_ROOMS_OF_A_BROWSER = 20
MAX_OPENED_A_MINUTE = 30
MAX_PHONES = 1000
MAX_ANSWER = 80
KEPT_DAYS = 30
# A room in which nobody voted is a trial, and must not keep a place for a month.
UNUSED_KEPT_DAYS = 7

# No vowels, so no words; and nothing that is misread from the back row, such as 5 and S.
_ALPHABET = "BCDFGHJKMNPQRTVWXZ34679"
_CODE_LENGTH = 5
_ALIVE = """used_at > :now - 86400 * CASE WHEN EXISTS (SELECT 1 FROM votes WHERE room = code)
    THEN :days ELSE :unused_days END"""


class RoomError(Exception):
    """A refusal, in words for the person who asked."""


class NoRoomError(RoomError):
    def __init__(self) -> None:
        super().__init__("There is no room with that code. It may have expired.")


class NotYoursError(RoomError):
    def __init__(self) -> None:
        super().__init__("Only the browser that opened this room can lead it.")


@dataclass(frozen=True)
class Room:
    code: str
    holder: str
    tour: Tour
    opened_at: float
    number: int
    phase: Phase
    changes: int
    """Goes up whenever anything about the room changes."""

    @property
    def step(self) -> TourStep | None:
        is_on_step = 1 <= self.number <= len(self.tour.steps)
        return self.tour.steps[self.number - 1] if is_on_step else None


class Vote(NamedTuple):
    step: int
    round: int
    phone: str
    answer: str


def alike(answer: str) -> str:
    """What typed answers have in common when they are counted, and hidden, as one."""
    return spelling(answer).casefold()


class Rooms:
    def __init__(self, database: Database) -> None:
        self._database = database

    def open(self, tour: Tour, holder: str) -> str:
        """Gives the new room's code. The room keeps the tour as it is now."""
        now = time.time()
        with self._database.transaction() as sql:
            self.delete_expired()
            query = "SELECT count(*), total(holder = ?), total(opened_at > ?) FROM rooms"
            in_all, own, recent = sql.execute(query, (holder, now - 60)).fetchone()
            if own >= MAX_ROOMS_OF_A_BROWSER:
                raise RoomError(f"You have {MAX_ROOMS_OF_A_BROWSER} rooms, the limit. Delete one.")
            if in_all >= MAX_ROOMS:
                raise RoomError(f"This server holds its limit of {MAX_ROOMS} rooms.")
            if recent >= MAX_OPENED_A_MINUTE:
                raise RoomError(f"At most {MAX_OPENED_A_MINUTE} rooms open a minute. Try again.")
            while True:
                code = "".join(secrets.choice(_ALPHABET) for _ in range(_CODE_LENGTH))
                insert = "INSERT OR IGNORE INTO rooms VALUES (?, ?, ?, ?, 0, 0)"
                if sql.execute(insert, (code, holder, now, now)).rowcount:
                    break
            sql.execute("INSERT INTO tours VALUES (?, ?)", (code, msgspec.json.encode(tour)))
        return code

    def get(self, code: str) -> Room:
        query = f"""SELECT holder, opened_at, rooms.step, phase, changes FROM rooms
            LEFT JOIN steps ON room = code AND steps.step = rooms.step
            WHERE code = :code AND {_ALIVE}"""
        with self._database.transaction(writing=False) as sql:
            row = sql.execute(query, _ages() | {"code": code}).fetchone()
            if row is None:
                raise NoRoomError
            holder, opened_at, number, phase, changes = row
            tour = _tour_of(sql, code, opened_at)
            phase = msgspec.convert(phase, Phase) if phase else moves.first_phase(tour, number)
        return Room(code, holder, tour, opened_at, number, phase, changes)

    def led_by(self, code: str, holder: str | None) -> Room:
        """The room, for its instructor alone."""
        room = self.get(code)
        if not secrets.compare_digest(room.holder, holder or ""):
            raise NotYoursError
        return room

    def of(self, holder: str) -> list[Room]:
        """This browser's rooms, the latest first."""
        query = (
            f"SELECT code FROM rooms WHERE holder = :holder AND {_ALIVE} ORDER BY opened_at DESC"
        )
        with self._database.transaction(writing=False) as sql:
            found = sql.execute(query, _ages() | {"holder": holder}).fetchall()
            return [self.get(code) for (code,) in found]

    def move(self, code: str, holder: str | None, move: Move) -> None:
        with self._database.transaction() as sql:
            room = self.led_by(code, holder)
            number, phase = moves.after(move, room.tour, room.number, room.phase)
            query = "UPDATE rooms SET step = ?, used_at = ? WHERE code = ?"
            sql.execute(query, (number, time.time(), code))
            if phase:
                _set_for_step(sql, code, number, "phase", phase.value)
            _changed(sql, code)

    def record(self, code: str, holder: str | None, number: int, computed: Computed) -> None:
        """Keeps JAX's answer to a step, for when the step is revealed."""
        with self._database.transaction() as sql:
            self.led_by(code, holder)
            if self.computed(code, number) != computed:
                _set_for_step(sql, code, number, "computed", msgspec.json.encode(computed))
                _changed(sql, code)

    def hide(self, code: str, holder: str | None, number: int, answer: str, hidden: bool) -> None:
        """Keeps a typed answer, and all that are `alike`, off the projector; or lets it back."""
        with self._database.transaction() as sql:
            self.led_by(code, holder)
            query = (
                "INSERT OR IGNORE INTO hidden VALUES (?, ?, ?)"
                if hidden
                else "DELETE FROM hidden WHERE room = ? AND step = ? AND answer = ?"
            )
            sql.execute(query, (code, number, alike(answer)))
            _changed(sql, code)

    def delete(self, code: str, holder: str | None) -> None:
        with self._database.transaction() as sql:
            self.led_by(code, holder)
            sql.execute("DELETE FROM rooms WHERE code = ?", (code,))

    def delete_expired(self) -> None:
        with self._database.transaction() as sql:
            sql.execute(f"DELETE FROM rooms WHERE NOT ({_ALIVE})", _ages())

    def join(self, code: str, phone: str) -> Room:
        """Gives the phone a seat, unless it has one."""
        with self._database.transaction() as sql:
            room = self.get(code)
            if sql.execute("INSERT OR IGNORE INTO phones VALUES (?, ?)", (code, phone)).rowcount:
                if self.joined(code) > MAX_PHONES:
                    raise RoomError(f"This room is full: it holds {MAX_PHONES} phones.")
                _changed(sql, code)
        return room

    def vote(self, code: str, vote: Vote) -> None:
        """Takes the place of the phone's earlier vote in that round."""
        with self._database.transaction(durable=True) as sql:
            room = self.join(code, vote.phone)
            if room.step is None or (vote.step, vote.round) != (room.number, room.phase.round):
                raise RoomError("Voting has closed, so that answer was not counted.")
            counted = vote._replace(answer=_accepted(room.step, vote.answer))
            sql.execute("REPLACE INTO votes VALUES (?, ?, ?, ?, ?)", (code, *counted))
            _changed(sql, code)

    def joined(self, code: str) -> int:
        return int(self._rows("SELECT count(*) FROM phones WHERE room = ?", code)[0][0])

    def count_votes(self, code: str) -> int:
        return int(self._rows("SELECT count(*) FROM votes WHERE room = ?", code)[0][0])

    def votes(self, code: str, *, number: int | None = None, phone: str = "") -> list[Vote]:
        """All of a room's votes, or those on one step, or those of one phone."""
        query, values = "SELECT step, round, phone, answer FROM votes WHERE room = ?", [code]
        for column, value in (("step", number), ("phone", phone)):
            if value:
                query, values = f"{query} AND {column} = ?", [*values, str(value)]
        return [Vote._make(row) for row in self._rows(query, *values)]

    def hidden(self, code: str, number: int) -> set[str]:
        rows = self._rows("SELECT answer FROM hidden WHERE room = ? AND step = ?", code, number)
        return {answer for (answer,) in rows}

    def computed(self, code: str, number: int) -> Computed | None:
        query = "SELECT computed FROM steps WHERE room = ? AND step = ?"
        with self._database.transaction(writing=False) as sql:
            row = sql.execute(query, (code, number)).fetchone()
            return msgspec.json.decode(row[0], type=Computed) if row and row[0] else None

    def _rows(self, query: str, *values: str | int) -> list[sqlite3.Row]:
        with self._database.transaction(writing=False) as sql:
            return sql.execute(query, values).fetchall()


def _ages() -> dict[str, float | str]:
    return {"now": time.time(), "days": KEPT_DAYS, "unused_days": UNUSED_KEPT_DAYS}


@functools.lru_cache(maxsize=64)
def _tour_of(sql: sqlite3.Connection, code: str, opened_at: float) -> Tour:
    """`opened_at` tells the room from an earlier one that had its code."""
    (data,) = sql.execute("SELECT json FROM tours WHERE room = ?", (code,)).fetchone()
    return msgspec.json.decode(data, type=Tour)


def _changed(sql: sqlite3.Connection, code: str) -> None:
    sql.execute("UPDATE rooms SET changes = changes + 1 WHERE code = ?", (code,))


def _set_for_step(
    sql: sqlite3.Connection, code: str, number: int, column: str, value: str | bytes
) -> None:
    sql.execute(
        f"INSERT INTO steps (room, step, {column}) VALUES (?, ?, ?) "
        f"ON CONFLICT (room, step) DO UPDATE SET {column} = excluded.{column}",
        (code, number, value),
    )


def _accepted(step: TourStep, answer: str) -> str:
    if step.choices:
        if answer not in step.choices:
            raise RoomError("That is not one of the choices.")
        return answer
    # Joiners are not printable, but some scripts and emoji are spelt with them.
    line = "".join(c if c.isprintable() or c in "\u200c\u200d" else " " for c in answer)
    line = " ".join(line.split())
    if not 1 <= len(line) <= MAX_ANSWER:
        raise RoomError(f"An answer has from 1 to {MAX_ANSWER} characters.")
    return line
