import csv
import io
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

import msgspec
import pytest

from arrayscope.folders import PACKAGE
from arrayscope.lecture import database, uploads
from arrayscope.lecture import rooms as limits
from arrayscope.lecture.database import Database, DatabaseError
from arrayscope.lecture.rooms import NoRoomError, NotYoursError, RoomError, Rooms, Vote
from arrayscope.lecture.ruling import Computed
from arrayscope.lecture.tour import Tour, TourStep
from arrayscope.lecture.uploads import Uploads
from arrayscope.lecture.views import views_of
from arrayscope.lecture.votes_csv import votes_csv
from arrayscope.links import Link

PAGE = Link("promotion", {"left": "int8"})
TOUR = Tour(
    "Week 3",
    (
        TourStep("Which?", PAGE, choices=("int8", "float32"), notes="NOTE", explore=PAGE),
        TourStep("A slide", Link("tour"), "text", vote=False),
        TourStep("What prints?", Link("tour"), "code", code="print(-1)"),
    ),
)


@pytest.fixture
def rooms(tmp_path):
    return Rooms(Database(tmp_path))


@pytest.fixture
def code(rooms):
    return rooms.open(TOUR, "teacher")


def press(rooms, code, *moves):
    for move in moves:
        rooms.move(code, "teacher", move)
    room = rooms.get(code)
    return f"{room.number} {room.phase}"


def views(rooms, code):
    return views_of(rooms, rooms.get(code))


def days_pass(monkeypatch, days):
    later = time.time() + days * 86400
    monkeypatch.setattr(time, "time", lambda: later)


def test_two_keys_lead_through_every_phase_and_a_reveal_is_final(rooms, code):
    assert [press(rooms, code, "forward") for _ in range(11)] == [
        *("1 voting", "1 discussing", "1 revoting", "1 revealed", "2 revealed"),
        *("3 voting", "3 discussing", "3 revoting", "3 revealed", "4 ended", "4 ended"),
    ]
    assert [press(rooms, code, "back") for _ in range(5)] == [
        *("3 revealed", "2 revealed", "1 revealed", "0 lobby", "0 lobby")
    ]
    assert press(rooms, code, "forward") == "1 revealed"
    other = rooms.open(TOUR, "teacher")
    assert press(rooms, other, "forward", "forward", "back") == "1 voting"
    assert press(rooms, other, "reveal", "reveal") == "1 revealed"


def test_only_the_instructor_changes_a_room(rooms, code):
    for holder in ("student", "", None):
        for action, arguments in [
            (rooms.move, ["forward"]),
            (rooms.record, [1, Computed("x")]),
            (rooms.hide, [1, "x", True]),
            (rooms.delete, []),
        ]:
            with pytest.raises(NotYoursError):
                action(code, holder, *arguments)
    assert (rooms.get(code).changes, rooms.of("student")) == (0, [])


def test_nothing_is_given_away_before_its_time(rooms, code):
    rooms.record(code, "teacher", 1, Computed("float32 SECRET"))
    for round, projected in [(1, [(), ()]), (None, [(1,), (0,)]), (2, [(1,), (0,)])]:
        press(rooms, code, "forward")
        if round:
            rooms.vote(code, Vote(1, round, "phone", ["int8", "float32"][round - 1]))
        seen = views(rooms, code)
        assert set(msgspec.to_builtins(seen["phone"])) == {
            *("title", "number", "steps", "phase", "question", "choices")
        }
        assert [bar.counts for bar in seen["projector"].bars] == projected
        assert not any(bar.right for bar in seen["projector"].bars)
        assert (seen["projector"].ruling, seen["projector"].voted) == (None, 1)
        assert (seen["notes"].notes, seen["notes"].ruling.right) == ("NOTE", "float32")
    press(rooms, code, "forward")
    for screen in ("phone", "projector"):
        view = views(rooms, code)[screen]
        assert [(bar.counts, bar.right) for bar in view.bars] == [((1, 0), False), ((0, 1), True)]
        assert (view.ruling.computed.value, view.explore) == ("float32 SECRET", PAGE.path)
        assert b"NOTE" not in msgspec.json.encode(view)


