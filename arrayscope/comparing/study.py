"""Runs two versions of a function, and decides: the same, rounding, different, or unknown."""

import functools
import math
from dataclasses import replace

import numpy as np

from arrayscope.comparing import differences, explaining, libraries, matching, outputs, parting
from arrayscope.comparing.facts import Comparison, Mark, Rounding, Side, Spot, State, Verdict
from arrayscope.comparing.fingerprints import MEAN, nudged, roundoff
from arrayscope.comparing.jax_version import JaxVersion
from arrayscope.comparing.matching import Trail
from arrayscope.comparing.outputs import RoundingEvidence
from arrayscope.comparing.parting import Dataflow, Line
from arrayscope.comparing.tape import MOST_NODES, AllKept, Places, Plan, Tape
from arrayscope.comparing.versions import GRADIENT, Results, Version
from arrayscope.engine import precision
from arrayscope.engine.call import RESULT, Call
from arrayscope.engine.variables import contents_restored
from arrayscope.errors.tracebacks import user_line
from arrayscope.inspector.code.source import is_user_file

_NAMES = ("`f`", "`g`")
_EVERY_NODE = range(2 * MOST_NODES)
_FLOAT64_NUDGE = 16 * roundoff(np.dtype(np.float64))
# Beyond this share of the result, what nudging does is no longer small.
_UNSETTLED = 0.1
_TIE = 0.1
_LONGEST_ERROR = 400


class _NoVerdictError(Exception):
    """The comparison cannot be decided. `side` and `at` say where a function raised, if one did."""

    def __init__(self, reason: str, side: int = 0, at: Spot | None = None) -> None:
        super().__init__(reason)
        self.side, self.at = side, at


def compare(f: Call, g: Call, gradients: bool, caller: Spot) -> Comparison:
    """Compares two calls. Operations that have no line of the user's are put at `caller`."""
    study = _Study(f, g, gradients, caller)
    try:
        with contents_restored([f.function, g.function]):
            return study.run()
    except _NoVerdictError as error:
        if error.at:
            marks = (Mark(error.at, "raises"),)
            study.sides[error.side] = replace(study.sides[error.side], at=error.at, marks=marks)
        return study.report("unknown", str(error))


