"""Finds the known mistake that behaves like an answer. Source code plays no part."""

from collections.abc import Sequence

from arrayscope.exercises.comparison import VALUE_SYMPTOMS, Comparison, compare, same_values
from arrayscope.exercises.exercise import Answer
from arrayscope.exercises.observations import Observation, Run, SolvedCase

# How much of one behaviour the other must share. Below 1, so that a corner case such as the
# empty array may go another way.
_ENOUGH = 0.75


class _Behaviour:
    def __init__(self, cases: Sequence[SolvedCase], seen: Sequence[Observation]) -> None:
        self.seen = seen
        self.comparisons = [compare(case, each) for case, each in zip(cases, seen, strict=True)]
        self.failing = {index for index, each in enumerate(self.comparisons) if each.faults}


def diagnose(
    cases: Sequence[SolvedCase], run: Run, mistakes: Sequence[tuple[Answer, Run]]
) -> Answer | None:
    """None unless one mistake fits better than all the others: a wrong diagnosis misleads."""
    if any(stage.config_change for stage in run.stages):
        return next((answer for answer, its in mistakes if _changes_config(its)), None)
    if len(run.observations) != len(cases):
        return None
    learner = _Behaviour(cases, run.observations)
    fits = [
        (_fit(cases, learner, _Behaviour(cases, its.observations)), answer)
        for answer, its in mistakes
        if not _changes_config(its)
    ]
    best = max((fit for fit, _ in fits if fit), default=None)
    winners = [answer for fit, answer in fits if best and fit == best]
    return winners[0] if len({answer.diagnosis for answer in winners}) == 1 else None


def _changes_config(run: Run) -> bool:
    return any(stage.config_change for stage in run.stages)


def _fit(
    cases: Sequence[SolvedCase], learner: _Behaviour, mistake: _Behaviour
) -> tuple[float, ...] | None:
    """A rank, higher for a closer match, or None if the learner did not make this mistake."""
    if not mistake.failing:
        return None
    identical = repeated = alike = 0
    for index in mistake.failing & learner.failing:
        ours, theirs = learner.comparisons[index], mistake.comparisons[index]
        agree = same_values(cases[index], mistake.seen[index], learner.seen[index])
        if _marks(theirs) <= _marks(ours) and (agree or _marks(theirs)):
            repeated += 1
            same_error = _error_text(mistake.seen[index]) == _error_text(learner.seen[index])
            same_result = same_error if ours.symptom == "error" else agree
            identical += _marks(theirs) == _marks(ours) and same_result
        alike += _is_alike(ours, theirs)
    either = len(mistake.failing | learner.failing)
    # The same wrong results wherever the mistake shows. The learner may have other faults too.
    if repeated >= _ENOUGH * len(mistake.failing):
        return 1, repeated / either, identical / either
    # Other wrong results, of the same kind and on the same cases. Wrong numbers say little,
    # unless the answer also passes the cases that the mistake passes.
    only_numbers = all(mistake.comparisons[i].symptom == "values" for i in mistake.failing)
    passes_some = any(case.generated and i not in learner.failing for i, case in enumerate(cases))
    if alike >= _ENOUGH * either and (passes_some or not only_numbers):
        return 0, alike / either, repeated / either
    return None


def _marks(comparison: Comparison) -> set[tuple[str, str]]:
    """The faults other than wrong values, which are matched against the values themselves."""
    faults = comparison.faults
    return {(each.symptom, each.detail) for each in faults if each.symptom not in VALUE_SYMPTOMS}


def _error_text(seen: Observation) -> str:
    return seen.error.message.partition("\n")[0] if seen.error else ""


def _is_alike(ours: Comparison, theirs: Comparison) -> bool:
    if ours.symptom == "error":
        return _marks(ours) == _marks(theirs)
    return ours.symptom == theirs.symptom
