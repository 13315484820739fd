"""What an exercise's solution and wrong answers do: found in a trusted worker, and kept."""

import functools
import threading
from collections.abc import Sequence

import msgspec

from arrayscope import runner
from arrayscope.exercises.comparison import compare
from arrayscope.exercises.exercise import Answer, Exercise, ExerciseError
from arrayscope.exercises.observations import Reference, Request, Run, SolvedCase
from arrayscope.runner.job import REFERENCE, Job, Json, Status

_SOLVING = "arrayscope.exercises.worker.solving"
# Generous, because it includes compiling everything for the first time on a busy machine.
_TIME_LIMIT_SECONDS = 60.0
_EXERCISES_KEPT = 128
_SMALLER_CASES_KEPT = 128


class UnavailableError(Exception):
    """The reference worker could not run, through no fault of the exercise."""


class Known:
    """One exercise's known behaviour. Threads that ask at the same time share one job."""

    def __init__(self, exercise: Exercise) -> None:
        self.exercise = exercise
        self._reference: Reference | None = None
        self._mistakes: list[tuple[Answer, Run]] | None = None
        self._reference_lock = threading.Lock()
        self._mistakes_lock = threading.Lock()

    def reference(self) -> Reference:
        with self._reference_lock:
            if self._reference is None:
                reference = _solve(self.exercise, ())
                for case in reference.cases:
                    if problem := _unsound(case):
                        raise ExerciseError(f"solution.py fails the case “{case.name}”: {problem}")
                self._reference = reference
            return self._reference

    def mistakes(self) -> list[tuple[Answer, Run]]:
        """The wrong answers that ran to their end, with what they did."""
        cases = self.reference().cases
        with self._mistakes_lock:
            if self._mistakes is None:
                runs = [(each, self._replay(each, cases)) for each in self.exercise.mistakes]
                self._mistakes = [
                    (each, run) for each, run in runs if run and len(run.observations) == len(cases)
                ]
            return self._mistakes

    def request(self, source: str, cases: Sequence[SolvedCase], lower: bool = False) -> Json:
        """The payload that runs `source` on `cases`, without their expected results."""
        exercise, parameters = self.exercise, self.reference().parameters
        trials = tuple(case.trial for case in cases)
        request = Request(source, exercise.function, parameters, exercise.probes, trials, lower)
        return msgspec.to_builtins(request)

    def _replay(self, answer: Answer, cases: Sequence[SolvedCase]) -> Run | None:
        try:
            return Run.read(_run("replay", self.request(answer.source, cases)))
        except ExerciseError:
            return None


@functools.lru_cache(maxsize=_EXERCISES_KEPT)
def known(exercise: Exercise) -> Known:
    return Known(exercise)


def solve_others(exercise: Exercise, cases: Sequence[SolvedCase]) -> list[SolvedCase]:
    """`cases` with their expected results filled in, less any that the solution cannot do."""
    solved = _solve_encoded(exercise, msgspec.json.encode(cases))
    return [case for case in solved.cases if not _unsound(case)]


@functools.lru_cache(maxsize=_SMALLER_CASES_KEPT)
def _solve_encoded(exercise: Exercise, cases: bytes) -> Reference:
    return _solve(exercise, msgspec.json.decode(cases))


def _solve(exercise: Exercise, only: Json) -> Reference:
    names = ("id", "topic", "function", "solution", "cases", "probes")
    payload = {name: getattr(exercise, name) for name in names}
    answer = _run("solve", payload | {"only": only, "lower": exercise.show_compiled and not only})
    if "problem" in answer:
        raise ExerciseError(answer["problem"])
    return msgspec.convert(answer, Reference)


def _run(target: str, payload: Json) -> Json:
    job = Job(f"{_SOLVING}:{target}", payload, REFERENCE, _TIME_LIMIT_SECONDS)
    outcome = runner.run(job)
    if outcome.status is Status.CRASHED:  # Once is more likely the machine than the exercise.
        outcome = runner.run(job)
    if outcome.status in (Status.BUSY, Status.BROKEN, Status.CANCELLED):
        raise UnavailableError(outcome.message)
    if outcome.status is not Status.OK:
        raise ExerciseError(f"cases.py or solution.py did not finish. {outcome.message}")
    return outcome.value


def _unsound(case: SolvedCase) -> str:
    """Why the solution does not meet the case's own requirements, if it does not."""
    if case.expected.config_change:
        return "it changes JAX's global configuration. Use a context manager instead."
    return compare(case, case.expected).problem
