"""The driver: what Triton asks of a GPU, answered by the simulator."""

from __future__ import annotations

import contextlib
import functools
import math
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import triton
from triton.backends.compiler import GPUTarget
from triton.backends.driver import DriverBase
from triton.runtime import _allocation
from triton.runtime.cache import get_cache_manager
from triton.runtime.interpreter import InterpretedFunction

from course_lib.teaching.errors import CourseError

from ..binary import Resources
from ..ptx import Buffer, Launch, Options
from ..session import Session, current
from ..values import TensorMap
from .ptx_only import make_binaries, making_binaries

if TYPE_CHECKING:
    from torch import Tensor

# For each compute capability: the SMs of a T4, an A100 or an H100, and a block's shared bytes.
_CARDS = {75: (40, 64 * 1024), 80: (108, 163 * 1024), 90: (132, 227 * 1024)}
_MOST_THREADS = 1024
_OPTIONS = ("num_warps", "num_ctas", "num_stages", "maxnreg", "enable_fp_fusion", "debug")
# The elements of a tensor map, by their number in CUDA's driver. The last is tf32.
_MAP_TYPES = ("u8", "u16", "u32", "s32", "u64", "s64", "f16", "f32", "f64", "bf16", "f32", "f32")


@dataclass(frozen=True)
class Dispatch:
    """One `kernel[grid](...)`, compiled and ready for the machine."""

    source: Any  # Triton's `ASTSource`: the kernel, with the types and constants of this variant.
    metadata: Any  # What the compiler says of it: `num_warps`, `shared`, `target` and more.
    grid: tuple[int, int, int]  # In programs.
    arguments: tuple[Any, ...]
    launch: Launch
    tensors: Sequence[Tensor]  # One for each of the launch's buffers.
    binary: bytes  # Empty if none was made.

    @property
    def options(self) -> dict[str, Any]:
        """The settings with which it was compiled, as `triton.compile` takes them."""
        return {name: getattr(self.metadata, name) for name in _OPTIONS}

    def run(self) -> None:
        """Run it within the current simulation, and with that one's marks on its tensors."""
        if 0 in self.grid:  # Triton skips such a launch.
            return
        if session := current.get():
            for buffer in self.launch.buffers:
                _mark_as(session.holder_of(buffer.address), buffer)
            session.launch(self.launch, self.binary)
        else:  # A load between a view's elements harms nothing, so here it is let pass.
            launch = replace(self.launch, may_read_gaps=True)
            Session(Options(trace=False)).launch(launch, self.binary)


def _mark_as(holder: Buffer | None, part: Buffer) -> None:
    if holder:
        part.read_only |= holder.read_only
        first, size = part.address - holder.address, part.length * part.itemsize
        if holder.written is not None and first + size <= len(holder.written):
            part.unwritten, part.written = True, holder.written[first : first + size]


Run = Callable[[Dispatch], object]


