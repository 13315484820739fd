"""Notes what each line produced: the arrays, and the casts that nobody asked for."""

import itertools
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import jax
import jax.numpy as jnp

from arrayscope.inspector import evidence
from arrayscope.inspector.check import Listener
from arrayscope.inspector.numeric import dtypes
from arrayscope.inspector.report import Annotation, Cast
from arrayscope.inspector.watch.expressions import Expression, Form, is_array, is_concrete
from arrayscope.inspector.watch.sites import Site

if TYPE_CHECKING:
    from arrayscope.inspector.session import Session

_MOST_A_VALUE = 6
_MOST_A_LINE = 10


class Annotator(Listener):
    def __init__(self, session: "Session") -> None:
        super().__init__(session)
        self._lines: dict[int, dict[Any, Annotation]] = {}
        self._previews: dict[Any, list[Any]] = {}
        self._casts: dict[Cast, None] = {}

    def annotations(self) -> tuple[Annotation, ...]:
        found = []
        for line in sorted(self._lines):
            for key, annotation in list(self._lines[line].items()):
                if ends := self._previews.get(key):
                    first, last = (evidence.preview(end, annotation.shape) for end in ends)
                    annotation = replace(annotation, preview=first, last=last * (last != first))
                found.append(annotation)
        return tuple(found)

    def casts(self) -> tuple[Cast, ...]:
        return tuple(sorted(self._casts, key=lambda cast: cast.line))

    def seen(self, site: Site, value: Any) -> None:
        for name, part in _unpacked(site.targets, value):
            for path, array in itertools.islice(_arrays(part), _MOST_A_VALUE):
                self._note(site.line, name + path, array)

    def evaluated(self, expression: Expression) -> None:
        operands, result = expression.operands(), expression.result
        if not operands or not isinstance(result, jax.Array):
            return
        target = result.dtype
        if expression.requested_dtype is not None or dtypes.family(target) == "other":
            return
        if expression.name in ("where", "select"):
            operands = operands[1:]
        if target == jnp.bool_ and expression.is_elementwise and operands:
            target = jnp.result_type(*operands)
        if expression.name in ("pow", "power") and type(operands[-1]) is int:
            operands.pop()
        for operand in operands:
            source = _type_name(operand)
            # A function such as argmax or isclose answers in another dtype, but casts nothing.
            answers = expression.form is Form.LIBRARY and not expression.is_elementwise
            if answers and _rank(target) < _rank(operand.dtype):
                continue
            if source != str(target) and not _is_default(operand, target):
                cast = Cast(expression.site.line, expression.text_of(operand), source, str(target))
                self._casts[cast] = None

    def _note(self, line: int, name: str, array: Any) -> None:
        from_jax = isinstance(array, jax.Array)
        weak = from_jax and bool(getattr(array, "weak_type", False))
        key = (line, name, array.dtype, array.shape, weak)
        notes = self._lines.setdefault(line, {})
        if key not in notes:
            if len(notes) >= _MOST_A_LINE or not all(type(n) is int for n in array.shape):
                return
            traced = from_jax and not is_concrete(array)
            library = "jax" if from_jax else "numpy"
            notes[key] = Annotation(
                line, name, str(array.dtype), array.shape, weak, library, traced
            )
        if dtypes.family(array.dtype) == "other" or (is_concrete(array) and array.is_deleted()):
            return

        def keep(examples: Any) -> None:
            head = examples[0, ...].flat[: evidence.PREVIEW_ELEMENTS].copy()
            self._previews.setdefault(key, [head, head])[1] = head

        self.session.when_known(array, keep)


def _unpacked(targets: Any, value: Any) -> list[tuple[str, Any]]:
    if not isinstance(targets, tuple):
        return [(targets, value)]
    if isinstance(value, tuple | list) and len(value) == len(targets):
        return [pair for part in zip(targets, value, strict=True) for pair in _unpacked(*part)]
    if isinstance(value, jax.Array):
        return [(", ".join(map(str, targets)) + ", stacked", value)]
    return []


def _arrays(value: Any, depth: int = 0) -> Any:
    """The arrays in a value, with their paths. Runs none of the script's own flattening code."""
    if is_array(value):
        yield "", value
        return
    items: Any = ()
    if isinstance(value, dict):
        items = ((f"[{key!r}]", item) for key, item in dict.items(value) if type(key) in (str, int))
    elif isinstance(value, tuple) and hasattr(value, "_fields"):
        items = ((f".{name}", item) for name, item in zip(value._fields, value, strict=True))
    elif type(value) in (list, tuple):
        items = ((f"[{position}]", item) for position, item in enumerate(value))
    elif type(value).__module__ == "__main__":
        items = ((f".{name}", item) for name, item in getattr(value, "__dict__", {}).items())
    for step, item in itertools.islice(items, 2 * _MOST_A_VALUE if depth < 3 else 0):
        for path, array in _arrays(item, depth + 1):
            yield step + path, array


def _type_name(operand: Any) -> str:
    return str(operand.dtype) if is_array(operand) else f"Python {type(operand).__name__}"


def _rank(dtype: Any) -> int:
    return ("bool", "int", "float", "complex", "other").index(dtypes.family(dtype))


def _is_default(operand: Any, target: Any) -> bool:
    """A Python number that takes the default dtype of its kind has not been cast."""
    return not is_array(operand) and target == jnp.result_type(operand)
