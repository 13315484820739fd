"""Checks an exercise by sending all of its known answers through the real checker."""

import re
from collections.abc import Iterator
from pathlib import Path

from arrayscope.exercises.checker import check
from arrayscope.exercises.exercise import Answer, Exercise, ExerciseError, read_exercise
from arrayscope.exercises.reference import UnavailableError, known
from arrayscope.exercises.verdict import Verdict

MISTAKES_NEEDED = 3


def validate(folder: Path) -> list[str]:
    """Everything wrong with the exercise in `folder`, each with its fix.

    Raises `UnavailableError` if the checker itself fails.
    """
    try:
        exercise = read_exercise(folder)
    except ExerciseError as error:
        return list(error.problems)
    problems = list(_omissions(exercise))
    try:
        known(exercise).reference()
    except ExerciseError as error:
        return problems + list(error.problems)
    return [*problems, *_misjudged_answers(exercise), *_misjudged_mistakes(exercise)]


def _omissions(exercise: Exercise) -> Iterator[str]:
    if exercise.function not in exercise.statement:
        yield f"statement.md never names `{exercise.function}`: say which function to write."
    if not re.search(r"```|~~~|^ {4}\S|(?i:example)", exercise.statement, re.MULTILINE):
        yield "statement.md has no worked example: add one in a code block."
    if not re.search(rf"\b{exercise.function}\b", exercise.starter):
        yield f"starter.py does not define `{exercise.function}`: give learners its first line."
    if not exercise.alternatives:
        yield "alternatives/ has no answer: add a correct one that is written differently."
    if (count := len(exercise.mistakes)) < MISTAKES_NEEDED:
        yield f"mistakes/ has {count} of the {MISTAKES_NEEDED} wrong answers needed: add more."
    first_with: dict[str, str] = {}
    for mistake in exercise.mistakes:
        if (first := first_with.setdefault(mistake.diagnosis, mistake.file)) != mistake.file:
            yield f"{mistake.file} has the same docstring as {first}: give it its own diagnosis."


def _misjudged_answers(exercise: Exercise) -> Iterator[str]:
    if not (verdict := _check(exercise, exercise.solution)).passed:
        yield (
            "solution.py does not pass when it is submitted: make it give the same result every "
            f"time, within the limits. {verdict.message}"
        )
    if _check(exercise, exercise.starter).passed:
        yield "starter.py already passes: leave something to do, or add a case that it fails."
    for answer in exercise.alternatives:
        if not (verdict := _check(exercise, answer.source)).passed:
            yield (
                f"{answer.file} does not pass: correct it, or widen rtol or atol in cases.py. "
                f"{verdict.message}"
            )


def _misjudged_mistakes(exercise: Exercise) -> Iterator[str]:
    for mistake in exercise.mistakes:
        verdict = _check(exercise, mistake.source)
        if verdict.passed:
            yield f"{mistake.file} passes: add a case that shows its fault to cases.py."
        elif not verdict.cases or verdict.diagnosis != mistake.diagnosis:
            yield _undiagnosed(exercise, mistake, verdict)


def _undiagnosed(exercise: Exercise, mistake: Answer, verdict: Verdict) -> str:
    if len(verdict.cases) < len(known(exercise).reference().cases):
        return f"{mistake.file} does not get through the cases: make it run. {verdict.message}"
    twins = [each.file for each in exercise.mistakes if each.diagnosis == verdict.diagnosis]
    return (
        f"{mistake.file} cannot be told from {twins[0] if twins else 'another wrong answer'}: "
        "add a case on which they behave differently, or remove one."
    )


def _check(exercise: Exercise, source: str) -> Verdict:
    verdict = check(exercise, source)
    if verdict.checker_failed:
        raise UnavailableError(verdict.message)
    return verdict
