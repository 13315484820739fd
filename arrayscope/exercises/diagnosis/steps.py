"""Finds the expression at which an answer goes wrong on a failing case.

Its intermediate values are compared with those of the exercise's right answers. That happens in the
server, and only the learner's own code and values are ever quoted.
"""

import re
from collections.abc import Callable, Sequence

import numpy as np

from arrayscope.display.words import listed
from arrayscope.exercises import display
from arrayscope.exercises.comparison import PROPERTY, VALUE_SYMPTOMS, Judged, compare
from arrayscope.exercises.diagnosis.parting import Parting, parting
from arrayscope.exercises.observations import (
    ExpressionStep,
    SolvedCase,
    StepsRequest,
    Walk,
    read_events,
)
from arrayscope.exercises.submission import Submission
from arrayscope.exercises.values import ArrayData, arrays

_STEPPING = "arrayscope.exercises.worker.stepping:walk_through"
_TIME_LIMIT_SECONDS = 4.0
_MOST_QUOTED = 3
# Relative tolerance by item size: another order of operations rounds differently.
_SAME_WITHIN = {2: 1e-2, 4: 1e-5, 8: 1e-5}
_TRAITS: dict[str, Callable[[ArrayData], str]] = {
    "dtype": lambda array: array.dtype,
    "shape": lambda array: f"of shape {array.shape}",
    "reduced": lambda array: f"of shape {array.shape}",
    "type": lambda array: f"a {array.kind}",
    "weak": lambda array: "weakly typed" if array.weak else "strongly typed",
    "placement": lambda array: display.placement(array) if array.placement else "on no device",
}
_NOT_ABOUT_OPERANDS = re.compile("Tracer|Concret|Name|Unbound|Recursion")
_WRITES_NON_FINITE = re.compile(r"\b(inf|nan)\b")
_LONGEST_VALUES = 50


def describe(submission: Submission, failing: Judged, shown: Judged) -> tuple[str, Parting | None]:
    """Sentences on where the answer goes wrong, or "", and a marked listing if there is one.

    `failing` is a whole graded case, and `shown` the smaller input that the verdict reports.
    """
    symptom = failing.comparison.symptom
    if symptom not in (*VALUE_SYMPTOMS, *_TRAITS, "error", PROPERTY):
        return "", None
    if not (walk := _walk(submission, failing)):
        return "", None
    if symptom == "error":
        return _of_error(walk.steps, failing), None
    if symptom in _TRAITS:
        return _origin(walk.steps, failing, _TRAITS[symptom]), None
    if (unused := _forgotten(submission, walk)) or symptom == PROPERTY:
        return unused, None
    words, picture = _of_values(submission, walk.steps, failing)
    # The values on the way forward do not show where a gradient goes wrong.
    if words or "grad" in failing.case.setting:
        return words, picture
    walk = walk if shown is failing else _walk(submission, shown)
    return _worked_example(walk.steps) if walk else "", None


def count_non_finite_births(submission: Submission, case: SolvedCase) -> int:
    """How many expressions make an inf or a nan out of finite operands, without writing one."""
    steps = walk.steps if (walk := _walk_case(submission, case, with_values=True)) else ()

    def is_finite(step: ExpressionStep) -> bool:
        return all(np.isfinite(it.numpy()).all() for it in step.values if it.data is not None)

    return sum(
        all(is_finite(steps[operand]) for operand in step.operands)
        for step in steps
        if not (is_finite(step) or step.is_name or _WRITES_NON_FINITE.search(step.code))
    )


def _walk(submission: Submission, failing: Judged) -> Walk | None:
    is_of_values = failing.comparison.symptom in VALUE_SYMPTOMS
    walk = _walk_case(submission, failing.case, with_values=is_of_values)
    if not (walk and walk.seen):
        return None
    # With `jit` turned off the answer may go another way, and then its steps say nothing.
    if is_of_values and compare(failing.case, walk.seen).symptom not in VALUE_SYMPTOMS:
        return None
    return walk


