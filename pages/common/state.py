"""The value of every control, kept in the session and mirrored in the URL.

`get` reads a control; `put`, `update` and `load` change controls. The browser makes one history
entry of all that an action changes, and marks each move through its history with a `VISIT`
parameter (`browser/history.js`). Such an address is taken as it is. One that merely repeats an
earlier address comes from a browser that has not yet heard of the latest change.
"""

from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any, TypeVar

import streamlit as st

from arrayscope.links import Link
from pages.common import shared_controls
from pages.common.control import Control, Controls
from pages.common.markup import literal_markdown

T = TypeVar("T")
Query = dict[str, str]
Values = dict[str, Any]
"""The value of each control that has been set, by the control's name."""

VISIT = "_visit"
_BY_LINK = "link-"
"""How that mark starts if the move was a click on a link within the page."""
# Servers and proxies refuse longer addresses, which would make a reload fail.
MAX_PARAMETER_LENGTH = 7000

# False in callbacks. They run before the address has been read, and so must not write it.
_drawing = ContextVar("drawing", default=False)


@dataclass
class _Session:
    page: str = ""
    shared: Values = field(default_factory=dict)
    by_page: dict[str, Values] = field(default_factory=dict)
    address: Query = field(default_factory=dict)
    """What the browser's address says, or will say once it has heard."""
    meaning: Query = field(default_factory=dict)
    """The same state as the app would write it. A link may spell it otherwise."""
    earlier: deque[Query] = field(default_factory=lambda: deque(maxlen=64))
    visit: str = ""
    runs_begun: int = 0
    """Since the address was last read. A run can be cut short before it gets that far."""


def begin_run() -> None:
    """The shell calls this before it tells the browser which page is shown."""
    _session().runs_begun += 1


@contextmanager
def showing(page: str) -> Iterator[None]:
    """Reads the address if the visitor has just come to it. The shell draws the page inside."""
    session, address = _session(), st.query_params.to_dict()
    visit = address.pop(VISIT, session.visit)
    # A browser that leaves a page and is back before the answer sends the page's query, and then
    # drops it. So after what may have been a change of page, it is told the address again.
    may_be_dropped = session.page not in ("", page) or session.runs_begun > 1
    is_new_address = address != session.address and address not in session.earlier
    if visit != session.visit or page != session.page or is_new_address:
        by_link = visit == session.visit or visit.startswith(_BY_LINK)
        _arrive(session, page, address, by_link=by_link)
        session.visit = visit
    token = _drawing.set(True)
    try:
        _publish(session, repeat=may_be_dropped)
        session.runs_begun = 0
        yield
    finally:
        _drawing.reset(token)


def page() -> str:
    return _session().page


def get(control: Control[T]) -> T:
    value: T = _values(_session(), control).get(control.name, control.default)
    return value


def put(control: Control[T], value: T) -> None:
    """Sets a control. Do it in a callback, or before its widget is drawn."""
    session = _session()
    _values(session, control)[control.name] = value
    _publish(session)


def update(params: Mapping[str, str]) -> None:
    """Sets some of this page's controls from their query-parameter form."""
    session = _session()
    session.by_page[session.page] |= _parse(shared_controls.of_page(session.page), params)
    _publish(session)


def load(link: Link) -> None:
    """Replaces the whole state of the link's page."""
    session = _session()
    session.by_page[link.page] = _parse(shared_controls.of_page(link.page), link.params)
    _publish(session)


def is_at(params: Mapping[str, str]) -> bool:
    """Whether this page is exactly in the state that `params` describe."""

    def is_met(control: Control[Any]) -> bool:
        wanted = control.parse(params[control.name]) if control.name in params else control.default
        return control.format(get(control)) == control.format(wanted)

    return all(map(is_met, shared_controls.of_page(page())))


def current_link() -> Link:
    """The link that opens this page as it is now."""
    session = _session()
    return Link(session.page, _query(session.page, session.by_page[session.page] | session.shared))


def is_settled() -> bool:
    """Before the page is drawn: the browser knew the latest state, and no callback changed it."""
    session = _session()
    is_unchanged = _fitting(current_link().params) == session.meaning
    return is_unchanged and st.query_params.to_dict() == session.address


def _session() -> _Session:
    session: _Session = st.session_state.setdefault("page-state", _Session())
    return session


def _arrive(session: _Session, page: str, address: Query, *, by_link: bool) -> None:
    own = _parse(shared_controls.of_page(page), address)
    shared = _parse(shared_controls.SHARED, address)
    by_menu = by_link and not address and page != session.page
    # Coming back through the menu finds the page as it was left.
    if not (by_menu and page in session.by_page):
        session.by_page[page] = own
    session.shared = shared_controls.following(session.shared) | shared if by_link else shared
    session.page, session.meaning = page, _query(page, own | shared)
    _move_to(session, address)


def _move_to(session: _Session, address: Query) -> None:
    session.earlier.append(session.address)
    session.address = address


def _publish(session: _Session, *, repeat: bool = False) -> None:
    if not _drawing.get():
        return
    query = _fitting(current_link().params)
    if query != session.meaning:
        session.meaning = query
        _move_to(session, query)
    if repeat or st.query_params.to_dict() != session.address:
        st.query_params.from_dict(session.address)


def _fitting(params: Mapping[str, str]) -> Query:
    return {name: text for name, text in params.items() if len(text) <= MAX_PARAMETER_LENGTH}


def _query(page: str, values: Values) -> Query:
    return {
        control.name: control.format(values[control.name])
        for control in (*shared_controls.of_page(page), *shared_controls.SHARED)
        if values.get(control.name, control.default) != control.default
    }


def _values(session: _Session, control: Control[Any]) -> Values:
    return session.shared if control in shared_controls.SHARED else session.by_page[session.page]


def _parse(known: Controls, params: Mapping[str, str]) -> Values:
    values = {}
    for control in known:
        if control.name in params:
            try:
                values[control.name] = control.parse(params[control.name])
            except ValueError as error:
                # A damaged link must not give an answer away.
                values[control.name] = control is shared_controls.HIDE or control.default
                st.toast(f"`{control.name}` in the address {literal_markdown(str(error))}.")
    return values
