"""Importing a progress file, and saying what that did."""

from dataclasses import dataclass, field

import streamlit as st

from arrayscope.exercises.loading import Catalog
from arrayscope.exercises.progress import Entry, ProgressError, merge, read_progress
from arrayscope.ui import layout
from arrayscope.ui.components.progress_bar import Upload, write

_KEY = "import"
_MOST_NAMED = 8


@dataclass
class _Choice:
    """Drafts that differed: the side that is in use, and the side that can take its place."""

    used: dict[str, Entry] = field(default_factory=dict)
    other: dict[str, Entry] = field(default_factory=dict)


@dataclass
class _Report:
    file: str
    refusal: str = ""
    changed: tuple[str, ...] = ()
    kept: _Choice = field(default_factory=_Choice)
    replaced: _Choice = field(default_factory=_Choice)


def receive(upload: Upload) -> None:
    name = upload.name[:100]
    try:
        if upload.content is None:
            raise ProgressError("The browser could not read it.")
        file = read_progress(upload.content)
    except ProgressError as error:
        st.session_state[_KEY] = _Report(name, refusal=str(error))
        return
    ours, theirs = upload.browser.exercises, file.exercises
    result = merge(upload.browser, file)
    write(result.changes, over=ours, name=file.name)
    st.session_state[_KEY] = _Report(
        name,
        changed=tuple(result.changes),
        kept=_Choice(_drafts(ours, result.kept), _drafts(theirs, result.kept)),
        replaced=_Choice(_drafts(theirs, result.replaced), _drafts(ours, result.replaced)),
    )


def _drafts(entries: dict[str, Entry], ids: tuple[str, ...]) -> dict[str, Entry]:
    return {id: Entry(entries[id].draft, entries[id].edited) for id in ids}


def report(catalog: Catalog) -> None:
    done: _Report | None = st.session_state.get(_KEY)
    if done is None:
        return
    if done.refusal:
        layout.notice(f"{done.file} was not imported, and nothing has changed. {done.refusal}")
    else:
        layout.notice(_summary(done, catalog), "surprise" if done.kept.other else "good")
    with st.container(horizontal=True):
        for label, choice in (
            ("Use the file's drafts instead", done.kept),
            ("Bring back my older drafts", done.replaced),
        ):
            if choice.other:
                st.button(label, on_click=_swap, args=(choice,))
        st.button("Dismiss", on_click=st.session_state.pop, args=(_KEY, None))


def _swap(choice: _Choice) -> None:
    write(choice.other, over=choice.used)
    choice.used, choice.other = {}, {}


def _summary(done: _Report, catalog: Catalog) -> str:
    def named(ids: list[str]) -> str:
        titles = [catalog.exercises[id].title if id in catalog.exercises else id for id in ids]
        more = f", and {len(ids) - _MOST_NAMED} more" if len(ids) > _MOST_NAMED else ""
        return "; ".join(titles[:_MOST_NAMED]) + more

    count = len(done.changed)
    lines = [f"Imported {done.file}: {count} exercise{'s' * (count != 1)} updated."]
    if done.replaced.other:
        lines.append(f"The file's newer draft replaced yours in: {named([*done.replaced.other])}.")
    if done.kept.other:
        lines.append(f"Kept your draft, as the file's is not newer: {named([*done.kept.other])}.")
    if unknown := [id for id in done.changed if id not in catalog.exercises]:
        lines.append(f"Stored, though this server has no such exercise: {named(unknown)}.")
    return "\n".join(lines)
