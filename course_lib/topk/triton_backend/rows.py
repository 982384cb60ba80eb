"""Where the elements are: any tensor seen as rows, in place, by the host and by the kernels."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch
import triton
import triton.language as tl
from torch import Tensor

from course_lib.topk import ranges
from course_lib.topk.torch_compat import address_of
from course_lib.topk.triton_backend.schedule import Buffer, Grid, Schedule, Size
from course_lib.topk.triton_helpers import key_type, order_key, worst_bits

FEW_ROWS = 256  # about as many as run at once; with fewer, a launch costs more than it saves
LONGEST_32_BIT_ROW = 2**30  # leaves room for the last tile to hang over the end
KEY_DTYPES = {1: torch.int8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


class View(NamedTuple):
    """What a kernel needs to read `Rows`, as one argument."""

    n: int  # elements in a whole row
    step: int  # the stride along a row
    sizes: tuple[int, ...]  # the layout from row number to offset, fastest mode first;
    strides: tuple[int, ...]  # the last mode needs no size
    chosen: Buffer | None
    GROUP: tl.constexpr
    LARGEST: tl.constexpr
    INDEX: tl.constexpr


@dataclass(frozen=True)
class Rows:
    """The rows of `buffer`, or the part of each that is still in the running.

    That part is k groups of `group` neighbouring elements; `chosen[row]` lists their numbers in
    increasing order. An element's *position* counts within the part and its *index* within the
    whole row. Both rise together, so a tie that goes to the lower position goes to the lower index.
    """

    schedule: Schedule
    buffer: Buffer
    count: int
    n: int
    step: int
    layout: tuple[int, ...]  # from a row's number to its offset, as in `ranges.Sizes`
    largest: bool
    chosen: Buffer | None = None
    group: int = 1

    @property
    def modes(self) -> tuple[tuple[int, ...], tuple[int, ...]]:
        """The layout's sizes, without the last, and its strides."""
        middle = len(self.layout) // 2
        return self.layout[:middle], self.layout[middle:]

    @property
    def side_by_side(self) -> int:
        """How many rows in succession start closer together than a row's own elements lie."""
        sizes, strides = self.modes
        return (*sizes, self.count)[0] if strides[0] < self.step else 1

    @property
    def length(self) -> int:
        """The number of positions in a row."""
        if self.chosen is None:
            return self.n
        k = self.chosen.shape[1]
        return k if self.group == 1 else k * self.group  # unmultiplied, it stays an exact `Size`

    @property
    def key_dtype(self) -> torch.dtype:
        return KEY_DTYPES[self.buffer.dtype.itemsize]

    @property
    def index_dtype(self) -> torch.dtype:
        return torch.int32 if self.n <= LONGEST_32_BIT_ROW else torch.int64

    def only(self, chosen: Buffer, group: int = 1) -> Rows:
        return replace(self, chosen=chosen, group=group)

    def moved_to(self, scratch: Buffer, largest: bool) -> Rows:
        """As many new rows: those of a scratch buffer."""
        n = scratch.shape[1]
        return Rows(self.schedule, scratch, self.count, n, 1, (n,), largest)

    def scratch(self, width: int, dtype: torch.dtype, zeroed: bool = False) -> Buffer:
        """Room for `width` numbers a row."""
        return self.schedule.new((self.count, width), dtype, zeroed)

    def launch(self, kernel: Any, grid: Grid, *arguments: Any, warps: int) -> None:
        """Schedule a kernel whose first two parameters, `data` and `view`, are these rows."""
        index = tl.int32 if self.index_dtype == torch.int32 else tl.int64
        constants = map(tl.constexpr, (self.group, self.largest, index))
        view = View(self.n, self.step, *self.modes, self.chosen, *constants)
        self.schedule.launch(kernel, grid, self.buffer, view, *arguments, warps=warps)

    def launch_in_bands(
        self, kernel: Any, length: int, *arguments: Any, band: int, size: int, warps: int = 4
    ) -> None:
        """The same for one that calls `band_and_tile`, with `size` positions in all to a block.

        Its parameters are `data, view, rows, length`, then `arguments`, then `ROWS, TILE`.
        """
        tile = max(1, size // band)
        grid = Grid(band, length, tile)
        self.launch(kernel, grid, self.count, length, *arguments, band, tile, warps=warps)


def rows_of(input: Tensor, dim: int, largest: bool, k: int | None = None) -> Rows:
    """The whole rows of `input`, with nothing scheduled yet. With a k, for its range of calls."""
    sizes = ranges.sizes_of(input.shape, input.stride(), k or 0, dim)
    tops = ranges.rounded(sizes, ranges.row_counts_for(input.device)) if k else sizes[:3]
    planned = tuple(Size(size, place) for place, size in enumerate((*tops, *sizes[3:])))
    misalignment = address_of(input) % 16 if input.is_cuda else 0
    buffer = Buffer(tuple(input.shape), input.dtype, misalignment=misalignment)
    count, n, _, step, _, *layout = planned
    schedule = Schedule(buffer, dim, sizes, planned)
    return Rows(schedule, buffer, count, n, step, tuple(layout), largest)


@triton.jit
def address(data: tl.tensor, view: View, row: tl.tensor, index: tl.tensor) -> tl.tensor:
    """A pointer to element `index` of `row`. Offsets are 64-bit, as a tensor may pass 2^31."""
    row = row.to(tl.int64)
    for mode in tl.static_range(len(view.sizes)):
        data += row % view.sizes[mode] * view.strides[mode]
        row //= view.sizes[mode]
    return data + row * view.strides[len(view.sizes)] + index.to(tl.int64) * view.step


@triton.jit
def index_at(view: View, k: tl.tensor, row: tl.tensor, position: tl.tensor) -> tl.tensor:
    """The index of the element at `position`; n or more if there is none."""
    if view.chosen is None:
        index = position
    else:
        slot = position // view.GROUP
        past_the_end = (view.n + view.GROUP - 1) // view.GROUP
        group = tl.load(view.chosen + row.to(tl.int64) * k + slot, slot < k, past_the_end)
        index = group.to(view.INDEX) * view.GROUP + position % view.GROUP
    return index


@triton.jit
def load_padded(data: tl.tensor, view: View, row: tl.tensor, index: tl.tensor) -> tl.tensor:
    """The elements of `row` at `index`, padded with the worst value that there is.

    A real element may have that value too. It still beats the padding, which comes after it.
    The load itself pads: choosing afterwards can make each load wait for the one before.
    """
    VALUE: tl.constexpr = data.dtype.element_ty
    worst = tl.full((), worst_bits(VALUE, view.LARGEST), key_type(VALUE))
    # Given a negative constant of 8 or 16 bits, a wide load pads mostly with -1 (Triton 3.6 to 3.8
    # sign-extend it to fill a word). Adding a zero that it cannot see through avoids that.
    worst += (tl.program_id(0) < 0).to(worst.dtype)
    return tl.load(address(data, view, row, index), index < view.n, worst.to(VALUE, bitcast=True))


@triton.jit
def load_keys(data: tl.tensor, view: View, row: tl.tensor, index: tl.tensor) -> tl.tensor:
    return order_key(load_padded(data, view, row, index), view.LARGEST)


@triton.jit
def row_and_part(view: View, rows: tl.tensor) -> tuple[tl.tensor, tl.tensor]:
    """Which part of which row this program has, in a grid of rows x parts.

    Neighbouring programs take neighbouring rows, which share sectors if `dim` is not the last.
    The grid is flat because only its first axis may pass 65,535.
    """
    program = tl.program_id(0)
    return (program % rows).to(tl.int64), (program // rows).to(view.INDEX)


@triton.jit
def row_and_tile(
    view: View, length: tl.tensor, TILE: tl.constexpr
) -> tuple[tl.tensor, tl.tensor]:  # fmt: skip
    """This program's row and first position. A row's tiles run together, and share the cache."""
    tiles = tl.cdiv(length, TILE)
    program = tl.program_id(0)
    return (program // tiles).to(tl.int64), (program % tiles).to(view.INDEX) * TILE


def band_for(side_by_side: int) -> int:
    """How many rows a block takes at once, to use the whole of the sectors that they share."""
    return 1 if side_by_side < 2 else 4 if side_by_side < 8 else 16


@triton.jit
def band_and_tile(
    view: View, rows: tl.tensor, length: tl.tensor, ROWS: tl.constexpr, TILE: tl.constexpr
) -> tuple[tl.tensor, tl.tensor, tl.tensor]:  # fmt: skip
    """This program's ROWS rows and TILE positions, and which pairs of them exist.

    Spare lanes get the last row, so that they may read.
    """
    if ROWS == 1:
        band, first = row_and_tile(view, length, TILE)
    else:
        band, part = row_and_part(view, tl.cdiv(rows, ROWS))
        first = part * TILE
    row = band * ROWS + tl.arange(0, ROWS)[:, None]
    position = first + tl.arange(0, TILE)[None, :]
    return tl.minimum(row, rows - 1), position, (row < rows) & (position < length)
