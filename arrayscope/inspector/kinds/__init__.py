"""The kinds of finding, one module each. `error` is apart, as it is asked after the run."""

from arrayscope.inspector.check import Check
from arrayscope.inspector.kinds.absorbed_addend import AbsorbedAddend
from arrayscope.inspector.kinds.aliased_host_buffer import AliasedHostBuffer
from arrayscope.inspector.kinds.cancellation import Cancellation
from arrayscope.inspector.kinds.cast_loses_integer import CastLosesInteger
from arrayscope.inspector.kinds.compile_in_timing import CompileInTiming
from arrayscope.inspector.kinds.discarded_update import DiscardedUpdate
from arrayscope.inspector.kinds.donation import Donation
from arrayscope.inspector.kinds.duplicate_index import DuplicateIndex
from arrayscope.inspector.kinds.half_upcast import HalfUpcast
from arrayscope.inspector.kinds.int_wraparound import IntWraparound
from arrayscope.inspector.kinds.jit_eager_mismatch import JitEagerMismatch
from arrayscope.inspector.kinds.oob_index import OobIndex
from arrayscope.inspector.kinds.overflow import Overflow
from arrayscope.inspector.kinds.retrace import Retrace
from arrayscope.inspector.kinds.scatter_downcast import ScatterDowncast
from arrayscope.inspector.kinds.unblocked_timing import UnblockedTiming
from arrayscope.inspector.kinds.underflow import Underflow
from arrayscope.inspector.kinds.x64_truncation import X64Truncation

# Where two checks could blame one operation, the earlier one gets it.
CHECKS: tuple[type[Check], ...] = (
    HalfUpcast,
    X64Truncation,
    CastLosesInteger,
    IntWraparound,
    OobIndex,
    DuplicateIndex,
    Overflow,
    Underflow,
    AbsorbedAddend,
    Cancellation,
    JitEagerMismatch,
    DiscardedUpdate,
    ScatterDowncast,
    Donation,
    AliasedHostBuffer,
    Retrace,
    UnblockedTiming,
    CompileInTiming,
)
