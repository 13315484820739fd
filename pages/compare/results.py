"""Gets the comparison of two pieces of code, and keeps it so that a rerun is instant."""

from dataclasses import replace
from typing import NamedTuple

import streamlit as st

from arrayscope.comparing.facts import Comparison
from arrayscope.runner.job import EXPLORER
from explorers.compare import job
from explorers.compare.job import Stopped
from explorers.compare.stories import STORIES
from pages.common import jobs

_BUILT_IN = {(story.first, story.second) for story in STORIES.values()}


class Question(NamedTuple):
    first: str
    second: str
    gradients: bool


class Result(NamedTuple):
    found: Comparison | Stopped | str
    printed: str = ""


# At most two for each story, which are the same for every visitor.
_of_stories: dict[Question, Result] = {}


def known(question: Question) -> Result | None:
    asked, result = st.session_state.get("compare-result", (None, None))
    return _of_stories.get(question) or (result if asked == question else None)


def forget() -> None:
    st.session_state.pop("compare-result", None)


def compute(question: Question) -> None:
    """Waits for a worker. Afterwards the result is `known`."""
    task, is_built_in = job.job_for(*question), question[:2] in _BUILT_IN
    if isinstance(task, Stopped):
        result = Result(task)
    else:
        # A trusted worker stays, so each example finds the operations of the last one compiled.
        task = replace(task, profile=EXPLORER) if is_built_in else task
        outcome = jobs.run(task, "Running both, as written and in float64", built_in=is_built_in)
        result = Result(job.read(outcome), outcome.output)
    st.session_state["compare-result"] = question, result
    if is_built_in and isinstance(result.found, Comparison):
        _of_stories[question] = result
