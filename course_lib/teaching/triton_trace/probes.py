"""Seeing tiles in a compiled kernel, by compiling a second copy of it with probes.

PTX knows threads and registers, and no tiles. So for a picture the kernel is compiled again, with
a pseudo-instruction beside each operation of interest. It reports every element of a tile with its
position. That copy runs on a snapshot of memory, and decides nothing about the launch itself.
"""

from __future__ import annotations

import contextlib
import dataclasses
import functools
import inspect
import io
import math
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import triton.language as tl
from triton._C.libtriton import ir
from triton.compiler import make_backend
from triton.compiler.code_generator import CodeGenerator
from triton.language.semantic import TritonSemantic

from course_lib.teaching.simulator.faults import KernelFault, Line
from course_lib.teaching.simulator.ptx import Launch, Options, Record, execute
from course_lib.teaching.simulator.triton_driver import Dispatch, simulated_gpu

ACCESSES = ""  # What to probe: this, or the name of a device function.


class Site(NamedTuple):
    """A probed place in the kernel: what happens there, to tiles of which shape."""

    event: str  # "load", "store", "atomic"; or "call" and "return"
    shape: tuple[int, ...]
    details: tuple[Any, ...] = ()  # An access's element size, or a call's constants.


@dataclasses.dataclass
class Sighting:
    """One program's passing of a site. The tiles are of int64, with floats as their bits."""

    site: Site
    block: int
    line: Line | None
    tiles: np.ndarray


def sightings(dispatch: Dispatch, launch: Launch, subject: str) -> list[Sighting]:
    """Run `launch`, a stand-in for the dispatch's own, with probes on `subject`."""
    options = dispatch.options | {"num_stages": 1}  # Pipelining would part loads from probes.
    with simulated_gpu(dispatch.metadata.target.arch):
        ptx, shared_bytes, sites = _compile(dispatch.source, tuple(options.items()), subject)
    probed = dataclasses.replace(launch, ptx=ptx, shared_bytes=shared_bytes)
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # The launch itself has done the printing.
            record = execute(probed, Options(keep_going=True, trace=False))
    except KernelFault as fault:  # The launch itself has reported it. Show what led there.
        record = fault.run
    return _read(record, sites, (math.prod(launch.grid), math.prod(launch.block)))


def _read(record: Record, sites: list[Site], size: tuple[int, int]) -> list[Sighting]:
    """All threads of a program pass the same sites, so the nth of each is the same sighting."""
    passed = np.zeros(size, np.int64)
    found: dict[tuple[int, int], Sighting] = {}
    for blocks, threads, operands, line in record.probes:
        number, *elements = (values.view(np.int64) for values in operands)
        site, opens = sites[int(number[0])], not elements
        passed[blocks, threads] += opens
        turns = passed[blocks, threads]
        for block, turn in set(zip(blocks.tolist(), turns.tolist(), strict=True)):
            if (block, turn) not in found:
                tiles = np.zeros((2, *site.shape), np.int64)
                found[block, turn] = Sighting(site, block, line, tiles)
            ours = (blocks == block) & (turns == turn)
            for tile, values in zip(found[block, turn].tiles.reshape(2, -1), elements[1:]):  # noqa: B905
                tile[elements[0][ours]] = values[ours]
    return [found[key] for key in sorted(found)]


@functools.lru_cache(maxsize=64)
def _compile(source: Any, settings: Any, subject: str) -> tuple[str, int, list[Site]]:
    """Triton's stages as far as PTX, past its cache, which does not know of the probes."""
    target = tl.target_info.current_target()
    backend, context, sites = make_backend(target), ir.context(), list[Site]()
    options = backend.parse_options(dict(settings))
    ir.load_dialects(context)
    backend.load_dialects(context)
    with _probing_calls(sites, subject) if subject else _probing_accesses(sites):
        hooks = backend.get_codegen_implementation(options)
        code = source.make_ir(target, options, hooks, backend.get_module_map(), context)
    stages: dict[str, Any] = {}
    backend.add_stages(stages, options, source.language)
    facts = {"target": target, **vars(options)}
    for stage in ("ttir", "ttgir", "llir", "ptx"):
        code = stages[stage](code, facts)
    return code, facts["shared"], sites


