import re

import pytest

from arrayscope.links import TOPICS
from pages.common import shared_controls
from pages.common.tours import tour_library
from pages.common.tours.tour_file import TourError, read_tour
from pages.common.tours.tour_library import BUILT_IN_FILE, BUILT_IN_FILES
from tests.app_driver import open_page, text_of
from tests.live import ROOT

GOOD = """format = 1
title = "Ünïcode"
[[step]]
page = "promotion"
question = "One?"
[[step]]
page = "promotion"
question = "Two?"
state = { left = "int8", x64 = true, left_values = [1, 2.5] }
"""


def test_the_built_in_tours_cover_every_topic():
    assert 18 <= len(read_tour(BUILT_IN_FILE.read_bytes()).steps) <= 24
    steps = [
        step for file in BUILT_IN_FILES.values() for step in read_tour(file.read_bytes()).steps
    ]
    assert {step.link.page for step in steps} == set(TOPICS)


@pytest.mark.parametrize("name", BUILT_IN_FILES)
def test_a_built_in_tour_has_no_mistakes_and_opens_without_loading_its_pages(name, monkeypatch):
    checked = read_tour(BUILT_IN_FILES[name].read_bytes())
    tour_library._built_in.cache_clear()
    monkeypatch.delattr(shared_controls, "of_page")
    assert tour_library.find(name) == checked


def test_the_documented_example_loads():
    guide = (ROOT / "docs" / "instructors.md").read_text(encoding="utf-8")
    assert len(read_tour(re.search(r"```toml\n(.*?)```", guide, re.S)[1].encode()).steps) == 5


def test_a_format_1_tour_and_links_to_the_steps_of_intro_keep_their_meaning():
    old = read_tour((ROOT / "tests" / "data" / "tour-format-1.toml").read_bytes()).steps
    new = read_tour(BUILT_IN_FILE.read_bytes()).steps
    assert [(one.question, one.link) for one in old] == [(one.question, one.link) for one in new]
    assert all(step.vote and not step.choices for step in old)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_tour_reads_alike_however_it_was_saved(encoding):
    tour = read_tour(GOOD.replace("\n", "\r\n").encode(encoding))
    assert tour.title == "Ünïcode"
    assert tour.steps[1].link.params == {"left": "int8", "x64": "true", "left_values": "[1, 2.5]"}


@pytest.mark.parametrize(
    ("old", "new", "report"),
    [
        ('"int8"', '"int9"', "Step 2, state.left: must be one of bool"),
        ("left =", "lft =", "Step 2, state.lft: no such field. Did you mean left?"),
        ("true", '"perhaps"', "Step 2, state.x64: must be true or false"),
        ("[1, 2.5]", '"1 +"', "Step 2, state.left_values: That is not a number"),
        ('question = "One?"', "", "Step 1, question: must be text"),
        ('page = "promotion"', "page = [3]", "Step 1, page: must be one of promotion"),
        ('"Two?"', "“Two?”", "Step 2, question: this is not valid TOML"),
        ("format = 1", "format = 3", "format: this Arrayscope reads formats 1 and 2, not 3"),
        ('"One?"', '"One?"\nchoices = ["a"]', "Step 1, choices: must be a list of 2 to 8"),
        ('"One?"', '"One?"\nchoices = ["a", " a"]', "Step 1, choices: two of them are the same"),
        ('"One?"', '"One?"\nchoices = ["a", []]', "Step 1, choices: each must be text"),
        ('"One?"', '"One?"\nchoices = [1, 2]\nanswer = 3', "Step 1, answer: must be one of"),
        ('"One?"', '"One?"\nexpect = "x"', "Step 1, expect: needs an answer"),
        ('"One?"', '"One?"\nnotes = 3', "Step 1, notes: must be text"),
        ('"One?"', '"One?"\nvote = "no"', "Step 1, vote: must be true or false"),
        ('"One?"', '"One?"\ncode = "1"', "Step 1, code: a step has only one of"),
        ('page = "promotion"', 'code = "print(1"', "Step 1, code, line 1: "),
        ('page = "promotion"', 'example = "nope"', "Step 1, example: must be one of variance"),
        ('page = "promotion"', 'exercise = "fused_chai"', "Step 1, exercise: must be an exercise"),
        ('page = "promotion"', 'page = "inspect"', 'write example = "NAME" instead'),
        ('page = "promotion"', "", "Step 2, page: must be one of"),
        ("format = 1", 'format = "1"', "format: must be a number, without quotes"),
        ("format = 1", "", "format: the first line must be"),
        ("[[step]]", "[[steps]]", "steps: no such field. Did you mean step?"),
        ("One?", "x" * 70_000, "larger than the limit"),
        ("true", "[" * 5000, "not valid TOML"),
    ],
    ids=lambda value: value[:20],
)
def test_a_mistake_is_reported_by_step_and_field(old, new, report):
    with pytest.raises(TourError) as mistakes:
        read_tour(GOOD.replace(old, new).encode())
    assert report in str(mistakes.value)


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({"tour": "class"}, "not valid TOML"),
        ({"tour": "uploaded"}, "Upload it again"),
        ({"tour": "week9"}, "no tour of that name"),
        ({"tour": "intro", "step": "99"}, "The tour ends at step"),
        ({"tour": "week9", "hide": "tr"}, "no tour of that name"),
    ],
)
def test_an_answer_stays_hidden_when_its_tour_fails(params, cause, tmp_path, monkeypatch):
    (tmp_path / "tour.toml").write_text(GOOD.replace("]]", "]"), encoding="utf-8")
    monkeypatch.setenv("ARRAYSCOPE_TOUR", str(tmp_path / "tour.toml"))
    app = open_page("promotion", **{"hide": "true", **params})
    assert cause in text_of(app)
    assert app.button(key="predict").label == "Reveal"
