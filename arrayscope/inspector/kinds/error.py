"""An exception ended the script: what the common ones mean."""

import re
import traceback
from dataclasses import dataclass

from arrayscope.inspector.check import Check
from arrayscope.inspector.kinds import donation
from arrayscope.inspector.watch.sites import SCRIPT_NAME
from arrayscope.links import Link

_LONGEST_DETAIL = 1500
_PURITY = Link("immutability", {"view": "purity"})
_PROMOTION = Link("promotion")
_SHARDING = Link("devices", {"view": "sharding"})


@dataclass(frozen=True)
class _Meaning:
    pattern: str
    """Searched for in "ExceptionName: text". Its groups can be used in the message."""
    message: str
    fix: str
    link: Link | None = None


_MEANINGS = (
    _Meaning(
        r"does not support item assignment|JAX arrays are immutable",
        "JAX arrays cannot be changed in place.",
        "Write `x = x.at[index].set(value)`, which makes a new array.",
        Link("immutability", {"view": "update"}),
    ),
    _Meaning(
        r"carry output must have equal types.*?has type (\S+) .*?has type (\S+?),? ",
        "A loop's carry must keep its shape and dtype, but it went in as {0} and came out as {1}.",
        "Make the initial value in the type that the body returns, or cast the body's result.",
        _PROMOTION,
    ),
    _Meaning(
        r"carry input and carry output must have|body_fun output and input must have",
        "A loop's body must return a carry of the structure, shapes and dtypes that it was given.",
        "Make the initial value match what the body returns.",
    ),
    _Meaning(
        r"branches must have|true_fun (and false_fun )?output",
        "Every branch of a `cond` or `switch` must return the same shapes and dtypes.",
        "Cast or pad the branches' results so that they agree.",
    ),
    _Meaning(
        r"TypePromotionError: Input dtypes \('(\w+)', '(\w+)'\)",
        "JAX will not promote {0} with {1} implicitly, in strict mode or for these dtypes.",
        "Cast one operand with `.astype`.",
        Link("promotion", {"left": "{0}", "right": "{1}", "strict": "true"}),
    ),
    _Meaning(
        r"requires arguments to have the same dtypes, got (\w+), (\w+)",
        "Functions of `jax.lax` do not promote, and these operands are {0} and {1}.",
        "Cast one operand with `.astype`, or use the `jnp` function.",
        Link("promotion", {"left": "{0}", "right": "{1}"}),
    ),
    _Meaning(
        r"OverflowError.*(Python int|overflow was encountered)",
        "A Python integer does not fit the dtype that JAX gives it, which is int32 by default.",
        "Give it a dtype that holds it, as in `jnp.uint32(n)`, or turn on x64.",
        _PROMOTION,
    ),
    _Meaning(
        r"block_until_ready",
        "Inside a transformation an array is only a placeholder, so there is nothing to wait for.",
        "Call `block_until_ready` on the function's result, outside it.",
        Link("dispatch", {"view": "timeline"}),
    ),
    _Meaning(
        r"TracerBoolConversionError",
        "An `if`, a `while` or a `bool` needs a value, but while JAX traces there is none yet.",
        "Use `jnp.where` or `jax.lax.cond`, or make the argument static.",
        _PURITY,
    ),
    _Meaning(
        r"TracerArrayConversionError",
        "NumPy, or a NumPy array's index, was given an array that is being traced.",
        "Use `jnp` in place of `np` here, and `jnp.asarray` on a table that you index.",
        _PURITY,
    ),
    _Meaning(
        r"NonConcreteBooleanIndexError",
        "A boolean mask gives a shape that depends on the values, which tracing cannot record.",
        "Keep the shape, with `jnp.where(mask, x, 0)`.",
        _PURITY,
    ),
    _Meaning(
        r"ConcretizationTypeError|TracerIntegerConversionError|concrete values of integer type"
        r"|must have static start|Slice entries must be static",
        "A size, a slice or a Python number was needed from an array that is being traced.",
        "Make that argument static, or use `jax.lax.dynamic_slice` or `fori_loop`.",
        _PURITY,
    ),
    _Meaning(
        r"UnexpectedTracerError",
        "A traced value was kept in a list, an attribute or a global, and used after the trace.",
        "Return the value from the function instead of storing it.",
        _PURITY,
    ),
    _Meaning(
        r"[Nn]on-hashable static|unhashable type",
        "A static argument or a key must be hashable, and an array or a list is not.",
        "Pass a tuple or a Python number, or do not make the argument static.",
    ),
    _Meaning(
        r"grad requires real- or complex-valued",
        "Gradients exist only for floats, and this is an integer.",
        "Pass a float, as in `3.0`.",
    ),
    _Meaning(
        r"Gradient only defined for scalar",
        "`grad` needs a function that returns one number.",
        "Sum or average the result, or use `jax.jacobian`.",
    ),
    _Meaning(
        r"Reverse-mode differentiation does not work",
        "`grad` cannot go back through a loop whose length is not known when it is traced.",
        "Use `jax.lax.scan`, or a `fori_loop` with fixed bounds.",
    ),
    _Meaning(
        r"vmap (got inconsistent|was requested|in_axes)",
        "`vmap` needs every mapped argument to have the mapped axis, at the same length.",
        "Set `in_axes` to `None` for arguments that are shared.",
    ),
    _Meaning(
        r"incompatible devices",
        "The operands are committed to different devices, and JAX will not move either.",
        "Move one with `jax.device_put(x, other.sharding)`.",
        Link("devices", {"view": "placement"}),
    ),
    _Meaning(
        r"ShardingTypeError",
        "On a mesh with Explicit axes, the default of `jax.make_mesh`, this result's sharding is "
        "ambiguous.",
        "Pass `out_sharding`, or make the mesh with `axis_types` of `AxisType.Auto`.",
        _SHARDING,
    ),
    _Meaning(
        r"should be divisible by|evenly divide",
        "An axis cannot be split evenly among the devices.",
        "Pad it to a multiple of the number of devices.",
        _SHARDING,
    ),
    _Meaning(
        r"[Ii]ncompatible shapes|contracting dimensions|[Cc]annot (reshape|concatenate)",
        "The shapes of the operands do not fit together.",
        "Compare the shapes noted beside the lines above.",
    ),
    _Meaning(
        r"requires ndarray or scalar arguments|non-tuple sequence for multidimensional",
        "JAX does not turn a Python list into an array implicitly.",
        "Wrap it in `jnp.array`.",
    ),
    _Meaning(
        r"Indexer must have integer or boolean type",
        "An index is a float, perhaps from `/`, which always gives one.",
        "Use `//`, or cast the index with `.astype(int)`.",
        _PROMOTION,
    ),
    _Meaning(
        r"MemoryError|RESOURCE_EXHAUSTED|Out of memory",
        "The script needed more memory than the limit.",
        "Try it with smaller arrays.",
    ),
    _Meaning(
        r"ModuleNotFoundError: No module named '([\w.]+)'",
        "The package `{0}` is not installed where Arrayscope runs.",
        "Install it there, or cut the script down to JAX and NumPy.",
    ),
    _Meaning(
        r"^(PermissionError|FileNotFoundError)",
        "Scripts run apart from your files and the network.",
        "Put the data in the script itself.",
    ),
)


