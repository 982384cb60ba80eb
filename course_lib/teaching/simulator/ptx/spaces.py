"""Where things lie in global, shared and local memory, and what they are called."""

from __future__ import annotations

import ctypes
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from .kernel import Kernel, Variable
from .knowledge import Knowledge
from .launch import Buffer, Launch
from .origins import Origin, trace_origins
from .shadow import WIDEST, Shadow

# A shared address is `rank << RANK_SHIFT | offset`. An H100 keeps the first kilobyte for itself.
RANK_SHIFT, FIRST_SHARED = 24, 1024
# A generic address is a global one, or another space's plus that space's window.
WINDOW_SHIFT = 56
WINDOWS = {"global": 0, "shared": 1 << WINDOW_SHIFT, "local": 2 << WINDOW_SHIFT}


def round_up(number: int, step: int) -> int:
    return -(-number // step) * step


class Region:
    """A run of bytes, and what has happened to them. Accesses are aligned, and all of one size."""

    def __init__(self, data: np.ndarray, origin: int = 0, watched: bool = True) -> None:
        self.data, self.origin = data, origin
        self.shadow = Shadow(len(data)) if watched else None
        self.written: np.ndarray | None = None  # A flag a byte. None if all count as written.
        self.doubts: np.ndarray | None = None  # For each byte, the doubt that was stored with it.
        # What atomics have published at each offset, and under None at offsets not told apart.
        self.released: dict[int | None, Knowledge] = {}

    @staticmethod
    def blank(size: int, watched: bool) -> Region:
        """Memory that nobody has written. Read as floats, it is NaN."""
        region = Region(np.full(round_up(size, WIDEST), 0xFF, np.uint8), watched=watched)
        region.written = np.zeros(len(region.data), bool)
        return region

    def take(self, offset: np.ndarray, size: int) -> np.ndarray:
        return self.data.reshape(-1, size).take(offset >> size.bit_length() - 1, axis=0)

    def put(self, offset: np.ndarray, rows: np.ndarray) -> None:
        size = rows.shape[1]
        index, piece = offset >> size.bit_length() - 1, np.dtype((np.void, size))
        self.data.view(piece)[index] = rows.view(piece).ravel()
        if self.written is not None:
            self.written.view(piece)[index] = np.void(b"\1" * size)
        if self.doubts is not None:
            self.doubts.reshape(-1, size)[index] = 0

    def put_doubts(self, offset: np.ndarray, doubts: np.ndarray) -> None:
        if self.doubts is None:
            self.doubts = np.zeros(len(self.data), np.int64)
        self.doubts.reshape(-1, doubts.shape[1])[offset // doubts.shape[1]] = doubts

    def unwritten(self, offset: np.ndarray, size: int) -> np.ndarray | None:
        """A flag for each byte of each access, or None if all have been written."""
        if self.written is None:
            return None
        flags = self.written.reshape(-1, size).take(offset >> size.bit_length() - 1, axis=0)
        return None if np.count_nonzero(flags) == flags.size else ~flags


@dataclass(eq=False)
class Extent:
    """A tensor or an array: the addresses that belong to one name."""

    name: str
    space: str
    start: int
    end: int
    itemsize: int
    read_only: bool = False
    members: np.ndarray | None = None  # A flag an element, if there are gaps.
    region: Region | None = None  # Of global memory. Each batch has its own of the others.

    @property
    def length(self) -> int:
        return (self.end - self.start) // self.itemsize

    def holds(self, address: np.ndarray, size: int, gaps_too: bool) -> np.ndarray:
        inside = (address >= self.start) & (address <= self.end - size)
        if self.members is not None and not gaps_too:
            for byte in range(0, size, self.itemsize):
                element = (address + byte - self.start) // self.itemsize
                inside &= self.members.take(element, mode="clip")
        return inside


def _place(variables: Iterable[Variable], top: int, symbols: dict[str, int]) -> int:
    for variable in variables:
        symbols[variable.name] = round_up(top, variable.alignment)
        top = symbols[variable.name] + variable.size
    return top


class Spaces:
    """The map of a launch's memory."""

    def __init__(self, kernel: Kernel, launch: Launch) -> None:
        self.symbols: dict[str, int] = {}  # The address of each variable, in its own space.
        variables = kernel.variables.values()
        self.local_size = round_up(
            _place([v for v in variables if v.space == "local"], 0, self.symbols), WIDEST
        )
        self.local = [Extent("a register tensor", "local", 0, self.local_size, 4)]
        self._map_shared([v for v in variables if v.space == "shared"], launch)

        self.tensors = {buffer: _extent(buffer) for buffer in launch.buffers}
        _give_regions(self.tensors)
        given = zip(kernel.parameters, launch.parameters, strict=True)
        self.parameters = {parameter.name: bytes(content) for parameter, content in given}
        constants = [v._replace(content=self.parameters[v.name]) for v in kernel.parameters]
        constants += [v for v in variables if v.space in ("global", "const")]
        self._map_constants(constants)
        self.anywhere = sorted(self.tensors.values(), key=lambda extent: extent.read_only)
        self.anywhere += self.constants

        pointers = self._pointers()
        self.reach = {
            register: [extent for origin in sorted(origins) for extent in pointers[origin]]
            for register, origins in trace_origins(kernel, frozenset(pointers)).items()
        }

    def _map_shared(self, variables: list[Variable], launch: Launch) -> None:
        static = [variable for variable in variables if variable.size]
        top = _place(static, FIRST_SHARED, self.symbols)
        dynamic = [variable for variable in variables if not variable.size]
        top = round_up(top, max((variable.alignment for variable in dynamic), default=1))
        self.symbols |= {variable.name: top for variable in dynamic}
        self.shared_end = top + launch.shared_bytes
        self.shared_pitch = round_up(self.shared_end, FIRST_SHARED)
        arrays = [(a.name, top + a.offset, a.size, a.itemsize) for a in launch.shared_arrays]
        arrays += [(v.name, self.symbols[v.name], v.size, min(4, v.alignment)) for v in static]
        arrays.append(("shared", FIRST_SHARED, self.shared_end - FIRST_SHARED, 4))
        self.shared = [
            Extent(name, "shared", start, min(start + size, self.shared_end), itemsize)
            for name, start, size, itemsize in arrays
        ]

    def _map_constants(self, variables: list[Variable]) -> None:
        """Parameters and a module's variables have addresses too, in memory of our own."""
        size = _place(variables, 0, self.symbols)
        store = np.zeros(size + 2 * FIRST_SHARED, np.uint8)
        store = store[-store.ctypes.data % FIRST_SHARED :][: round_up(size, WIDEST)]
        region, self.constants = Region(store, store.ctypes.data), []
        for space, name, size, _, content in variables:
            offset = self.symbols[name]
            store[offset : offset + len(content)] = np.frombuffer(content, np.uint8)
            start = self.symbols[name] = region.origin + offset
            extent = Extent(name, "const", start, start + size, 1, space != "global", None, region)
            self.constants.append(extent)

    def parameter_address(self, low: np.ndarray) -> np.ndarray:
        """An address among the parameters, from the low 32 bits, which are all Triton 3.9 keeps."""
        first = low.dtype.type(self.constants[0].start)
        return first + (low - first).astype(np.uint32)

    def _pointers(self) -> dict[Origin, list[Extent]]:
        """The words of the parameters that point into tensors, and the tensors they may mean."""
        words = {
            (name, offset): int.from_bytes(content[offset : offset + 8], "little")
            for name, content in self.parameters.items()
            for offset in range(0, len(content) - 7, 8)
        }
        uses, used = Counter(words.values()), Counter[int]()
        pointers = {}
        for origin, address in words.items():
            meant = [e for e in self.tensors.values() if address and e.start == address]
            if len(meant) == uses[address]:  # One tensor, given under several names.
                meant = [meant[used[address]]]
            used[address] += 1
            meant = meant or [e for e in self.tensors.values() if e.start <= address < e.end]
            if meant:
                pointers[origin] = sorted(meant, key=lambda extent: extent.read_only)
        return pointers

    def remember_writes(self) -> None:
        """Tell the `unwritten` buffers what this launch wrote."""
        for buffer, extent in self.tensors.items():
            region = extent.region
            if buffer.written is not None and region and region.written is not None:
                buffer.written[:] = region.written[extent.start - region.origin :][
                    : len(buffer.written)
                ]


def _extent(buffer: Buffer) -> Extent:
    end = buffer.address + buffer.length * buffer.itemsize
    reached, gaps = 1, False
    for stride, length in sorted(zip(buffer.strides, buffer.shape, strict=True)):
        gaps |= length > 1 and stride > reached
        reached += (length - 1) * stride
    members = buffer.members() if gaps and buffer.length else None
    return Extent(
        buffer.name, "global", buffer.address, end, buffer.itemsize, buffer.read_only, members
    )


def _give_regions(tensors: dict[Buffer, Extent]) -> None:
    """Tensors that overlap get one region, so that a race between two names is still a race."""
    runs: list[list[Buffer]] = []
    for buffer in sorted((b for b in tensors if b.length), key=lambda b: b.address):
        if not runs or buffer.address >= max(tensors[b].end for b in runs[-1]):
            runs.append([])
        runs[-1].append(buffer)
    for run in runs:
        origin = run[0].address // WIDEST * WIDEST
        size = round_up(max(tensors[b].end for b in run) - origin, WIDEST)
        data = np.frombuffer(memoryview((ctypes.c_uint8 * size).from_address(origin)), np.uint8)
        region = Region(data, origin, watched=not all(b.read_only for b in run))
        for buffer in run:
            extent = tensors[buffer]
            extent.region = region
            if buffer.written is not None:
                if region.written is None:
                    region.written = np.ones(size, bool)
                gaps = False if extent.members is None else ~extent.members.repeat(buffer.itemsize)
                region.written[extent.start - origin : extent.end - origin] &= buffer.written | gaps
