"""Compiles past JAX's persistent cache, whose key leaves out source lines and dump options.

A program from that cache has the lines of whichever file first compiled it, and no passes.
"""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import jax
from jax.experimental.compilation_cache import compilation_cache

_switching = threading.Lock()
_NO_DUMPS: jax.stages.CompilerOptions = {"xla_dump_to": ""}
"""The default. Given any option, JAX does not reuse what it loaded from the cache earlier."""


def afresh(
    lowered: jax.stages.Lowered, options: jax.stages.CompilerOptions | None = None
) -> jax.stages.Compiled:
    """As `lowered.compile(options)`, but never from the persistent cache."""
    settings = jax.config.values
    if not (settings["jax_compilation_cache_dir"] and settings["jax_enable_compilation_cache"]):
        return lowered.compile(options)
    with _cache_off():
        return lowered.compile(options or _NO_DUMPS)


@contextmanager
def _cache_off() -> Iterator[None]:
    def switch(is_on: bool) -> None:
        jax.config.update("jax_enable_compilation_cache", is_on)
        compilation_cache.reset_cache()  # JAX reads the setting only once.

    with _switching:
        switch(False)
        try:
            yield
        finally:
            switch(True)
