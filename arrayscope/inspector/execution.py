"""Executes a script as `python script.py` would, and puts things back for a second run."""

import builtins
import io
import linecache
import os
import random
import sys
import types
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from typing import Any
from unittest import mock

import jax
import numpy as np

from arrayscope.inspector.watch.sites import SCRIPT_NAME, current_line
from arrayscope.runner.job import OUTPUT_LIMIT_BYTES


class Output(io.TextIOBase):
    """What a script prints, up to the limit."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self._parts: list[str] = []
        self._room = OUTPUT_LIMIT_BYTES

    def write(self, text: str) -> int:
        if self._room > 0:
            self._parts.append(text[: self._room])
        self._room -= len(text)
        return len(text)

    def text(self) -> str:
        cut = f"\n[Output past {OUTPUT_LIMIT_BYTES >> 10} KB was left out.]\n"
        return "".join(self._parts) + cut * (self._room < 0)


def execute(
    code: types.CodeType,
    source: str,
    output: Output,
    extra_builtins: dict[str, Any],
    on_warning: Callable[[int, str], bool] = lambda line, text: True,
    on_end: Callable[[], None] = lambda: None,
) -> BaseException | None:
    """Returns what the script raised. `on_end` is called while its variables are still alive."""
    linecache.cache[SCRIPT_NAME] = (len(source), None, source.splitlines(True), SCRIPT_NAME)
    module = types.ModuleType("__main__")
    names = {"jax": jax, "jnp": jax.numpy, "np": np, "__import__": _importer(), **extra_builtins}
    vars(module).update(__builtins__=vars(builtins) | names, __file__=SCRIPT_NAME)
    shown: set[str] = set()

    def show_warning(message: Any, category: type, *_: Any) -> None:
        text = f"Line {current_line()}: {category.__name__}: {message}\n"
        if on_warning(current_line(), str(message)) and text not in shown:
            shown.add(text)
            output.write(text)

    real_main, sys.modules["__main__"] = sys.modules["__main__"], module
    with (
        warnings.catch_warnings(),
        redirect_stdout(output),  # type: ignore[type-var]
        redirect_stderr(output),  # type: ignore[type-var]
        mock.patch.object(sys, "argv", [SCRIPT_NAME]),
        _settings_restored(),
    ):
        warnings.simplefilter("always")
        warnings.showwarning = show_warning  # type: ignore[assignment]
        try:
            exec(code, vars(module))
            jax.effects_barrier()
        except SystemExit as error:
            return None if error.code in (None, 0) else error
        except BaseException as error:
            return error
        finally:
            sys.modules["__main__"] = real_main
            on_end()
    return None


def _importer() -> Callable[..., Any]:
    """JAX reads its environment variables on import, and a worker has imported it already."""
    before = dict(os.environ)
    applied = False

    def importer(name: str, *args: Any, **kwargs: Any) -> Any:
        nonlocal applied
        if name.partition(".")[0] == "jax" and not applied:
            applied = True
            for variable, text in os.environ.items():
                if text != before.get(variable) and variable.lower() in jax.config.values:
                    _configure(variable.lower(), text)
        return builtins.__import__(name, *args, **kwargs)

    return importer


def _configure(option: str, text: str) -> None:
    current = jax.config.values[option]
    if isinstance(current, bool):
        jax.config.update(option, text.lower() in ("1", "true", "t", "yes", "y", "on"))
    else:
        jax.config.update(option, int(text) if type(current) is int else text)


@contextmanager
def _settings_restored() -> Iterator[None]:
    options, environment = dict(jax.config.values), dict(os.environ)
    numpy_state, python_state = np.random.get_state(), random.getstate()
    try:
        with np.printoptions(), np.errstate():
            yield
    finally:
        for option, value in dict(jax.config.values).items():
            if option in options and value != options[option]:
                # The backend's own options cannot change once it has started.
                with suppress(RuntimeError):
                    jax.config.update(option, options[option])
        for variable in set(os.environ) - set(environment):
            del os.environ[variable]
        np.random.set_state(numpy_state)
        random.setstate(python_state)
