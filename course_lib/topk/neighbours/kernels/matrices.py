"""From the addresses that a launcher is given to tensors, and to TMA's view of them."""

from typing import Any, NamedTuple

import cutlass
import cutlass.cute as cute
from cutlass import Int32, Int64
from cutlass.cute.nvgpu import cpasync, warpgroup

from course_lib.topk.neighbours.variant import STAGED_ROWS, TILE_K, Variant

ELEMENTS = {"bfloat16": cutlass.BFloat16, "float16": cutlass.Float16}
VECTOR = 8  # elements in 16 bytes


class Source(NamedTuple):
    """A matrix as TMA sees it: a descriptor, and a tensor of coordinates to cut into tiles."""

    atom: cute.CopyAtom
    coordinates: cute.Tensor


def row_major(rows: Int32, columns: Int32) -> cute.Layout:
    """A contiguous matrix, which may have more than 2^31 elements."""
    return cute.make_layout((rows, columns), stride=(Int64(columns), 1))


def matrix(address: Int64, layout: cute.Layout, dtype: Any, alignment: int = 8) -> cute.Tensor:
    """The global memory at an address that is a multiple of `alignment` bytes."""
    pointer = cute.make_ptr(dtype, address, cutlass.AddressSpace.gmem, assumed_align=alignment)
    return cute.make_tensor(pointer, layout)


def rows_of(address: Int64, rows: Int32, width: Int32, stride: Int64, variant: Variant) -> Any:
    """The queries or the corpus. Each row starts at a multiple of 16 bytes."""
    layout = cute.make_layout((rows, width), stride=(cute.assume(stride, divby=VECTOR), 1))
    return matrix(address, layout, ELEMENTS[variant.dtype], 16)


def staged_layout(rows: int, variant: Variant) -> cute.ComposedLayout:
    """(row, column, stage), with the 128-byte swizzle that TMA writes and `wgmma` reads."""
    kind = warpgroup.SmemLayoutAtomKind.K_SW128
    atom = warpgroup.make_smem_layout_atom(kind, ELEMENTS[variant.dtype])
    return cute.tile_to_shape(atom, (rows, TILE_K, STAGED_ROWS // rows), order=(0, 1, 2))


def source_of(mX: cute.Tensor, rows: int, variant: Variant) -> Source:
    """Describe `mX` to TMA, in boxes of one stage. Whatever lies outside it arrives as zeros."""
    stage = cute.slice_(staged_layout(rows, variant), (None, None, 0))
    copy = cpasync.CopyBulkTensorTileG2SOp()
    return Source(*cpasync.make_tiled_tma_atom(copy, mX, stage, (rows, TILE_K)))
