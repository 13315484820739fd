"""One `.at[]` operation, beside NumPy's in-place form and JAX's refusal of it."""

from collections.abc import Callable
from typing import TypeVar

import streamlit as st

from arrayscope.explorers.immutability import explain
from arrayscope.explorers.immutability.arrays import literal, parse_array, parse_update
from arrayscope.explorers.immutability.indices import parse_index
from arrayscope.explorers.immutability.update import READS, Request, Update, apply
from arrayscope.literals import LiteralError
from arrayscope.ui import layout, widgets
from arrayscope.ui.components.picture import picture
from arrayscope.ui.controls import immutability as controls
from arrayscope.ui.figures.immutability import CSS
from arrayscope.ui.figures.immutability.before_after import before_and_after

T = TypeVar("T")

_LONGEST_ANSWER = 70


def draw() -> None:
    try:
        request = _request()
    except LiteralError as error:
        layout.notice(str(error))
        layout.presets(controls.PRESETS)
        return
    update = apply(request)
    with layout.answer("update"):
        _headline(request, update)
        picture(before_and_after(request, update), key="before-after", css=CSS)
        for warning in update.jax.warnings:
            layout.notice(str(warning), "surprise", verbatim=True)
        if not request.reads:
            layout.notice(f">>> {request.assignment_source()}\n{update.refusal}", verbatim=True)
    layout.why(" ".join(explain.why(request, update)))
    layout.presets(controls.PRESETS)
    layout.code(
        "import jax.numpy as jnp\n\n"
        f"x = jnp.array({literal(request.array, runnable=True)})\n"
        f"y = {request.jax_source()}\nprint(y)\nprint(x)"
    )
    _practice(request, update)


def _request() -> Request:
    columns = st.columns([9, 5, 4, 4, 4], vertical_alignment="bottom")
    with columns[0]:
        array_text = widgets.text(controls.ARRAY, "Array x")
    with columns[1]:
        index_text = widgets.text(controls.INDEX, "Index", placeholder="2, 1:4 or [0, 0, 3]")
    with columns[2]:
        operation = widgets.select(controls.OPERATION, "Operation")
    with columns[3]:
        update_text = widgets.text(controls.UPDATE, "Update", disabled=operation in READS)
    with columns[4]:
        mode = widgets.select(controls.MODE, "Out-of-bounds mode")
    array = _field("Array", lambda: parse_array(array_text))
    index = _field("Index", lambda: parse_index(index_text, array))
    update = 0 if operation in READS else _field("Update", lambda: parse_update(update_text))
    return Request(array, index, operation, update, mode)


def _field(label: str, parse: Callable[[], T]) -> T:
    try:
        return parse()
    except LiteralError as error:
        raise LiteralError(f"{label}: {error}") from None


def _headline(request: Request, update: Update) -> None:
    applied = update.jax.value
    if applied is None:
        assert update.jax.error is not None
        layout.headline(update.jax.error.category, "JAX refused this operation.", tone="bad")
        return
    result = literal(applied.result)
    if len(result) > _LONGEST_ANSWER:
        result = f"a new array of shape {applied.result.shape}"
    original = literal(update.original)
    still = f"is still `{original}`" if len(original) <= _LONGEST_ANSWER else "is as it was"
    surprising = request.outside or applied.touches.max() > 1 or update.jax.warnings
    layout.headline(
        f"y = {result}",
        f"`x` {still}." + " No error, though the index is out of bounds." * bool(request.outside),
        tone="surprise" if surprising else "neutral",
    )


def _practice(request: Request, update: Update) -> None:
    if request.outside:
        layout.practice("lookup_or_default", "a lookup that notices a missing index")
    elif update.jax.value is not None and update.jax.value.touches.max() > 1:
        layout.practice("histogram", "a histogram with repeated indices")
    else:
        layout.practice("replace_row", "replace a row")
