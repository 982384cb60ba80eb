"""A layout that suits both sides (meet the budget)

`cp.async` writes a stage along its rows, and `ldmatrix` reads it down its
columns. Lay it out so that neither waits at a bank. Each vector of 8 elements
must stay in one piece, on a multiple of 16 bytes.

Budget: no bank conflicts.

Save, then run check("swizzle_for_ldmatrix") in the lesson.
Stuck? Run hint("swizzle_for_ldmatrix").
"""

import cutlass.cute as cute
from cuda.bindings.driver import CUstream

from course_lib.examples.gemm.staged import staged_gemm
from course_lib.examples.gemm.tiles import TILE_K


def swizzled_stages(rows: int, stages: int) -> cute.ComposedLayout:
    """The layout (rows, TILE_K, stages) of an operand in shared memory. 8 divides `rows`."""
    eight_rows = cute.make_layout((8, TILE_K), stride=(TILE_K, 1))
    atom = eight_rows
    return cute.tile_to_shape(atom, (rows, TILE_K, stages), order=(0, 1, 2))


@cute.jit
def swizzled_gemm(mA: cute.Tensor, mB: cute.Tensor, mC: cute.Tensor, stream: CUstream) -> None:
    """`staged_gemm`, with no bank conflicts."""
    staged_gemm(mA, mB, mC, swizzled_stages, stream)