def _walk_case(submission: Submission, case: SolvedCase, *, with_values: bool) -> Walk | None:
    asked = StepsRequest(submission.request([case]), with_values)
    outcome = submission.start(_STEPPING, asked, _TIME_LIMIT_SECONDS)
    walk = next(iter(read_events(outcome.events, tuple[Walk, ...]) or ()), None)
    if walk is None:
        return None
    operands = (it for step in walk.steps for it in step.operands)
    return walk if all(0 <= it < len(walk.steps) for it in operands) else None


def _of_error(steps: Sequence[ExpressionStep], failing: Judged) -> str:
    error = failing.seen.error
    if not (steps and error) or steps[-1].values or steps[-1].container:
        return ""
    given = _operands(steps, steps[-1])
    if not given or _NOT_ABOUT_OPERANDS.search(error.kind):
        return ""
    return (
        f"In {display.case_title(failing.case.name)}, {steps[-1].code} raises the error: {given}."
    )


def _origin(
    steps: Sequence[ExpressionStep], failing: Judged, trait: Callable[[ArrayData], str]
) -> str:
    """Names the expression where the result's wrong dtype, shape or other `trait` first arises."""
    assert failing.seen.value is not None
    assert failing.case.expected.value is not None
    path = failing.comparison.faults[0].path
    got = dict(arrays(failing.seen.value, "result")).get(path)
    expected = dict(arrays(failing.case.expected.value, "result")).get(path)
    # A gradient or a batch is not made by any one expression.
    if not (got and expected) or failing.case.trial.probe in ("grad", "vmap"):
        return ""
    having = [it for it in steps if it.values and trait(it.values[0]) == trait(got)]
    chain = [it for it in having if it.values[0] == got][-1:] or having[-1:]
    for step in chain:
        inner = (steps[it] for it in step.operands)
        chain += [it for it in inner if it in having and it not in chain][:1]
    if not chain:
        return ""
    spoiling = [
        step
        for step in chain
        if any(trait(it) == trait(expected) for n in step.operands for it in steps[n].values)
    ]
    step, subject = (spoiling or chain)[-1], display.result_part(path, "the result")
    start = f"In {display.case_title(failing.case.name)}, {subject} is {trait(got)}"
    if step.is_name:
        return f"{start} because {step.code} is, and no step changes that."
    given = _operands(steps, step, trait)
    return f"{start} from {_placed(step)} on{f', where {given}' if given else ''}."


def _in_words(array: ArrayData) -> str:
    if array.kind == "Python number" and array.data:
        return display.number(array.numpy()[()])
    owner = "" if array.kind == "JAX array" else "NumPy "
    return f"{owner}{array.dtype} of shape {array.shape}"


def _operands(
    steps: Sequence[ExpressionStep],
    step: ExpressionStep,
    trait: Callable[[ArrayData], str] = _in_words,
) -> str:
    def in_words(operand: ExpressionStep) -> str:
        if not operand.values:
            return operand.container
        value = operand.values[0]
        return trait(value) if value.kind == "JAX array" else _in_words(value)

    found = [steps[it] for it in step.operands if in_words(steps[it])]
    words = dict.fromkeys(f"{it.code} is {in_words(it)}" for it in found)
    return listed(list(words)[:_MOST_QUOTED]) if words else ""


def _worked_example(steps: Sequence[ExpressionStep]) -> str:
    """Lists a few of the learner's intermediate values, for them to check by hand."""
    told = []
    for step in steps[:-1]:
        texts = [" ".join(display.show(it, "", {})[0].text.split()) for it in step.values]
        text = f"in turn {', '.join(texts)}" if len(texts) > 1 else "".join(texts)
        is_short = 0 < len(text) <= _LONGEST_VALUES
        if is_short and _is_visible(step) and not (step.is_name or _is_count(step)):
            told.append(f"{step.code} is {text}")
    if not told:
        return ""
    values = listed(list(dict.fromkeys(told))[:_MOST_QUOTED])
    return f"Work the failing input out by hand, and compare: in your code, {values}."


def _forgotten(submission: Submission, walk: Walk) -> str:
    """A sentence on the parameters that the solution reads and the answer does not, or ""."""
    names = [f"`{name}`" for name in walk.unused_parameters]
    parameters = submission.known.reference().parameters
    solution = submission.known.exercise.solution
    if names and all(solution.count(name) > 1 for name in parameters):
        return f"Your code never uses {listed(names, 'or')}."
    return ""


