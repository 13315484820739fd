"""Timings for tests: steady ones, drawn ones, and a second opinion on how two of them compare."""

import functools

import numpy as np
from hypothesis import strategies as st
from scipy.stats import binom

from explorers.common.conditions import Conditions
from explorers.common.timings import Timing

QUIET = Conditions("cpu", "cpu", "9.9", 2, 3600, 0)
CLAIMS_OF_EQUALITY = ("as long as", "as fast as", "no different", "hardly", "no gap", "equal")
# Medians of 330 µs and 3.2 ms, whose spreads overlap on a busy machine.
QUICK_BUT_NOISY = [3e-4, 3.2e-4, 3.3e-4, 3.4e-4, 5e-3]
SLOW_BUT_NOISY = [2e-3, 3e-3, 3.2e-3, 4e-3, 9e-3]


def steady(seconds):
    return Timing.of(list(np.linspace(0.95, 1.05, 9) * seconds))


@st.composite
def samples(draw, count=None):
    """Seconds as machines give them: steady or noisy, with or without stalls, few or many."""
    count = count or draw(st.sampled_from([1, 4, 5, 6, 11, 12, 25, 200]))
    typical = draw(st.sampled_from([0, 1e-6, 1e-3, 1.1e-3, 1.2e-3, 2e-3, 1e-2, 30.0]))
    noise = draw(st.sampled_from([0, 0.02, 0.3, 1.5]))
    stalls = draw(st.sampled_from([0, 0, 0.3]))
    rng = np.random.default_rng(draw(st.integers(0, 99)))
    stalled = np.where(rng.random(count) < stalls, 50, 1)
    return list(typical * rng.lognormal(0, noise, count) * stalled)


def verdict(seconds, baseline):
    """The rule of docs/timing.md, worked out from the samples with SciPy."""
    seconds, baseline = (np.sort(np.maximum(each, 1e-9)) for each in (seconds, baseline))
    if min(len(seconds), len(baseline)) >= 5:
        for word, short, long in (("faster", seconds, baseline), ("slower", baseline, seconds)):
            apart = short[-_rank(len(short))] < long[_rank(len(long)) - 1]
            if apart and np.median(long) / np.median(short) >= 1.15:
                return word
    return "cannot tell"


@functools.cache
def _rank(count):
    return max(int(binom.ppf(0.005, count, 0.5)), 1)


def claims_equality(text):
    return any(words in text.lower() for words in CLAIMS_OF_EQUALITY)


def in_words(seconds, baseline, faster="× faster", slower="× slower"):
    """What a page must say of these samples."""
    why = "early" if min(len(seconds), len(baseline)) < 5 else "noisy"
    words = {"faster": faster, "slower": slower, "cannot tell": f"too {why} to tell"}
    return words[verdict(seconds, baseline)]
