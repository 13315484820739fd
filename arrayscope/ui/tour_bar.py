"""Moves through a tour: its buttons, its question and the clicker's keys."""

from dataclasses import dataclass

import streamlit as st

from arrayscope.links import Link
from arrayscope.ui import controls, layout, state, tour_library
from arrayscope.ui.components import mount
from arrayscope.ui.markup import inline
from arrayscope.ui.tour import Step, Tour, TourError


@dataclass(frozen=True)
class Position:
    name: str
    tour: Tour
    number: int

    @property
    def step(self) -> Step:
        return self.tour.steps[self.number - 1]


def position() -> Position | None:
    name, number = state.get(controls.TOUR), state.get(controls.STEP)
    try:
        tour = tour_library.find(name)
    except TourError:
        return None
    return Position(name, tour, number) if tour and number <= len(tour.steps) else None


def follow_link() -> None:
    """Opens the step that a short link names, and ends a tour that the visitor has left."""
    is_first_page = not st.session_state.get("has-arrived")
    st.session_state["has-arrived"] = True
    if not state.get(controls.TOUR):
        return
    here = position()
    if here and is_first_page and state.is_at({}) and not _shows(here):
        go(here)
    elif not here or here.step.link.page != state.page():
        _leave()


def go(target: Position, hidden: bool = True) -> None:
    link = target.step.link
    state.load(link)
    state.put(controls.TOUR, target.name)
    state.put(controls.STEP, target.number)
    state.put(controls.HIDE, hidden)
    _open(link)


def buttons(here: Position) -> None:
    hidden, is_last = layout.answer_hidden(), here.number == len(here.tour.steps)
    with st.container(horizontal=True, gap="xsmall", width="content"):
        if st.button("Back", key="tour-back", disabled=here.number == 1):
            go(Position(here.name, here.tour, here.number - 1), hidden=False)
        label = "Reveal" if hidden else "Finish" if is_last else "Next"
        if st.button(label, key="tour-next", type="primary"):
            if hidden:
                state.put(controls.HIDE, False)
                st.rerun()
            if is_last:
                _leave()
                _open(Link("tour"))
            go(Position(here.name, here.tour, here.number + 1))
        st.button("Leave", key="tour-leave", type="tertiary", on_click=_leave)


def question(here: Position) -> None:
    st.html(f'<p class="question" data-testid="question">{inline(here.step.question)}</p>')
    mount("clicker", key="clicker", height=0)


def _shows(here: Position) -> bool:
    return here.step.link.page == state.page() and state.is_at(here.step.link.params)


def _open(link: Link) -> None:
    if link.page == state.page():
        st.rerun()
    st.switch_page(layout.script_of(link.page), query_params=dict(link.params))


def _leave() -> None:
    state.put(controls.TOUR, "")
    state.put(controls.STEP, 1)
    state.put(controls.HIDE, False)
