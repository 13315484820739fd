"""Cuts a failing case down to smaller ones that may fail in the same way."""

import itertools

import numpy as np
from msgspec.structs import replace

from arrayscope.exercises.comparison import Comparison
from arrayscope.exercises.observations import Observation, SolvedCase
from arrayscope.exercises.values import Array, leaves

_ROWS_TRIED = 4


def size(case: SolvedCase) -> int:
    found = (leaf for arg in case.trial.args for _, leaf in leaves(arg, ""))
    return sum(leaf.size for leaf in found if isinstance(leaf, Array))


def is_empty(case: SolvedCase) -> bool:
    return any(isinstance(arg, Array) and not arg.size for arg in case.trial.args)


def smaller_cases(case: SolvedCase, comparison: Comparison) -> list[SolvedCase]:
    """Unsolved cases, the smallest first. They have few lengths, since each one compiles."""
    if not case.shrink:
        return []
    length = _array(case, case.shrink[0]).shape[0]
    suspects = [
        int(row)
        for marks in comparison.differing.values()
        if marks.shape[:1] == (length,)
        for row in np.flatnonzero(marks.reshape(length, -1).any(axis=1))[:_ROWS_TRIED]
    ]
    rows = list(dict.fromkeys([*suspects, *range(min(length, _ROWS_TRIED))]))
    choices: list[tuple[int, ...]] = [(row,) for row in rows[:_ROWS_TRIED]]
    choices += [tuple(sorted(pair)) for pair in itertools.combinations(rows[:_ROWS_TRIED], 2)]
    choices.append(tuple(range(suspects[0] + 1 if suspects else length // 2)))
    distinct = sorted(dict.fromkeys(choices), key=len)
    return [_cut(case, choice) for choice in distinct if 0 < len(choice) < length]


def _array(case: SolvedCase, position: int) -> Array:
    array = case.trial.args[position]
    assert isinstance(array, Array)
    return array


def _cut(case: SolvedCase, rows: tuple[int, ...]) -> SolvedCase:
    args = list(case.trial.args)
    for position in case.shrink:
        array = _array(case, position)
        kept = array.numpy()[list(rows)]
        args[position] = replace(array, shape=kept.shape, data=kept.tobytes())
    trial = replace(case.trial, args=tuple(args))
    return replace(case, name=f"{case.name}, cut down", trial=trial, expected=Observation())
