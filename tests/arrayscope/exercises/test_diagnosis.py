"""Wrong answers that no exercise lists, through the whole checker."""

import numpy as np
import pytest

from arrayscope import runner
from arrayscope.exercises.checker import check
from arrayscope.exercises.comparison import judge as judge_cases
from arrayscope.exercises.diagnosis import repairs
from arrayscope.exercises.diagnosis.draws import describe as describe_draws
from arrayscope.exercises.exercise import read_exercise
from arrayscope.exercises.observations import Repair, SolvedCase, Trial, TrialObservation
from arrayscope.exercises.reference import known
from arrayscope.exercises.submission import Submission
from tests.arrayscope.exercises.answers import judge, scaffolded
from tests.arrayscope.exercises.test_differences import value

RNG = np.random.default_rng(0)
MATRICES = """
from arrayscope.exercises.authoring import Case, array

def fixed():
    yield Case(array([[1, 2, 3], [4, 6, 11]]))
    yield Case(array([[1, 0, 5], [-4, 6, 1]]), probe="jit")

def generated(rng):
    yield Case(array(rng.normal(size=(2, 3))))
"""
LISTED = {
    "mistakes/least.py": '"""The least."""\ndef centre(x):\n    return x - x.min(1, keepdims=True)',
}


@pytest.fixture(scope="module")
def exercise(tmp_path_factory):
    solution = "def centre(x):\n    return x - x.max(axis=1, keepdims=True)"
    folder = tmp_path_factory.mktemp("own") / "centre"
    return read_exercise(scaffolded(folder, LISTED, cases=MATRICES, solution=solution))


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("return x - x.max(axis=1)", ["Look at line 2: `x.max(axis=1)` drops the axis"]),
        (
            "top = x.max(axis=1, keepdims=True)\n    return jnp.sin(top) * jnp.cos(x)",
            ["from `jnp.sin(top)` on line 3", "what it takes from `x.max(axis=1, keepdims=True)`"],
        ),
        # It fails the same cases as a listed mistake, and is another.
        ("return x - x.mean(1, keepdims=True)", ["`mean` is the wrong function"]),
        (
            "top = x.max(axis=1, keepdims=True)\n    return jnp.cos(x) * top",
            ["same values as `x.max(axis=1, keepdims=True)` on line 2", "from `jnp.cos(x)`"],
        ),
        (
            "return jnp.cos(x) @ x",
            ["`jnp.cos(x) @ x` raises the error: `jnp.cos(x)` is float32 of shape (2, 3)"],
        ),
        # Some changes make this loop endless.
        (
            "n = 0\n    while n < 2: n += 1\n    return jnp.cos(x.T)",
            ["of shape (3, 2) from `x.T` on line 4 on, where `x` is of shape (2, 3)"],
        ),
    ],
)
def test_the_evidence_is_put_into_words(exercise, body, words):
    verdict = check(exercise, f"def centre(x):\n    {body}")
    assert not verdict.known_mistake
    for each in words:
        assert each in verdict.diagnosis


def test_a_listed_mistake_is_known_by_its_numbers_however_it_is_spelt(exercise):
    verdict = check(exercise, "def centre(x):\n    return x + (-x).max(axis=1)[:, None]")
    assert (verdict.diagnosis, verdict.known_mistake) == ("The least.", True)


def test_an_error_before_any_case_is_explained(exercise):
    verdict = check(exercise, "limit = 2.0 ^ 3\ndef centre(x): ...")
    assert "bitwise exclusive or" in verdict.diagnosis


def test_a_wrong_reading_gets_its_probes_advice():
    source = "def compile_once(step, x, rates):\n    return functools.reduce(step, rates, x)"
    diagnosis = judge("compile_once", f"import functools\n{source}").diagnosis
    assert "outside a jitted function" in diagnosis


def test_draws_are_held_against_the_solutions():
    def said(draws, fair=None):
        case = SolvedCase(
            *("", False, Trial((), False, False, None), (), "", None, 0.0, (), ()),
            expected=TrialObservation(value=value(fair or rolls())),
            link=None,
            requirement="Fair.",
        )
        seen = TrialObservation(value=value(draws), violation="Unfair.")
        return describe_draws(judge_cases([case], [seen]))

    def rolls(highest=6):
        return RNG.integers(1, highest + 1, 3000)

    assert "6 makes up 0%, where a right answer has about 1" in said(rolls(5))
    assert "all 3000 values are 4" in said(np.full(3000, 4))
    assert "correlation of -1.00" in said((first := rolls(), 7 - first), (rolls(), rolls()))
    assert said(rolls()) == said((rolls(), rolls()), (rolls(), rolls())) == ""


@pytest.mark.parametrize(
    ("name", "source", "said", "unsaid"),
    [
        (
            "roll_dice",
            "def roll_dice(key, count):\n    return jax.random.randint(key, 1, 7, (count,))",
            "randint",
            "`np`",
        ),
        (
            "collatz_steps",
            "def collatz_steps(n, limit):\n"
            "    go = lambda s: s[0] != 1 & s[1] < limit\n"
            "    step = lambda s: (jnp.where(s[0] % 2, 3 * s[0] + 1, s[0] // 2), s[1] + 1)\n"
            "    return jax.lax.while_loop(go, step, (n, 0))[1]",
            "brackets",
            "`if`",
        ),
    ],
)
def test_no_advice_is_about_code_that_the_answer_lacks(name, source, said, unsaid):
    verdict = judge(name, source)
    assert said in verdict.diagnosis
    assert unsaid not in verdict.diagnosis


def test_code_is_quoted_with_its_brackets(exercise):
    verdict = check(exercise, "def centre(x):\n    return ((x * 2.0) + 1.0) ^ 2")
    assert "`((x * 2.0) + 1.0) ^ 2`" in verdict.diagnosis
    assert "`x` is float32[2,3], an argument of `centre`." in verdict.error.message


@pytest.mark.parametrize(
    ("floor", "is_offered"),
    [
        ("-jnp.inf", True),
        ("jnp.float32(-1e30) * 1e30", False),
        ("(jnp.int32(2**30) + 2**30).astype(float)", False),
    ],
)
def test_a_repair_that_passes_by_a_trick_is_not_offered(exercise, floor, is_offered):
    source = "def centre(x):\n    return x - jnp.maximum(x.max(axis=1, keepdims=True), {})"
    answer = Submission(known(exercise), source.format("99.0"), runner.run)
    repair = Repair(2, "it is wrong", source.format(floor))
    assert bool(repairs._confirmed(answer, repair, answer.cases[0])) == is_offered


def test_the_picture_of_a_parting_holds_nothing_of_the_solution(exercise):
    source = "def centre(x):\n    top = jnp.amax(x, 1)[:, None]\n    return jnp.cos(x) * top"
    found = check(exercise, source).parting
    marks = found.comparison.sides[0].marks
    assert [(it.at.line, it.state) for it in marks] == [(2, "agrees"), (3, "parts")]
    assert "keepdims" not in repr(found)