def test_a_phone_has_one_vote_a_round_also_across_connections(rooms, code, tmp_path):
    press(rooms, code, "forward")
    replica = Rooms(Database(tmp_path))

    def vote(number):
        for store, answer in ((rooms, "int8"), (replica, "float32")):
            store.vote(code, Vote(1, 1, f"phone {number}", answer))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(vote, range(40)))
    assert [vote.answer for vote in rooms.votes(code)] == ["float32"] * 40
    for late in (Vote(1, 2, "p", "int8"), Vote(3, 1, "p", "int8"), Vote(1, 1, "p", "int9")):
        with pytest.raises(RoomError, match=r"closed|not one of the choices"):
            rooms.vote(code, late)
    assert rooms.joined(code) == 40


def test_typed_answers_are_grouped_can_be_hidden_and_are_safe_in_a_spreadsheet(rooms, code):
    press(rooms, code, "forward", "reveal", "forward", "forward")
    rooms.record(code, "teacher", 3, Computed("-1"))
    for number, answer in enumerate(["Rude", " rude\n", "-1", "=1+1", "a;@b\x00\ud800", 'é,"']):
        rooms.vote(code, Vote(3, 1, str(number), answer))
    for answer in (" ", "x" * (limits.MAX_ANSWER + 1)):
        with pytest.raises(RoomError, match="from 1 to 80"):
            rooms.vote(code, Vote(3, 1, "0", answer))
    assert views(rooms, code)["notes"].bars[0].counts == (2,)
    rooms.hide(code, "teacher", 3, "RUDE", True)
    press(rooms, code, "reveal")
    seen = views(rooms, code)
    assert [bar.answer for bar in seen["projector"].bars] == ["-1", "=1+1", "a;@b", 'é,"']
    assert seen["phone"].bars == ()
    text = votes_csv(rooms, rooms.get(code)).decode("utf-8-sig")
    assert [row[3:] for row in csv.reader(io.StringIO(text))] == [
        ["phone", "choice", "answer", "right", "hidden"],
        ["1", "", "Rude", "", "yes"],
        ["2", "", "rude", "", "yes"],
        ["3", "", "-1", "yes", ""],
        ["4", "", "'=1+1", "", ""],
        ["5", "", "a;'@b", "", ""],
        ["6", "", 'é,"', "", ""],
    ]


def test_rooms_expire_and_leave_nothing_behind(rooms, code, tmp_path, monkeypatch):
    press(rooms, code, "forward")
    rooms.vote(code, Vote(1, 1, "phone", "int8"))
    rooms.open(TOUR, "teacher")
    days_pass(monkeypatch, limits.UNUSED_KEPT_DAYS + 1)
    assert [room.code for room in rooms.of("teacher")] == [code]
    days_pass(monkeypatch, limits.KEPT_DAYS)
    with pytest.raises(NoRoomError):
        rooms.get(code)
    rooms.delete_expired()
    dump = sqlite3.connect(tmp_path / database.FILE_NAME).iterdump()
    assert [line for line in dump if line.startswith("INSERT")] == []


@pytest.mark.parametrize("limit", ["MAX_ROOMS", "MAX_ROOMS_OF_A_BROWSER", "MAX_OPENED_A_MINUTE"])
def test_the_number_of_rooms_is_limited(rooms, code, limit, monkeypatch):
    monkeypatch.setattr(limits, limit, 1)
    with pytest.raises(RoomError, match="1 rooms"):
        rooms.open(TOUR, "teacher")