class Driver(DriverBase):  # type: ignore[misc]
    """A GPU of this compute capability, whose launches go to `run`."""

    def __init__(self, capability: int, binaries: bool, run: Run) -> None:
        if capability not in _CARDS:
            raise ValueError(f"The capability must be one of {list(_CARDS)}, not {capability}.")
        if isinstance(triton.language.sum, InterpretedFunction) or triton.knobs.runtime.interpret:
            raise CourseError(
                "Triton was imported with TRITON_INTERPRET set, so it cannot compile for the "
                "simulator. Unset it, and restart Python or the notebook's kernel."
            )
        self.capability, self.binaries, self.run = capability, binaries, run
        self.utils = self  # Triton looks there for the last group of methods below.
        self._tuning = self._tuned = False

    @classmethod
    def is_active(cls) -> bool:
        return True

    def get_current_target(self) -> GPUTarget:
        return GPUTarget("cuda", self.capability, 32)

    def get_active_torch_device(self) -> Any:
        import torch

        return torch.device("cpu")

    def get_current_device(self) -> str:
        """A kernel keeps its compiled variants by device, so ours never mix with a real GPU's."""
        return f"simulated sm_{self.capability}{'' if self.binaries else ', PTX only'}"

    def get_current_stream(self, device: object = None) -> int:
        return 0

    def get_device_interface(self) -> None:
        raise CourseError("The simulator counts, but does not time. Timing needs a GPU.")

    def map_python_to_cpp_type(self, kind: str) -> str:
        raise NotImplementedError("The simulator launches without C.")

    def get_benchmarker(self) -> Callable[..., list[float]]:
        """With nothing to time, autotuning takes the first configuration that fits the card."""
        return lambda call, quantiles, **_: [triton.runtime.driver.active.attempt(call)] * 3

    def attempt(self, call: Callable[[], None]) -> float:
        """Compile and load one configuration without running it, unless an earlier one fitted."""
        if self._tuned:
            return math.inf
        self._tuning = True
        try:
            call()
        finally:
            self._tuning = False
        self._tuned = True
        return 1.0

    def launcher_cls(self, source: Any, metadata: Any) -> Callable[..., None]:
        return functools.partial(self._launch, source, metadata)

    def _launch(self, source: Any, metadata: Any, *given: Any) -> None:
        """After the grid come a stream, the loaded binary, and four things for profilers."""
        from .arguments import Arguments  # It needs torch, which the first lessons do without.

        (x, y, z), binary, values = map(int, given[:3]), given[4], given[9:]
        if self._tuning:
            return
        self._tuned = False
        arguments = Arguments(source.signature, values, metadata.tensordesc_meta)
        scratch = metadata.global_scratch_size * metadata.num_ctas * x * y * z
        allocate, alignment = _allocation._allocator.get(), metadata.global_scratch_align
        arguments.add("Triton's scratch", "*i8", allocate(scratch, alignment, 0) if scratch else 0)
        arguments.add("a profiler's scratch", "*i8", 0)
        launch = Launch(
            _ptx(metadata.hash, source.name, source.fn.fn.__code__.co_filename),
            metadata.name,
            grid=(x * metadata.num_ctas, y, z),
            block=(32 * metadata.num_warps, 1, 1),
            parameters=arguments.parameters,
            buffers=arguments.buffers,
            cluster=(metadata.num_ctas, 1, 1),
            shared_bytes=metadata.shared,
            dependent=metadata.launch_pdl,
            replicated=True,
        )
        self.run(Dispatch(source, metadata, (x, y, z), values, launch, arguments.tensors, binary))

    def get_device_properties(self, device: object = None) -> dict[str, int]:
        sms, shared = _CARDS[self.capability]
        registers = {"max_num_regs": 2**16, "warpSize": 32}
        return {"multiprocessor_count": sms, "max_shared_mem": shared, **registers}

    def load_binary(self, name: str, binary: bytes, *_: object) -> tuple[Any, ...]:
        """With no module, there is nothing for a real driver to unload once this one has gone."""
        registers, spills = Resources.of(binary, name) if binary else (0, 0)
        return None, binary, registers, spills // 4, _MOST_THREADS  # Triton counts spills in words.

    def unload_module(self, module: object) -> None:
        """Only a real GPU's kernel has one. It stays loaded."""

    def set_printf_fifo_size(self, size: int) -> None:
        """The simulator prints at once, so it has no queue to fill."""

    def fill_tma_descriptor_tiled(
        self, address: int, swizzle: int, itemsize: int, element_type: int,
        box: Sequence[int], shape: Sequence[int], strides: Sequence[int], nan_fill: int,
    ) -> bytes:  # fmt: skip
        """A tensor map lists the dimensions fastest first, and has no stride for that one."""
        pitches = tuple(stride * itemsize for stride in strides[-2::-1])
        layout = tuple(shape[::-1]), pitches, tuple(box[::-1])
        choices = swizzle, bool(nan_fill), element_type == len(_MAP_TYPES) - 1
        return TensorMap(address, _MAP_TYPES[element_type], *layout, *choices).encode()

    fill_tma_descriptor = fill_tma_descriptor_tiled  # Its name in Triton 3.6.


@functools.lru_cache(maxsize=256)
def _ptx(key: str, name: str, file: str) -> str:
    """A compiled kernel's PTX, with its lines pointing into `file`.

    Triton caches by source text, so the PTX may name another file that once held the same kernel.
    """
    ptx = Path(get_cache_manager(key).get_file(f"{name[:150]}.ptx")).read_text()
    if first := re.search(r"\.loc\s+(\d+)", ptx[ptx.index(".entry") :]):
        ptx = re.sub(rf'(\.file\s+{first[1]}\s+)".*"', lambda m: f'{m[1]}"{file}"', ptx)
    return ptx


def install(*, binaries: bool = True) -> None:
    """Send every launch in this process to the simulator, compiled for an H100."""
    triton.runtime.driver.set_active(Driver(90, binaries, Dispatch.run))
    make_binaries(binaries)


@contextlib.contextmanager
def simulated_gpu(
    capability: int | None = None, *, binaries: bool | None = None, run: Run = Dispatch.run
) -> Iterator[None]:
    """Send the launches in this block to the simulator, even where there is a real GPU.

    `capability` is 75 (a T4), 80 (an A100) or 90 (an H100). With no `binaries`, it makes only PTX.
    Both default to those of the simulated GPU in use, or else to an H100 with no binaries.
    """
    drivers = triton.runtime.driver
    before = drivers._active  # `active` would start a real driver, or fail for want of one.
    outer = before if isinstance(before, Driver) else Driver(90, False, Dispatch.run)
    binaries = outer.binaries if binaries is None else binaries
    drivers.set_active(Driver(capability or outer.capability, binaries, run))
    try:
        with making_binaries(binaries):
            yield
    finally:
        drivers.set_active(before)
