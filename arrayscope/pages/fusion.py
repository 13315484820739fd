"""What jit compiles, and where the speed comes from."""

from arrayscope.ui import layout, measuring
from arrayscope.ui.controls.fusion import PRESETS
from arrayscope.ui.views.fusion import kernels, spellings, subject, timing

view = subject.controls()
if view == "spellings":
    measuring.leave()
    spellings.draw()
elif chosen := subject.choose():
    {"kernels": kernels, "timing": timing}[view].draw(chosen)
    subject.printed(chosen.own)
else:
    layout.presets(PRESETS)
layout.practice("fused_chain", "write the chain, and see what it compiles to")