class Error(Check):
    kind = "error"

    @staticmethod
    def line_of(error: BaseException) -> int:
        frames = traceback.walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == SCRIPT_NAME]
        return lines[-1] if lines else getattr(error, "lineno", None) or 0

    def explain(self, error: BaseException) -> None:
        line, text = self.line_of(error), _text(error)
        detail = text[:_LONGEST_DETAIL]
        if donation.is_about_donation(error) and ("error", line) not in self.session.explained:
            message = "This uses an array that was deleted, as happens to one that is donated."
            self.report(line, message, donation.FIX, donation.LINK, detail)
        for meaning in _MEANINGS:
            if found := re.search(meaning.pattern, text[: 4 * _LONGEST_DETAIL], re.DOTALL):
                groups, link = found.groups(), meaning.link
                if link:
                    link = Link(link.page, {k: v.format(*groups) for k, v in link.params.items()})
                message = meaning.message.format(*groups) + self._upcast_behind(groups)
                self.report(line, message, meaning.fix, link, detail)
                return
        summary = text.partition("\n")[0][:300]
        fix = "The lines that ran before it are annotated, so start from the last of them."
        self.report(line, summary, fix, None, detail if detail != summary else "")

    def _upcast_behind(self, types: tuple[str, ...]) -> str:
        """An error about a half-precision type has one cause with the upcast that led to it."""
        upcasts = [key for key in self.session.findings if key[0] == "half-upcast"]
        if not upcasts or not any("float16" in name for name in types):
            return ""
        self.session.explained.add(upcasts[-1])
        return f" On line {upcasts[-1][1]}, {self.session.findings[upcasts[-1]].message}"

    def stopped(self, line: int, message: str) -> None:
        self.report(line, message, "Check that its loops end, or give it less work.", None)


def _text(error: BaseException) -> str:
    try:
        return f"{type(error).__name__}: {error}".removesuffix(": ")
    except Exception:
        return type(error).__name__
