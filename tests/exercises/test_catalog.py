"""Every built-in exercise, through the real checker."""

import importlib
from collections import Counter
from pathlib import Path

import pytest

from arrayscope.exercises.comparison import judge
from arrayscope.exercises.diagnosis.known_mistakes import Closeness, Match, match
from arrayscope.exercises.exercise import DIFFICULTIES
from arrayscope.exercises.loading import load_catalog
from arrayscope.exercises.reference import known
from arrayscope.exercises.validation import Validation, validate
from arrayscope.links import TOPICS
from tests.arrayscope.exercises.answers import CATALOG
from tests.exercises.spellings import RIGHT, SPELLINGS
from tests.tiers import sampled

RELEASED_IDS = """
add_bias average_pixels collect_losses commit_parameters compile_once decayed_state donated_update
elapsed_seconds exprel force_float32 fused_chain histogram honest_timer huber_loss initial_stats
logistic_map lookup_or_default low_rank_apply masked_mean pairwise_distances replace_row run_ahead
running_total scale_scores shard_batch sharded_gram stable_softmax stable_variance take_tickets
wait_for_all
"""
# What the examples of the dispatch exercises describe in a comment.
EXAMPLE_SETUP = """
import doctest
ticks = iter([2.0, 2.25])
names = dict(globals(), clock=lambda: next(ticks), step=lambda state, x: (state + x,) * 2)
names["work"] = lambda x=0.0: jnp.float32(2 * x)
example = doctest.DocTestParser().get_doctest({text!r}, names, "statement", None, 0)
failed, tried = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE).run(example)
raise SystemExit if failed or not tried else StopIteration
"""


def recognised(behaviour, source):
    """RIGHT, or the name of the one known mistake that the answer is taken for, or None."""
    cases, mistakes = behaviour.reference().cases, behaviour.mistakes()
    run = behaviour.replay(source, cases)
    judged = judge(cases, run.observations)
    assert len(judged) == len(cases)
    if not (run.config_change or any(each.failed for each in judged)):
        return RIGHT
    if found := match(behaviour, source, run):
        (diagnosis,) = found.diagnoses
        return next(Path(each.file).stem for each, _ in mistakes if each.diagnosis == diagnosis)
    return None


def test_fifty_exercises_cover_every_topic_from_easy_to_hard():
    assert load_catalog().problems == ()
    assert len(CATALOG) >= 50
    counts = Counter(each.topic for each in CATALOG.values())
    assert list(counts) == list(TOPICS)
    assert min(counts.values()) >= 4
    for topic in counts:
        levels = [DIFFICULTIES.index(e.difficulty) for e in CATALOG.values() if e.topic == topic]
        assert levels == sorted(levels)
        assert (levels[0], levels[-1]) == (0, 2)


def test_each_exercise_is_filed_under_its_topic_with_graded_hints():
    for exercise in CATALOG.values():
        assert exercise.folder.parent.name == exercise.topic
        assert len(exercise.hints) >= 3


def test_the_released_ids_stay():
    assert set(RELEASED_IDS.split()) <= set(CATALOG)


# One test for each exercise, since each process would otherwise compile its cases again.
@pytest.mark.parametrize("id", sampled(CATALOG, every=13))
def test_exercise(id):
    exercise, behaviour = CATALOG[id], known(CATALOG[id])
    assert validate(exercise.folder) == Validation(problems=(), warnings=())
    cases = behaviour.reference().cases

    assert len(exercise.mistakes) >= 3
    assert exercise.alternatives
    for mistake, run in behaviour.mistakes():
        assert match(behaviour, mistake.source, run) == Match(
            (mistake.diagnosis,), Closeness.CERTAIN
        )

    head = f"def {id}({', '.join(behaviour.reference().parameters)}):\n    "
    spellings = SPELLINGS.get(id, {})
    assert {body: recognised(behaviour, head + body) for body in spellings} == spellings

    text = exercise.statement.replace("```", "")
    example = behaviour.replay(exercise.solution + EXAMPLE_SETUP.format(text=text), []).loaded
    assert example.error.message == "StopIteration", example.printed

    for link in filter(None, (case.link for case in cases)):
        page = importlib.import_module(f"pages.{link.page}.controls")
        controls = {control.name: control for control in page.CONTROLS}
        for name, text in link.params.items():
            controls[name].validate(text)
