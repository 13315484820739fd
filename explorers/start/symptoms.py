"""Leads from a symptom in the visitor's words, or a pasted error, to the view that explains it."""

import re
from dataclasses import dataclass

from arrayscope.errors import Explanation, explain
from arrayscope.links import Link

MOST_SUGGESTIONS = 3
_SEARCHED_CHARACTERS = 2000

_GRADIENT = r"grad|derivative|backprop|backward"
_NAN = r"nans?\b|not a number"
_SLOW = r"slow|takes? (so |too |very )?(long|minutes|ages)|forever|hangs?\b"
_NOT = r"(\w+n't|not|never) (\w+ )?"
_SAME = rf"same|identical|repeat|equal|{_NOT}(chang|vary|differ)|constant"
_RANDOM = r"random|noise|sampl|dropout|keys?\b|seed|prng|rng|shuffl|draw"
_WRONG = r"wrong|differ|unexpected|incorrect|off\b|weird|strange|odd\b|match|surpris"


@dataclass(frozen=True)
class Symptom:
    text: str
    link: Link
    clues: tuple[str, ...]
    """Patterns for the start of a word. All of them must be found."""


def _symptom(text: str, page: str, *clues: str, **params: str) -> Symptom:
    return Symptom(text, Link(page, params), clues)


