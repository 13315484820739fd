"""What a rewritten script calls. Each hook does what the script meant, and tells the session."""

import operator
import os
import statistics
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from types import FunctionType, MethodType
from typing import Any

import jax
import numpy as np

from arrayscope.inspector.budget import Sampler
from arrayscope.inspector.session import Session
from arrayscope.inspector.watch.expressions import Expression, Form
from arrayscope.inspector.watch.sites import SCRIPT_NAME
from arrayscope.inspector.watch.tracing import Watcher

_JITTED = type(jax.jit(abs))
_JAX_FOLDER = os.path.dirname(jax.__file__)
_PLAIN = (int, float, bool, str, type(None))
_ORDERINGS = (min, sorted, statistics.median)
_TICKS = 10**6
"""No smaller integer is a clock's reading in nanoseconds."""
_PYTHON_STEP = 0.25
"""What a loop's step costs, in operations, if it does nothing with JAX."""


@dataclass
class _Loop:
    sampler: Sampler
    sampled: bool
    """False inside a transformation, which must record every step."""
    aside: ExitStack
    skipping: bool = False
    next_followed: int | None = 0


class Hooks:
    keys = np.s_

    def __init__(self, session: Session, watcher: Watcher) -> None:
        self._session, self._watcher = session, watcher
        self._sites = session.sites.numbered
        self._loops: list[_Loop | None] = [None]

    def operator(self, number: int, left: Any, right: Any) -> Any:
        site = self._sites[number]
        function: Any = site.function
        if (
            type(left) is int and type(right) is int and left < _TICKS
        ) or not self._session.following:
            return function(left, right)
        if isinstance(left, jax.Array) or isinstance(right, jax.Array):
            form = Form.OPERATOR
        elif self._session.clock.knows(left) or self._session.clock.knows(right):
            form = Form.HOST
        else:
            return function(left, right)
        name = function.__name__.strip("_")
        name = name[1:] if name.startswith("i") else name
        expression = Expression(site, form, name, function, (left, right), {}, site.operands)
        return self._evaluate(expression, lambda: function(left, right))

    def index(self, number: int, owner: Any, key: Any) -> Any:
        if self._session.following:
            site = self._sites[number]
            timed = type(owner) is list and owner and self._session.clock.knows(owner[0])
            if timed or isinstance(owner, jax.Array):
                form = Form.HOST if timed else Form.INDEX
                expression = Expression(site, form, "get", None, (owner, key), {}, site.operands)
                return self._evaluate(expression, lambda: owner[key])
        return owner[key]

    def update(self, number: int, array: Any, key: Any, name: str) -> Any:
        method = getattr(array.at[key], name)
        if not (self._session.following and isinstance(array, jax.Array)):
            return method
        site = self._sites[number]
        return self._wrapped(site, Form.UPDATE, name, method, (array, key), site.operands)

    def call(self, number: int, function: Any) -> Any:
        if not self._session.following or (form := _form_of(function)) is None:
            return function
        site, name = self._sites[number], str(getattr(function, "__name__", "")).lstrip("_")
        if name == "set_mesh":
            return self._unwatched(function)
        if isinstance(owner := getattr(function, "__self__", None), jax.Array):
            texts = (site.text.partition(f".{name}")[0], *site.operands)
            return self._wrapped(site, form, name, function, (owner,), texts)
        return self._wrapped(site, form, name, function, (), site.operands)

    def seen(self, number: int, value: Any) -> Any:
        plain = type(value) in _PLAIN and not self._session.clock.knows(value)
        if not plain and self._session.following:
            self._session.tell("seen", self._sites[number], value)
        return value

    def finished(self, line: int) -> None:
        if self._session.shares_memory and self._session.following:
            self._session.tell("finished", line)

    @contextmanager
    def loop(self, line: int) -> Iterator[None]:
        if not self._session.on_main_thread():
            yield
            return
        with ExitStack() as stack:
            loop = None
            if self._session.following:
                sampler = stack.enter_context(self._session.loop(line, None))
                loop = _Loop(sampler, self._watcher.is_current(), stack.enter_context(ExitStack()))
            self._loops.append(loop)
            stack.callback(self._loops.pop)
            yield

    def over(self, items: Any) -> Any:
        if self._session.following and (loop := self._loops[-1]):
            loop.sampler.length = _length(items)
        return items

    def each(self, line: int, items: Any) -> Iterator[Any]:
        """Samples a comprehension, whose hooks do nothing in the steps that are not followed."""
        with self.loop(line):
            for item in self.over(items):
                self.follows()
                yield item

    def follows(self) -> bool:
        if (loop := self._loops[-1]) is None:
            return False
        sampler = loop.sampler
        sampler.step += 1
        if loop.skipping and sampler.step != loop.next_followed:
            return False
        if not self._session.on_main_thread():
            return False
        self._session.budget.operations += _PYTHON_STEP
        loop.aside.close()
        loop.next_followed = sampler.next_followed(sampler.step)
        loop.skipping = loop.sampled and loop.next_followed != sampler.step
        if loop.skipping:
            sampler.skipped = True
            loop.aside.enter_context(self._watcher.aside())
        return not loop.skipping

    def _wrapped(
        self, site: Any, form: Form, name: str, function: Any, given: Any, texts: tuple[str, ...]
    ) -> Callable[..., Any]:
        def call(*args: Any, **kwargs: Any) -> Any:
            expression = Expression(site, form, name, function, (*given, *args), kwargs, texts)
            return self._evaluate(expression, lambda: function(*args, **kwargs))

        return call

    def _unwatched(self, function: Any) -> Callable[..., Any]:
        """For a function that refuses to run under any trace but JAX's own."""

        def call(*args: Any, **kwargs: Any) -> Any:
            with self._watcher.aside():
                return function(*args, **kwargs)

        return call if self._watcher.is_current() else function  # type: ignore[no-any-return]

    def _evaluate(self, expression: Expression, compute: Callable[[], Any]) -> Any:
        session = self._session
        if expression.form is not Form.HOST:
            with session.looking():
                expression.describe_site()
        session.expressions.append(expression)
        try:
            expression.result = compute()
        except Exception as error:
            session.tell("failed", expression, error)
            raise
        finally:
            session.expressions.pop()
        session.tell("evaluated", expression)
        return expression.result


def _form_of(function: Any) -> Form | None:
    """None for a call that needs no watching, which then runs in the script's own frame."""
    if type(function) is FunctionType and function.__code__.co_filename == SCRIPT_NAME:
        return None
    inner = function.__func__ if type(function) is MethodType else function
    module = str(getattr(inner, "__module__", ""))
    if type(inner) is _JITTED:
        return Form.LIBRARY if module.startswith("jax") else Form.JITTED
    if module.startswith("jax") or isinstance(getattr(function, "__self__", None), jax.Array):
        return Form.LIBRARY
    if type(inner) is FunctionType and inner.__code__.co_filename.startswith(_JAX_FOLDER):
        return Form.TRANSFORMED
    if module.startswith("numpy") or any(function is ordering for ordering in _ORDERINGS):
        return Form.HOST
    return None


def _length(items: Any) -> int | None:
    """How many steps a loop will take, where asking runs none of the script's own code."""
    if type(items) in (enumerate, zip):
        # Both show the iterators that they draw from only to pickle.
        sources = [source for source in items.__reduce__()[1] if not isinstance(source, int)]
        return min(filter(None, map(operator.length_hint, sources)), default=None)
    if isinstance(items, range | list | tuple | str | dict | np.ndarray | jax.Array):
        try:
            return len(items)
        except (OverflowError, TypeError):
            return None
    return None
