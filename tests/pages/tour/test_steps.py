"""The kinds of step, their answers and their handout, with the pages run headlessly."""

import re
from unittest.mock import Mock

import pytest

from arrayscope import cli, runner
from arrayscope.lecture import database
from arrayscope.lecture.asking import Pages
from arrayscope.lecture.handout import handout
from arrayscope.lecture.printing import printed_by
from arrayscope.lecture.rooms import Rooms
from arrayscope.lecture.ruling import rule
from arrayscope.lecture.uploads import Uploads
from arrayscope.links import Link
from pages.common import access, browser_key
from pages.common.tours import tour_library
from pages.common.tours.tour_file import read_tour
from tests.app_driver import checked, headline, open_page, text_of
from tests.live import ROOT

GUIDE = (ROOT / "docs" / "instructors.md").read_text(encoding="utf-8")
EXAMPLE = re.search(r"```toml\n(.*?)```", GUIDE, re.S)[1]
NOTE = "Neither holds the other"


def is_timed(link):
    return link.page == "dispatch" or link.params.get("view") in ("copy", "timing")


@pytest.mark.long
def test_jax_confirms_each_built_in_choice_that_needs_no_stopwatch():
    """The browser's walk through the tour has the timed ones."""
    steps = [
        step
        for file in tour_library.BUILT_IN_FILES.values()
        for step in read_tour(file.read_bytes()).steps
        if step.choices and not is_timed(step.link)
    ]
    with Pages() as pages:
        rulings = [rule(step, pages.ask(step.link, Mock()).computed) for step in steps]
        # One page runs its script twice for its answer, and the other waits for a timing.
        inspected = pages.ask(Link("inspect", {"example": "variance"}), Mock())
        timed = pages.ask(Link("dispatch", {"size": "256"}), Mock())
    assert inspected.computed.value == "Cancellation"
    assert "Still measuring" not in timed.computed.detail
    unconfirmed = [
        (step.question, ruling)
        for step, ruling in zip(steps, rulings, strict=True)
        if not (ruling.checked and ruling.right == step.answer)
    ]
    assert unconfirmed == []


def test_a_folder_offers_each_tour_and_keeps_its_notes_from_visitors(tmp_path, monkeypatch):
    long_name = "Woche 3 – " + "sehr " * 10
    for name in ("week3.toml", f"{long_name}.TOML", "._week3.toml"):
        (tmp_path / name).write_text(EXAMPLE, encoding="utf-8")
    (tmp_path / "broken.toml").write_text("format = 2")
    monkeypatch.setenv("ARRAYSCOPE_TOUR", str(tmp_path))
    app = open_page("tour")
    assert [one.value for one in app.subheader].count(r"Week 3\: low precision") == 2
    assert "The tour broken.toml has mistakes" in text_of(app)
    assert max(map(len, tour_library.hosted_files())) <= 40
    assert "no tour of that name" in text_of(open_page("tour", tour="class-../week3"))
    assert tour_library.find("class-week3").steps[1].notes == ""
    monkeypatch.setattr(tour_library.owner, "is_owner", lambda *_: True)
    assert NOTE in tour_library.find("class-week3").steps[1].notes


def test_a_strangers_code_waits_for_a_press_and_then_obeys_the_access_rule(monkeypatch):
    name = Uploads(database.shared()).keep(EXAMPLE.encode(), "someone else")
    assert tour_library.find(name) == read_tour(EXAMPLE.encode()).without_notes()
    app = open_page("tour", tour=name, step="3")
    assert (headline(app), "Code from a link" in text_of(app)) == (None, True)
    with monkeypatch.context() as patch:
        patch.setattr(access, "refusal", lambda: "Not you.")
        patch.setattr(runner, "submit", None)
        assert "Not you." in text_of(checked(app.button(key="run-step").click().run()))
    monkeypatch.setattr(access, "refusal", lambda: None)
    assert headline(checked(app.button(key="run-step").click().run())) == "True"


def test_a_room_hears_only_its_instructors_page_in_the_steps_own_state(monkeypatch):
    rooms = Rooms(database.shared())
    tour = read_tour(EXAMPLE.encode())
    code = rooms.open(tour, "teacher")
    at_step = {**tour.steps[1].link.params, "tour": f"room-{code}", "step": "2", "hide": "true"}
    shown = text_of(open_page("promotion", **at_step))
    assert ("Only the browser that opened" in shown, "What is" in shown) == (True, False)
    monkeypatch.setattr(browser_key, "visitor", lambda: "teacher")
    open_page("promotion", **at_step | {"left": "int8"})
    assert rooms.computed(code, 2) is None
    assert NOTE not in text_of(open_page("promotion", **at_step))
    assert rooms.computed(code, 2).value.startswith("float32")


def test_confined_code_cannot_read_the_rooms():
    if not runner.confinement_state().active:
        pytest.skip("Nothing confines here, so visitors run no code.")
    assert not database.shared().problem
    file = database.data_folder() / database.FILE_NAME
    assert (
        printed_by(f"print(open({str(file)!r}, 'rb').read())", runner.run).raised
        == "PermissionError"
    )


def test_a_handout_without_answers_gives_none_away():
    text = handout(read_tour(EXAMPLE.replace("Week 3", "<i>Week</i>").encode()))
    for part in (
        "&lt;i&gt;Week",
        "<code>bfloat16 + float16</code>",
        "x + 1 == x",
        "def scale_scores",
    ):
        assert part in text
    assert "zero" not in handout(tour_library.find("transformations"))
    assert not re.search(f"✓|JAX answers|It prints|{NOTE}|https?:|<script", text)


def test_the_command_writes_jaxs_answers_and_reports_a_wrong_tour(tmp_path, capsys):
    tour, out = tmp_path / "week3.toml", tmp_path / "week3.html"
    wrong = EXAMPLE.replace("notes =", 'answer = "float16"\nnotes =')
    tour.write_text(wrong.replace('example = "variance"', 'text = "None"'), encoding="utf-16")
    assert cli.main(["handout", str(tour), "--answers", "--notes", "-o", str(out)]) == 1
    assert "Step 2: The tour marks B (float16) as right. JAX's" in capsys.readouterr().err
    text = out.read_text(encoding="utf-8")
    for part in (
        'float16 ✓ <span class="quiet">the tour',
        "<b>float32 [3.0, 0.5]</b>",
        "Operands",
        "<pre>True</pre>",
        NOTE,
    ):
        assert part in text
    for words in (["missing.toml"], [str(out)], [str(tour), "-o", str(tour)]):
        assert cli.main(["handout", *words]) == 2
    assert cli.main(["handout", "intro", "-o", str(out)]) == 0
    assert out.read_text(encoding="utf-8").count("<section>") == 21
