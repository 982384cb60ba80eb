"""A layout that suits both sides (solution)

Vector v of row r moves to place v ^ r. A row still has all eight places, so
writing is as good as before, and now a column has all eight too. Padding each row
by a vector also works, for an eighth more memory. Lesson 24's hardware knows only
the swizzle.
"""

import cutlass.cute as cute
from cuda.bindings.driver import CUstream

from course_lib.examples.gemm.staged import staged_gemm
from course_lib.examples.gemm.tiles import TILE_K


def swizzled_stages(rows: int, stages: int) -> cute.ComposedLayout:
    """The layout (rows, TILE_K, stages) of an operand in shared memory. 8 divides `rows`."""
    eight_rows = cute.make_layout((8, TILE_K), stride=(TILE_K, 1))
    atom = cute.make_composed_layout(cute.make_swizzle(3, 3, 3), 0, eight_rows)
    return cute.tile_to_shape(atom, (rows, TILE_K, stages), order=(0, 1, 2))


@cute.jit
def swizzled_gemm(mA: cute.Tensor, mB: cute.Tensor, mC: cute.Tensor, stream: CUstream) -> None:
    """`staged_gemm`, with no bank conflicts."""
    staged_gemm(mA, mB, mC, swizzled_stages, stream)
