"""Fragments: how a warp holds a matrix in its registers.

There is one rule. A register of the whole warp holds a *tile* of 8 rows. Lanes 4r to 4r + 3 hold
row r, from left to right, so a row is 4 words: 8 numbers of 16 bits, or 16 of 8. A bigger matrix
takes several registers, one for each tile, going down first and then across.

Registers are arrays [register, thread], of whole warps.
"""

import numpy as np

from .formats import Array


def to_fragments(rows: Array, transposed: bool) -> Array:
    """`ldmatrix`: from 16-bit numbers [warp, matrix, 8, 8] to a register for each matrix."""
    tiles = np.ascontiguousarray(rows.swapaxes(2, 3) if transposed else rows).view(np.uint32)
    return tiles.swapaxes(0, 1).reshape(rows.shape[1], -1)


def from_fragments(registers: Array, transposed: bool) -> Array:
    """`stmatrix`: the inverse of `to_fragments`."""
    tiles = np.ascontiguousarray(registers).view(np.uint16).reshape(len(registers), -1, 8, 8)
    return tiles.transpose(1, 0, 3, 2) if transposed else tiles.swapaxes(0, 1)


def gather(registers: Array, rows: int, dtype: np.dtype) -> Array:
    """The matrix [warp, row, column] of each warp's fragment, as bits of this dtype."""
    warps = registers.shape[1] // 32
    tiles = np.ascontiguousarray(registers).view(dtype)
    tiles = tiles.reshape(-1, rows // 8, warps, 8, 4 * registers.itemsize // dtype.itemsize)
    return tiles.transpose(2, 1, 3, 0, 4).reshape(warps, rows, -1)


def as_accumulator(matrices: Array, per_register: int) -> Array:
    """Matrices [warp, row, column], in the order [register, thread and half] of an accumulator.

    Its tiles are 8 by 8 whatever the type. So each lane has two neighbours of a row, which take
    two registers unless they are 16 bits each.
    """
    warps, rows, _ = matrices.shape
    tiles = matrices.reshape(warps, rows // 8, 8, -1, 4, 2 // per_register, per_register)
    return tiles.transpose(3, 1, 5, 0, 2, 4, 6).reshape(-1, warps * 32 * per_register)
