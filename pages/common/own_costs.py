"""An editor beside what `arrayscope.explain` finds in its code, for Fusion and for Devices."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field

import streamlit as st

from arrayscope import runner
from arrayscope.costs.display import html
from arrayscope.display import sources
from arrayscope.display.words import Headline
from arrayscope.runner.job import Outcome, Status
from arrayscope.source import pasted
from explorers.common import own_costs
from explorers.common.own_costs import Costs
from explorers.common.own_function import FILENAME, Failure
from explorers.common.starters import Starter
from pages.common import access, drafts, jobs, layout, own_function, state, widgets
from pages.common.components.editor import code_editor
from pages.common.components.picture import picture
from pages.common.control import Choice, Code
from pages.common.markup import literal_markdown

_ROOM_FOR_CODE = """<style>.st-key-arranged-left {
  --controls: 1 / 1 / 3 / 6 !important;
  --headline: 1 / 6 / 2 / 13 !important;
  --picture: 2 / 6 / 3 / 13 !important;
}</style>"""
_WHY_UNDER_CODE = """<style>.st-key-arranged-left {
  grid-template-rows: auto 1fr auto !important;
  --picture: 2 / 6 / 4 / 13 !important;
  --why: 3 / 1 / 4 / 6 !important;
}</style>"""
"""For a projector, where the explanation would otherwise stand to the right of the picture."""
_NO_LIMIT = " Compiling counts towards it. In your own session, arrayscope.explain has no limit."
_HOW = (
    "Define a function, then call it once with arrays, or with their shapes as in the example. "
    "Donation and shardings count. In your own session, call `arrayscope.explain(f, *args)`."
)


@dataclass(frozen=True)
class CostEditor:
    """A page's editor, with the controls that hold its code."""

    key: str
    code: Code
    starter: Choice
    starters: Mapping[str, Starter]

    def script(self) -> drafts.Script:
        return drafts.script(self.key, self.code, self.starters[state.get(self.starter)].source)

    def choose_starter(self) -> None:
        def leave_own_code() -> None:
            state.put(self.code, "")

        is_own = drafts.is_own(self.key, self.code, self.starters[state.get(self.starter)].source)
        widgets.select(
            self.starter,
            "Start from",
            after=leave_own_code,
            instead="Your code" if is_own else "",
            width=layout.pixels(15),
        )


@dataclass(frozen=True)
class ExplainedCode:
    """What `explain` found. `source` is the editor's code, as `pasted.clean` left it."""

    source: str = ""
    costs: Costs = field(default_factory=Costs)
    outcome: Outcome = field(default_factory=lambda: Outcome(Status.OK))

    @property
    def files(self) -> sources.Files:
        return sources.from_texts({FILENAME: self.source})


_of_starters: dict[tuple[str, bool], ExplainedCode] = {}
"""Shared by all visitors, since the code is the project's own."""


def stage() -> layout.Stage:
    """Code on the left, and its answer on the right."""
    st.html(_ROOM_FOR_CODE + (_WHY_UNDER_CODE if layout.presenting() else ""))
    return layout.stage("left")


def study(editor: CostEditor, places: layout.Stage, *, only_passes: bool = False) -> ExplainedCode:
    """Draws the editor and any failure, and explains the code. Code from a link needs a click."""
    script, refusal = editor.script(), access.refusal()
    kept: dict[tuple[str, bool], ExplainedCode] = st.session_state.setdefault(
        f"{editor.key}/costs", {}
    )
    if script.submitted:
        kept.clear()
    asked = (script.source, only_passes)
    may_run = not script.is_own or (script.asked and not refusal)
    known = (kept.get(asked) or _of_starters.get(asked)) if may_run else None
    studied = known or ExplainedCode()
    with places.controls:
        _editor(editor, script.source, studied.costs.failure, refusal)
    if may_run and known is None:
        places.headline.empty()  # What was said of the earlier code must not stay during the wait.
        with places.picture:
            studied = _run(script, only_passes)
        is_shared = not script.is_own and studied.outcome.status is Status.OK
        if studied.outcome.status not in (Status.BUSY, Status.CANCELLED):
            (_of_starters if is_shared else kept)[asked] = studied
            if studied.costs.failure:
                # The editor is drawn before the wait, so it gets its marks in a second pass.
                st.rerun()
    if not refusal:
        runner.prepare(own_costs.PROFILE, own_costs.__name__)
    failure, outcome = studied.costs.failure, studied.outcome
    with places.controls:
        if studied.costs.note and script.is_own:
            st.caption(literal_markdown(studied.costs.note))
        own_function.printed(outcome.output)
    # A message about the code must show while the answer is hidden.
    with places.controls if layout.answer_hidden() else places.headline:
        if failure:
            with drafts.report("failure"):
                own_function.show_failure(failure, studied.source)
        elif outcome.status is not Status.OK:
            layout.notice(outcome.message + (_NO_LIMIT if outcome.status is Status.TIMEOUT else ""))
        elif not (studied.source or refusal):
            origin = "This code is from a link, or from before a reload."
            layout.notice(f"{origin} Nothing runs until you ask.", "neutral")
    return studied


@contextmanager
def answer(
    places: layout.Stage, headline: Headline, why: str, tone: layout.Tone = "neutral"
) -> Iterator[None]:
    """Draws the headline and its explanation. Draw the picture inside the `with` block."""
    with places.headline, drafts.report():
        layout.headline(*headline, tone=tone)
    with places.why:
        layout.why(why)
    with places.picture, drafts.report("picture", says_so=False):
        yield


def figure(markup: str, key: str) -> None:
    """Shows markup from `arrayscope.costs.display.html`."""
    picture(markup, key=key, css=html.CSS)


def _editor(editor: CostEditor, source: str, failure: Failure | None, refusal: str | None) -> None:
    code_editor(
        editor.key,
        source,
        run_label="Explain",
        label="Your function",
        marks=own_function.marks(failure),
        marked_text=source,
        disabled=refusal is not None,
        lines=(8, 12 if layout.presenting() else 17),
    )
    if refusal:
        layout.notice(refusal, "neutral")
    if not layout.presenting():
        st.caption(_HOW)


def _run(script: drafts.Script, only_passes: bool) -> ExplainedCode:
    try:
        source = pasted.clean(script.source)
    except pasted.PasteError as error:
        return ExplainedCode(costs=Costs(failure=Failure(error.message, error.line)))
    job = own_costs.job(source, only_passes=only_passes)
    outcome = jobs.run(job, "Compiling", built_in=not script.is_own)
    return ExplainedCode(source, own_costs.read(outcome.events), outcome)
