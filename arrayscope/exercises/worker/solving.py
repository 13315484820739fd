"""Jobs that run an exercise's own code: its cases, its solution and its wrong answers."""

import inspect
import traceback
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from types import ModuleType
from typing import Any

import msgspec
import numpy as np

from arrayscope.exercises.authoring import Case
from arrayscope.exercises.exercise import ExerciseError
from arrayscope.exercises.observations import (
    Observation,
    Reference,
    Request,
    Run,
    SolvedCase,
    Trial,
)
from arrayscope.exercises.values import ELEMENT_LIMIT, Array, Other, Value, leaves
from arrayscope.exercises.worker import program
from arrayscope.exercises.worker.codec import decode, encode
from arrayscope.exercises.worker.config_watch import watch_config
from arrayscope.exercises.worker.harness import observe
from arrayscope.exercises.worker.probes import Function, load_probes
from arrayscope.links import PAGES, Link
from arrayscope.runner.job import Emit, Json


def solve(payload: Json, _emit: Emit) -> Json:
    """Gives a `Reference` for the cases in the payload, or else for those of cases.py."""
    try:
        return msgspec.to_builtins(_solve(payload))
    except ExerciseError as error:
        return {"problem": str(error)}


def replay(payload: Json, _emit: Emit) -> Json:
    """The events of one known answer."""
    return msgspec.to_builtins(list(observe(msgspec.convert(payload, Request))))


def _solve(payload: Json) -> Reference:
    with watch_config({}) as changes:
        with _blaming("solution.py", program.ANSWER_FILE):
            solution = program.load_function(payload["solution"], payload["function"])
            parameters = _positional(solution)
        with _blaming("probes.py"):
            probes = load_probes(payload["probes"])
        with _blaming("cases.py"):
            module = program.load_module("cases", "cases.py", payload["cases"])
            cases = msgspec.convert(payload["only"], list[SolvedCase]) or [
                _unsolved(case, number, generated, parameters, probes)
                for generated, group in enumerate(_groups(module, payload["id"]))
                for number, case in enumerate(group, 1)
            ]
            links = [_link(module, case.trial, payload["topic"]) for case in cases]
    if changes:
        raise ExerciseError(
            f"The exercise's code sets {changes[0].message}, which is global: remove that line, "
            "and use the x64 and strict options of Case."
        )
    trials = tuple(case.trial for case in cases)
    request = Request(
        payload["solution"],
        payload["function"],
        parameters,
        payload["probes"],
        trials,
        payload["lower"],
    )
    seen = Run.of(observe(request)).observations
    solved = (
        msgspec.structs.replace(case, expected=expected, link=link)
        for case, expected, link in zip(cases, seen, links, strict=False)
    )
    return Reference(parameters, tuple(solved))


@contextmanager
def _blaming(file: str, filename: str | None = None) -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == (filename or file)]
        where = f"{file}, line {lines[-1]}" if lines else file
        own_words = isinstance(error, ExerciseError | program.AnswerError)
        cause = str(error) if own_words else f"{type(error).__name__}: {error}"
        raise ExerciseError(f"{where}: {cause}") from None


def _groups(module: ModuleType, id: str) -> Iterator[list[Case]]:
    rng = np.random.default_rng(zlib.crc32(id.encode()))
    for name, args in (("fixed", ()), ("generated", (rng,))):
        make: Callable[..., Iterable[Case] | None] | None = getattr(module, name, None)
        group = list(make(*args) or ()) if make else []
        if not group or not all(isinstance(case, Case) for case in group):
            call = f"{name}({'rng' * len(args)})"
            raise ExerciseError(f"define {call}, and make it yield one Case or more.")
        yield group


def _unsolved(
    case: Case,
    number: int,
    generated: int,
    parameters: tuple[str, ...],
    probes: dict[str, Function],
) -> SolvedCase:
    name = case.name or f"{'generated' if generated else 'case'} {number}"
    setting = ["x64 on"] * case.x64 + ["strict promotion"] * case.strict
    labels = parameters
    if case.probe is not None:
        if case.probe not in probes:
            raise ExerciseError(
                f"“{name}” asks for the probe {case.probe!r}: "
                f"define it in probes.py, or use one of {', '.join(probes)}."
            )
        summary = (inspect.getdoc(probes[case.probe]) or case.probe).splitlines()[0].rstrip(".")
        setting.append(summary[0].lower() + summary[1:])
        labels = _positional(probes[case.probe])[1:] or parameters
    args = tuple(_sendable(encode(arg), name) for arg in case.args)
    labels += tuple(f"argument {n + 1}" for n in range(len(labels), len(args)))
    return SolvedCase(
        name=name,
        generated=bool(generated),
        trial=Trial(args, case.x64, case.strict, case.probe),
        labels=labels[: len(args)],
        setting=", ".join(setting),
        rtol=case.rtol,
        atol=case.atol,
        compare=case.compare,
        shrink=case.shrink,
        expected=Observation(),
        link=Link("start"),
    )


def _sendable(value: Value, name: str) -> Value:
    for _, leaf in leaves(value, ""):
        if isinstance(leaf, Array) and leaf.data is None:
            raise ExerciseError(
                f"“{name}” has an array of over {ELEMENT_LIMIT:,} elements: cut it."
            )
        if isinstance(leaf, Other) and leaf.type != "empty container":
            raise ExerciseError(
                f"“{name}” has an argument of type {leaf.type}, which cannot be sent to a "
                "learner's process: build it in a probe instead."
            )
    return value


def _positional(function: Function) -> tuple[str, ...]:
    parameters = inspect.signature(function).parameters.values()
    return tuple(each.name for each in parameters if each.kind <= each.POSITIONAL_OR_KEYWORD)


def _link(module: ModuleType, trial: Trial, topic: str) -> Link:
    make: Callable[..., Any] | None = getattr(module, "link", None)
    link = make(*map(_on_host, trial.args)) if make else None
    if link is None:
        return Link(topic)
    if not isinstance(link, Link) or link.page not in PAGES:
        raise ExerciseError(f"link() must return None or a Link to one of {', '.join(PAGES)}.")
    return Link(link.page, {str(name): str(value) for name, value in link.params.items()})


def _on_host(value: Value) -> Any:
    """NumPy arrays are quicker to look into, but cannot say where a committed array is."""
    if isinstance(value, Array) and value.placement and not value.placement.committed:
        return value.numpy()
    return decode(value)