class _Study:
    def __init__(self, f: Call, g: Call, gradients: bool, caller: Spot) -> None:
        self._calls, self._gradients, self._caller = (f, g), gradients, caller
        self.sides = [Side(f.name, JaxVersion.library), Side(g.name)]
        self._places = Places()
        self._versions: list[Version] = []
        self._written: list[Results] = []
        self._found = Comparison("unknown", "", (self.sides[0], self.sides[1]))

    def report(self, verdict: Verdict, reason: str) -> Comparison:
        sides = self.sides[0], self.sides[1]
        return replace(self._found, verdict=verdict, reason=reason, sides=sides)

    def run(self) -> Comparison:
        self._run_as_written()
        ours, theirs = self._written
        compared = {name for name in ours if name in theirs or not name.startswith(GRADIENT)}
        if compared != set(theirs):
            return self.report("different", _of_structures(compared, set(theirs)))
        names = sorted(theirs, key=lambda name: name.startswith(GRADIENT))
        misshapen = [name for name in names if ours[name].shape != theirs[name].shape]
        gaps = {
            it: outputs.discrepancy(ours[it], theirs[it]) for it in names if it not in misshapen
        }
        unequal = [name for name in gaps if gaps[name].unequal]
        if misshapen:
            return self._misshapen(misshapen[0])
        if not unequal:
            return self._agreeing(self._same())
        self._insist_on_repeats({name: gaps[name] for name in unequal})
        self._record()
        evidence = self._settled(unequal)
        real = [name for name in unequal if not self._is_rounding(name, evidence[name])]
        overflowing = [name for name in unequal if gaps[name].not_finite]
        worst = max(unequal, key=lambda it: gaps[it].largest / (evidence[it].wide.scale or 1))
        output = [*real, *overflowing, worst][0]
        seen, wide = gaps[output], evidence[output].wide
        self._found = replace(
            self._found, output=output, difference=seen.largest, wide_difference=wide.largest
        )
        start = f"{_subject(output)} differs {_extent(seen)}"
        if real:
            self._locate(output)
            return self.report("different", f"{start}, and in float64 still {_extent(wide)}.")
        if evidence[output].floor > _UNSETTLED * wide.scale and wide.unequal:
            reason = "It is so sensitive that a change in the last digit does as much in float64."
            raise _NoVerdictError(f"{start}. {reason}")
        rounding = self._rounding(output, evidence)
        if overflowing:
            reason = f"{start}. They agree in float64, so a value leaves the range of its dtype."
            return self.report("different", reason)
        self._found = replace(self._found, rounding=rounding)
        return self._agreeing(self.report("rounding", f"{start}, {_of_rounding(seen, wide)}."))

    def _run_as_written(self) -> None:
        for side, call in enumerate(self._calls):
            try:
                if side:
                    version, results = libraries.first_run(call, self._gradients)
                else:
                    version = JaxVersion(call, self._gradients)
                    results = version.as_written()
            except Exception as error:
                reason = f"{_NAMES[side]} raised {_summary(error)}"
                raise _NoVerdictError(reason, side, _place_of(error)) from error
            self.sides[side] = replace(self.sides[side], library=version.library)
            if not results:
                raise _NoVerdictError(f"{_NAMES[side]} returns no array and no number.")
            self._versions.append(version)
            self._written.append(results)

    def _agreeing(self, found: Comparison) -> Comparison:
        """Returns `found`, but raises if gradients were asked for and could not be compared."""
        if self._gradients and not any(name.startswith(GRADIENT) for name in self._written[1]):
            has_floats = any(name.startswith(GRADIENT) for name in self._written[0])
            why = "`g` works on NumPy arrays" if has_floats else "no argument is an array of floats"
            raise _NoVerdictError(
                f"The results agree, but there are no gradients to compare: {why}."
            )
        return found

    def _insist_on_repeats(self, gaps: dict[str, outputs.Discrepancy]) -> None:
        for side, (version, first) in enumerate(zip(self._versions, self._written, strict=True)):
            try:
                again = version.as_written()
                moved = [outputs.discrepancy(first[name], again[name]) for name in gaps]
            except Exception as error:
                reason = f"A second call of {_NAMES[side]} raised {_summary(error)}"
                raise _NoVerdictError(reason, side, _place_of(error)) from error
            # A GPU may add in another order each time, which is only rounding.
            if any(
                gap.largest > max(1e-5 * gap.scale, 0.01 * apart.largest)
                for gap, apart in zip(moved, gaps.values(), strict=True)
            ):
                raise _NoVerdictError(
                    f"{_NAMES[side]} gives another result each time: it draws random numbers or "
                    "keeps a state. Turn dropout off, as with `model.eval()`, or draw the numbers "
                    "once and pass them to both."
                )

    def _rerun(self, side: int, plan: Plan) -> Tape:
        tape = Tape(plan, self._places)
        try:
            self._versions[side].record(tape)
        except AllKept:
            pass
        except Exception as error:
            reason = f"They differ, but {_NAMES[side]} cannot run in float64: {_summary(error)}"
            raise _NoVerdictError(reason, side, _place_of(error)) from error
        return tape

    def _record(self) -> None:
        """Runs both in float64, and again with their unmatched constants perturbed."""
        if precision.widest() != np.float64:
            raise _NoVerdictError("They differ, and this device has no float64 to tell why.")
        self._tapes = [self._rerun(side, Plan(measured=_EVERY_NODE)) for side in (0, 1)]
        exact = matching.joined(*map(Trail, self._tapes))
        self._nudges = [dict(_rounded_constants(trail)) for trail in exact]
        self._nudge()

    def _nudge(self) -> None:
        self._nudged = [
            self._rerun(side, Plan(tape.descendants(nudges), nudges)) if nudges else tape
            for side, (tape, nudges) in enumerate(zip(self._tapes, self._nudges, strict=True))
        ]
        trails = matching.joined(*map(Trail, self._tapes, self._nudged))
        self._flows = Dataflow(trails[0], self._caller), Dataflow(trails[1], self._caller)
        self._found = replace(self._found, joins=parting.joins(*self._flows))

    def _settled(self, names: list[str]) -> dict[str, RoundingEvidence]:
        """The evidence for each result. If float64's own rounding may matter, it is measured again
        with the arguments perturbed too."""

        def measured() -> dict[str, RoundingEvidence]:
            runs = [*self._written, *(tape.results for tape in (*self._tapes, *self._nudged))]
            return {name: outputs.evidence(*(run[name] for run in runs)) for name in names}

        evidence = measured()
        if not any(
            not self._is_rounding(name, it)
            and (it.noise > _UNSETTLED**2 * it.wide.scale or not self._is_narrow(name))
            for name, it in evidence.items()
        ):
            return evidence
        for tape, nudges in zip(self._tapes, self._nudges, strict=True):
            for at, node in enumerate(tape.nodes):
                if not node.operands and node.is_inexact:
                    nudges.setdefault(at, _FLOAT64_NUDGE)
        self._nudge()
        return measured()

    def _is_narrow(self, name: str) -> bool:
        return any(roundoff(results[name].dtype) > _FLOAT64_NUDGE for results in self._written)

    def _is_rounding(self, name: str, evidence: RoundingEvidence) -> bool:
        return evidence.is_rounding(self._is_narrow(name))

    def _same(self) -> Comparison:
        try:
            self._record()
            self._mark({}, [set(), set()])
        except _NoVerdictError:
            pass  # The verdict stands without the picture.
        ours, theirs = self._written
        reason = "Every element of the results is equal"
        for name in (name for name in theirs if ours[name].dtype != theirs[name].dtype):
            dtypes = f"{ours[name].dtype} in `f` and {theirs[name].dtype} in `g`"
            return self.report("same", f"{reason}, though {_subject(name).lower()} is {dtypes}.")
        return self.report("same", f"{reason}.")

    def _misshapen(self, output: str) -> Comparison:
        ours, theirs = (results[output].shape for results in self._written)
        reason = f"{_subject(output)} has the shape {ours} in `f` and {theirs} in `g`."
        self._found = replace(self._found, output=output)
        try:
            self._record()
            self._locate(output)
        except _NoVerdictError:
            pass  # The verdict stands without the place.
        return self.report("different", reason)

    def _locate(self, output: str) -> None:
        flows = self._flows
        for flow, name in zip(flows, _NAMES, strict=True):
            drawn = [at for at in flow.suspects(output) if flow.nodes[at].is_random]
            if drawn and self._versions[1].library != JaxVersion.library:
                raise _NoVerdictError(
                    f"{name} draws random numbers, and {self._versions[1].library} has other "
                    "generators than JAX. Draw the numbers once, and pass them to both.",
                )
        partings = parting.partings(*flows, output)
        reruns = functools.partial(self._rerun, 0), functools.partial(self._rerun, 1)
        how = explaining.how(flows, partings, reruns)
        if "In `f`" not in how and (
            words := differences.relation(*(tape.results[output] for tape in self._tapes))
        ):
            how = f"{how} In `f`, {_subject(output)[0].lower()}{_subject(output)[1:]} is {words}."
        if any(tape.is_full for tape in self._tapes):
            how += f" Only the first {MOST_NODES:,} operations of each were looked at."
        self._found = replace(self._found, how=how.strip())
        special: dict[tuple[int, Line], State] = {}
        for side, (flow, at) in enumerate(zip(flows, partings, strict=True)):
            # A mask or a table is made of no values, but the step that takes it is.
            last = flow.last_agreed(at) or flow.last_agreed(flow.first_step(flow.suspects(output)))
            agreed = None if last is None else flow.spots[last]
            self.sides[side] = replace(self.sides[side], at=flow.spots[at], agreed=agreed)
            special[side, flow.lines[at]] = "parts"
        after = [tape.descendants([at]) for tape, at in zip(self._tapes, partings, strict=True)]
        self._mark(special, after)

    def _rounding(self, output: str, evidence: dict[str, RoundingEvidence]) -> Rounding:
        wide = [tape.results[output] for tape in self._tapes]
        moved = [
            outputs.discrepancy(it, tape.results[output])
            for it, tape in zip(wide, self._nudged, strict=True)
        ]
        # The better reference is the one that owes less to rounded constants.
        reference = wide[moved[1].mean < moved[0].mean]
        errors = [outputs.discrepancy(results[output], reference) for results in self._written]
        ours, theirs = (math.inf if error.not_finite else error.largest for error in errors)
        special: dict[tuple[int, Line], State] = {}
        side = int(theirs > ours)
        if evidence[output].noise or errors[side].not_finite:
            rerun = functools.partial(self._rerun, side)
            if line := explaining.rounds_most(self._flows[side], rerun, output, wide[side]):
                self.sides[side] = replace(self.sides[side], at=Spot(*line))
                special[side, line] = "parts" if errors[side].not_finite else "rounds"
        is_tie = not evidence[output].noise or math.isclose(ours, theirs, rel_tol=_TIE)
        self._mark(special, [set(), set()])
        return Rounding(
            "neither" if is_tie else "f" if side else "g",
            (errors[0].largest, errors[1].largest),
            max(it.rtol for it in evidence.values()),
            max(it.atol for it in evidence.values()),
        )

    def _mark(self, special: dict[tuple[int, Line], State], after: list[set[int]]) -> None:
        for side, flow in enumerate(self._flows):
            own = {line: state for (of, line), state in special.items() if of == side}
            self.sides[side] = replace(self.sides[side], marks=flow.marks(own, after[side]))


