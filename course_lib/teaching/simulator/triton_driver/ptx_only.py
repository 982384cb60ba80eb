"""Compiling as far as PTX and no further, which is all that the simulator needs."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

from triton import knobs
from triton.runtime.cache import FileCacheManager

_NAME = "ptx-only"


class _SeparateCache(FileCacheManager):  # type: ignore[misc]
    """Keeps these kernels apart on disk, so that no GPU is ever handed an empty binary."""

    def __init__(self, key: str, **options: bool) -> None:
        super().__init__(f"{_NAME}-{key}", **options)


def _drop_the_assembler(*arguments: Any) -> tuple[str, str] | None:
    """Triton calls this with its stages to edit, and from 3.7 with nothing, for a cache key."""
    if not arguments:
        return _NAME, _NAME
    arguments[1]["cubin"] = lambda ptx, metadata: b""
    return None


def make_binaries(wanted: bool) -> None:
    """Whether `ptxas` runs from now on. It takes about as long as all the stages before it."""
    knobs.runtime.add_stages_inspection_hook = None if wanted else _drop_the_assembler
    knobs.cache.manager_class = None if wanted else _SeparateCache


@contextlib.contextmanager
def making_binaries(wanted: bool) -> Iterator[None]:
    """`make_binaries`, for the length of a block."""
    before = knobs.runtime.add_stages_inspection_hook, knobs.cache.manager_class
    make_binaries(wanted)
    try:
        yield
    finally:
        knobs.runtime.add_stages_inspection_hook, knobs.cache.manager_class = before