def test_a_full_room_still_takes_back_those_who_joined(rooms, code, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PHONES", 1)
    rooms.join(code, "first")
    with pytest.raises(RoomError, match="full"):
        rooms.join(code, "second")
    rooms.join(code, "first")
    assert rooms.joined(code) == 1


def test_a_browser_pushes_out_only_its_own_uploads(tmp_path, monkeypatch):
    kept = Uploads(Database(tmp_path))
    other = kept.keep(b"other", "colleague")
    names = [kept.keep(b"%d" % n, "teacher") for n in range(uploads.KEPT_FOR_A_BROWSER + 1)]
    again = Uploads(Database(tmp_path))
    assert set(again.of("teacher")) < set(names)
    assert again.source(other) == b"other"
    days_pass(monkeypatch, uploads.KEPT_DAYS + 1)
    again.delete_expired()
    assert again.source(other) is None


def test_a_folder_that_cannot_be_used_is_named_and_left_alone(tmp_path, monkeypatch):
    for name in ("newer", "damaged"):
        (tmp_path / name).mkdir()
    sqlite3.connect(tmp_path / "newer" / database.FILE_NAME).execute("PRAGMA user_version = 9")
    (tmp_path / "damaged" / database.FILE_NAME).write_text("not a database, " * 99)
    (tmp_path / "file").touch()
    before = {path: path.read_bytes() for path in tmp_path.glob("*/*")}
    for name, cause in [("newer", "schema 9"), ("damaged", "not a database"), ("file/x", "file")]:
        monkeypatch.setenv(database.FOLDER_VARIABLE, str(tmp_path / name))
        assert cause in database.shared().problem
        assert Rooms(database.shared()).open(TOUR, "teacher")
    assert {path: path.read_bytes() for path in tmp_path.glob("*/*")} == before
    with pytest.raises(DatabaseError, match="visitors' code may read"):
        Database(PACKAGE / "data")


def test_a_typed_answer_gets_jaxs_tick_only_if_it_equals_jaxs_answer(rooms):
    code = rooms.open(Tour("T", (TourStep("?", PAGE, answer="7"),)), "teacher")
    press(rooms, code, "forward")
    rooms.record(code, "teacher", 1, Computed("float32 [0.5, 1.0]"))
    for answer in (".5, 1", "1", "7.0"):
        rooms.vote(code, Vote(1, 1, answer, answer))
    press(rooms, code, "reveal")
    bars = views_of(rooms, rooms.get(code))["projector"].bars
    marks = [(bar.answer, bar.right, bar.checked) for bar in bars]
    assert marks == [(".5, 1", True, True), ("1", False, False), ("7.0", True, False)]


@pytest.mark.parametrize("filling", [b"\0", b"\xff"])
def test_damage_to_any_page_is_refused_at_the_start_and_is_no_crash_later(tmp_path, filling):
    stored = Database(tmp_path)
    long_tour = Tour("Long", (TourStep("?", PAGE, notes="n" * 3000),) * 4)
    code = Rooms(stored).open(long_tour, "teacher")
    press(Rooms(stored), code, "forward")
    Rooms(stored).vote(code, Vote(1, 1, "phone", "a"))
    stored.close()
    file = tmp_path / database.FILE_NAME
    sound, later = file.read_bytes(), 0
    for start in range(4096, len(sound), 4096):
        damaged = sound[:start] + filling * 4096 + sound[start + 4096 :]
        file.write_bytes(sound)
        running = Database(tmp_path)
        running.checkpoint()
        file.write_bytes(damaged)
        with running.transaction() as sql:
            sql.execute("PRAGMA shrink_memory")
        try:
            views(Rooms(running), code)
        except DatabaseError:
            later += 1
        running.close()
        with pytest.raises(DatabaseError, match=r"damaged|malformed"):
            Database(tmp_path)
        assert file.read_bytes() == damaged
    assert later


def test_a_vote_waits_for_the_disk(tmp_path):
    stored, statements = Database(tmp_path), []
    rooms = Rooms(stored)
    code = rooms.open(TOUR, "teacher")
    press(rooms, code, "forward")
    with stored.transaction(writing=False) as sql:
        sql.set_trace_callback(statements.append)
    rooms.vote(code, Vote(1, 1, "phone", "int8"))
    assert [each for each in statements if "PRAGMA" in each] == ["PRAGMA synchronous = FULL"]
    assert statements[-1] == "COMMIT"