def _rounded_constants(trail: Trail) -> list[tuple[int, float]]:
    """The unmatched constants that were rounded before the run, each with its unit roundoff."""

    def is_round(at: int) -> bool:
        number = np.asarray(trail.fingerprints[at, MEAN])
        return not trail.nodes[at].shape and bool(nudged(number, 0.1) == number)

    return [
        (at, node.roundoff)
        for at, node in enumerate(trail.nodes)
        if node.roundoff and not (trail.agrees[at] or node.is_random or is_round(at))
    ]


def _subject(output: str) -> str:
    if output.startswith(GRADIENT):
        return f"The gradient for `{output.removeprefix(GRADIENT)}`"
    return "The result" if output == RESULT else f"`{output}`"


def _extent(gap: outputs.Discrepancy) -> str:
    if gap.not_finite:
        return f"by inf or nan in {gap.not_finite} element{'s' * (gap.not_finite > 1)}"
    return f"by up to {gap.largest:.2g}"


def _of_rounding(seen: outputs.Discrepancy, wide: outputs.Discrepancy) -> str:
    if not wide.unequal:
        return "and in float64 not at all"
    if wide.largest < 1e-3 * seen.largest:
        return f"and in float64 by only {wide.largest:.2g}"
    return f"and in float64 by {wide.largest:.2g}, which the last digits of its numbers explain"


def _of_structures(ours: set[str], theirs: set[str]) -> str:
    def listed(names: set[str]) -> str:
        more = f" and {len(names) - 3} more" if len(names) > 3 else ""
        return ", ".join(f"`{name}`" for name in sorted(names)[:3]) + more

    only = zip(_NAMES, (ours - theirs, theirs - ours), strict=True)
    parts = [f"only {name} has {listed(names)}" for name, names in only if names]
    return f"The results have different structures: {', and '.join(parts)}."


def _summary(error: Exception) -> str:
    first = str(error).strip().partition("\n")[0]
    return f"{type(error).__name__}: {first[:_LONGEST_ERROR]}"


def _place_of(error: Exception) -> Spot | None:
    file, line = user_line(error, is_user_file)
    return Spot(file, line) if file else None