SYMPTOMS = (
    _symptom("My gradient is nan", "gradients", _GRADIENT, rf"{_NAN}|inf\b", view="graph"),
    _symptom(
        "My gradient is zero", "gradients", _GRADIENT, r"zero|0(\.0*)?(?![.\d])|vanish", view="zero"
    ),
    _symptom(
        "The gradient of relu, abs or max is odd at a tie",
        "gradients",
        _GRADIENT,
        r"relu|abs\b|max|min(imum)?\b|clip|kink|ties?\b|0\.5|half",
        view="kinks",
    ),
    _symptom(
        "Finite differences disagree with grad",
        "gradients",
        r"finite.?diff|check_grads|numerical(ly)? (grad|deriv)|gradient check",
        view="differences",
    ),
    _symptom(
        "My model is worse in bfloat16 or float16",
        "precision",
        r"b?float(16|8)|[bf][fp]?(16|8)\b|(half|mixed|low(er)?).precision",
        rf"model|train|loss|worse|surviv|safe|diverg|accura|{_NAN}",
        view="own",
    ),
    _symptom("A nan turns up during training", "gradients", _NAN, view="graph"),
    _symptom(
        "jit compiles again and again",
        "tracing",
        r"re-?compil|re-?trac|cache miss|(compil|trac).*(again|every|each)|keeps? compil",
        view="cache",
    ),
    _symptom("A jitted function is slow on every call", "tracing", "jit", _SLOW, view="cache"),
    _symptom("Compiling takes very long", "tracing", r"compil|first call|loop", _SLOW, view="loop"),
    _symptom(
        "An if fails under jit",
        "tracing",
        r"if\b|while\b|branch|condition",
        r"jit|vmap|trace",
        view="tracer",
    ),
    _symptom(
        "A boolean mask fails under jit",
        "tracing",
        r"mask|boolean index|dynamic shape",
        view="tracer",
        operation="mask",
    ),
    _symptom("I see a tracer, and not my values", "tracing", r"tracer|traced<", view="tracer"),
    _symptom(
        "jit ignores a variable that I changed",
        "tracing",
        r"global|variable|closure|attribute|self\b|rate|setting|config",
        r"ignor|stale|old\b|no effect|chang",
        view="capture",
    ),
    _symptom(
        "A print or a counter runs only once",
        "immutability",
        r"print|counter|side effect|logg?|append",
        r"once|first|only|jit",
        view="purity",
    ),
    _symptom("My random numbers are the same every time", "random", _RANDOM, _SAME, view="loop"),
    _symptom(
        "Two random samples are correlated",
        "random",
        r"correlat|reus.* keys?\b|key reuse",
        view="reuse",
    ),
    _symptom("I do not know when to split a key", "random", r"split|fold_in", _RANDOM, view="tree"),
    _symptom(
        "My loss stalls, or the model predicts a constant",
        "shapes",
        r"loss|model|train|predict",
        r"stall|stuck|plateau|flat|constant|mean\b|average"
        rf"|{_NOT}(go|decreas|fall|learn|converg|improv)",
        view="loss",
    ),
    _symptom(
        "A result has an unexpected shape",
        "shapes",
        r"shape|broadcast|dimension|axis|matrix instead",
        view="broadcast",
    ),
    _symptom("vmap maps over the wrong axis", "shapes", r"vmap|in_axes|out_axes", view="vmap"),
    _symptom(
        "An integer wraps around, or turns negative",
        "promotion",
        r"u?int(eger|\d+)?s?\b|pixel",
        r"wrap|negative|overflow",
    ),
    _symptom("A result has an unexpected dtype", "promotion", r"dtype|promot|upcast|weak"),
    _symptom(
        "I asked for float64 and got float32",
        "precision",
        r"float64|x64|double|64.?bit",
        view="late-x64",
    ),
    _symptom(
        "A large number is slightly off",
        "precision",
        r"digits|precision|round|timestamp|slightly|inaccura",
    ),
    _symptom(
        "A value becomes inf", "precision", r"inf\b|infinit|overflow|underflow", view="overflow"
    ),
    _symptom(
        "A running sum stops growing",
        "precision",
        r"sum|total|accumulat",
        rf"stop|stall|stuck|too (small|low)|{_WRONG}",
        view="sum",
    ),
    _symptom("Results differ with and without jit", "precision", "jit", _WRONG, view="jit"),
    _symptom(
        "Results on a GPU or TPU differ from the CPU's",
        "precision",
        r"gpu|tpu|tf32|[ah]100",
        rf"{_WRONG}|precis|inaccura|tf32",
        r"result|output|value|number|answer|matmul|product|cpu\b|tf32",
        view="matmul",
    ),
    _symptom(
        "My update to an array has no effect",
        "immutability",
        r"assign|in.?place|immutab|at\[|updat.*(array|effect|nothing)",
        view="update",
    ),
    _symptom(
        "An index out of bounds raises no error",
        "immutability",
        r"out.of.(bounds|range)|indexerror",
        view="update",
        op="get",
        index="10",
    ),
    _symptom(
        "My step runs out of memory",
        "fusion",
        r"out of memory|oom\b|resource.exhausted|(peak|much|step's) memory",
        view="memory",
        program="own",
    ),
    _symptom(
        "Memory doubles when I update an array",
        "immutability",
        r"memory|cop(y|ies)|donat",
        view="copy",
    ),
    _symptom(
        "My timing is too good to be true",
        "dispatch",
        r"timing|timeit|benchmark|too fast|block_until|async",
        view="stopwatches",
    ),
    _symptom(
        "JAX is slower than NumPy, or jit does not help",
        "fusion",
        rf"{_SLOW}|speed|faster|performance",
        view="timing",
    ),
    _symptom("An array is on the wrong device", "devices", r"device|gpu|tpu", view="placement"),
    _symptom(
        "Sharding made my step slower",
        "devices",
        r"shard|mesh|collective|all.(reduce|gather|to.all)|more (devices|[gt]pus)",
        rf"{_SLOW}|cost|communicat|traffic|collective|all.(reduce|gather|to.all)",
        view="own",
    ),
    _symptom("A sharded result has the wrong layout", "devices", r"shard|mesh", view="sharding"),
)


@dataclass(frozen=True)
class Lead:
    error: Explanation | None
    """If the text is an error that is known."""
    symptoms: tuple[Symptom, ...]
    """The best first. None are suggested beside an error that has a view of its own."""


def follow(text: str) -> Lead:
    """What to show for a symptom or a pasted error."""
    error = explain(text, confined=False)
    if error and error.link:
        return Lead(error, ())
    # The end of a traceback says what went wrong, and its start is file names.
    words = text.strip()[-_SEARCHED_CHARACTERS:].replace("’", "'")
    fitting = [
        symptom
        for symptom in SYMPTOMS
        if all(re.search(rf"\b({clue})", words, re.IGNORECASE) for clue in symptom.clues)
    ]
    fitting.sort(key=lambda symptom: (symptom.text != words, -len(symptom.clues)))
    return Lead(error, tuple(fitting[:MOST_SUGGESTIONS]))