def _probe(semantic: Any, sites: list[Site], site: Site, *tiles: Any) -> None:
    """Emit `probe SITE;` once a thread, then `probe SITE, position, values;` once an element."""
    number, by = len(sites), {"_semantic": semantic}
    sites.append(site)

    def emit(*operands: Any) -> None:
        text = "".join(f", ${i + 1}" for i in range(len(operands)))
        wide = [semantic.cast(_as_integers(semantic, tile), tl.int64) for tile in operands]
        constraints = "=r" + ",l" * len(wide)
        tl.inline_asm_elementwise(
            f"probe {number}{text};", constraints, wide, tl.int32, False, 1, **by
        )

    emit()
    if site.shape:
        emit(
            semantic.reshape(tl.arange(0, math.prod(site.shape), **by), [*site.shape], False),
            *tiles,
        )
    else:
        emit(semantic.to_tensor(0), *tiles)


def _as_integers(semantic: Any, tile: Any) -> Any:
    if not tile.dtype.is_floating():
        return tile
    return semantic.bitcast(tile, tl.core.get_int_dtype(tile.dtype.primitive_bitwidth, True))


def _shape(tile: Any) -> tuple[int, ...]:
    return tuple(map(int, tile.shape))


@contextlib.contextmanager
def _probing_accesses(sites: list[Site]) -> Iterator[None]:
    """Before each load, store and atomic, report its pointers and its mask."""

    def probed(kind: str, real: Any) -> Any:
        def access(semantic: Any, pointers: Any, *args: Any, **kwargs: Any) -> Any:
            mask = inspect.signature(real).bind(semantic, pointers, *args, **kwargs).arguments
            element = pointers.dtype.element_ty
            if not element.is_block():  # A block pointer has no address for each element.
                mask = semantic.to_tensor(True if mask.get("mask") is None else mask["mask"])
                tiles = semantic.broadcast_impl_value(pointers, mask)
                size = max(element.primitive_bitwidth // 8, 1)
                _probe(semantic, sites, Site(kind, _shape(tiles[0]), (size,)), *tiles)
            return real(semantic, pointers, *args, **kwargs)

        return access

    with contextlib.ExitStack() as stack:
        for name in dir(TritonSemantic):
            if (kind := name.partition("_")[0]) == "atomic" or name in ("load", "store"):
                stack.enter_context(_wrapped(TritonSemantic, name, functools.partial(probed, kind)))
        yield


def _probing_calls(sites: list[Site], name: str) -> contextlib.AbstractContextManager[None]:
    """Around each call of the device function `name`, report its first argument and its result."""

    def probed(real: Any) -> Any:
        def call(generator: Any, function: Any, args: Any, kwargs: Any, *more: Any) -> Any:
            first, *rest = [*args, *kwargs.values()] or [None]
            if function.fn.__name__ != name or not isinstance(first, tl.tensor):
                return real(generator, function, args, kwargs, *more)
            constants = tuple(value.value for value in rest if isinstance(value, tl.constexpr))
            _probe(generator.semantic, sites, Site("call", _shape(first), constants), first)
            result = real(generator, function, args, kwargs, *more)
            if isinstance(result, tl.tensor) and result.handle is not None:
                _probe(generator.semantic, sites, Site("return", _shape(result)), result)
            return result

        return call

    return _wrapped(CodeGenerator, "call_JitFunction", probed)


@contextlib.contextmanager
def _wrapped(owner: type, method: str, wrap: Callable[[Any], Any]) -> Iterator[None]:
    real = getattr(owner, method)
    setattr(owner, method, wrap(real))
    try:
        yield
    finally:
        setattr(owner, method, real)