def _of_values(
    submission: Submission, steps: Sequence[ExpressionStep], failing: Judged
) -> tuple[str, Parting | None]:
    assert failing.case.expected.value is not None
    worked_out = [it for it in steps if it.values and not it.is_name and _is_visible(it)]
    expected = failing.case.expected.value
    if isinstance(expected, ArrayData) and _is_telling(expected):
        for step in reversed(worked_out):
            if len(step.values) == 1 and _same(step.values[0], expected):
                return (
                    f"{step.code} on line {step.line} already has the right values, so the fault "
                    "is in what you do with it, or in what you return."
                ), None
    right_walks = submission.known.right_walks(failing.case)
    known = [value for walk in right_walks for step in walk.steps for value in step.values]

    def is_shared(step: ExpressionStep) -> bool:
        return all(any(_same(value, other) for other in known) for value in step.values)

    given = [array for arg in failing.case.trial.args for _, array in arrays(arg, "")]
    shared = [step for step in worked_out if is_shared(step)]
    right = [
        step
        for step in shared
        if _is_telling(step.values[0]) and not any(_same(step.values[0], it) for it in given)
    ]
    # A step that leads to a right one is only another way there.
    behind = _behind(steps, right)
    # Counts and sizes are worked out in too many ways for a difference to mean anything.
    departing = [it for it in worked_out if it not in shared + behind and not _is_count(it)]
    if not right:
        return "", None
    last = [step for step in right if step not in behind][-_MOST_QUOTED + 1 :]
    words = f"A right answer works out the same values as {listed(list(map(_placed, last)))}."
    if departing:
        first = _placed(departing[0])
        # A value that a right answer has too may still be the wrong one to use here.
        earlier = _made_earlier(steps, departing[0])
        takes = f", at what it takes from {listed(list(map(_placed, earlier)))}," if earlier else ""
        words += f" Your code goes another way from {first} on, so look there{takes} and after it."
        return words, parting(submission.source, right, departing)
    return f"{words} So look at how your steps are put together, and for one that is missing.", None


def _made_earlier(steps: Sequence[ExpressionStep], step: ExpressionStep) -> list[ExpressionStep]:
    """The expressions on other lines whose values `step` reads through variables."""
    variables = (steps[it] for it in step.operands if steps[it].is_name)
    makers = dict.fromkeys(maker for variable in variables for maker in variable.operands)
    return [steps[it] for it in makers if steps[it].line != step.line]


def _placed(step: ExpressionStep) -> str:
    return f"{step.code} on line {step.line}"


def _behind(
    steps: Sequence[ExpressionStep], chosen: Sequence[ExpressionStep]
) -> list[ExpressionStep]:
    """The steps that `chosen` depend on, directly or not."""
    pending, found = [it for step in chosen for it in step.operands], set[int]()
    while pending:
        if (position := pending.pop()) not in found:
            found.add(position)
            pending += steps[position].operands
    return [steps[position] for position in found]


def _is_visible(step: ExpressionStep) -> bool:
    return all(value.data is not None for value in step.values)


def _is_count(step: ExpressionStep) -> bool:
    return step.values[0].kind == "Python number" and "float" not in step.values[0].dtype


def _is_telling(array: ArrayData) -> bool:
    """Whether two answers are unlikely to compute this value by chance, as they might 0 or 1."""
    if array.data is None or "complex" in array.dtype:
        return False
    numbers = array.numpy().astype(np.float64)
    return len(np.unique(numbers)) > 1 or bool(np.isfinite(numbers).all() and (numbers % 1).any())


def _same(one: ArrayData, other: ArrayData) -> bool:
    if one.data is None or other.data is None or "complex" in one.dtype + other.dtype:
        return False
    ours, theirs = (each.numpy().astype(np.float64).squeeze() for each in (one, other))
    rtol = _SAME_WITHIN.get(np.dtype(one.dtype).itemsize, 0) if "float" in one.dtype else 0
    return ours.shape == theirs.shape and np.allclose(ours, theirs, rtol, 0, equal_nan=True)
