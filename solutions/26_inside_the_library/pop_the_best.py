"""Short rows, with no barrier (solution)

A warp's maximum is one instruction, and needs neither shared memory nor a barrier.
The column rides in the key, so the winner identifies its own holder. The library
also sorts each lane's keys first, so that a round looks at only the head of a list.
"""

from functools import reduce

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Int16, Int32, Int64

from course_lib.topk.cute_helpers import key_of, warp_max
from course_lib.topk.formats import BF16, Order

_WARPS = 4  # in a block of `pop_the_best`


_NOTHING = -(2**31)


@cute.kernel
def _pop_kernel(mX: cute.Tensor, mIndices: cute.Tensor) -> None:
    lane, warp, _ = cute.arch.thread_idx()
    row, (rows, n), k = cute.arch.block_idx()[0] * _WARPS + warp, mX.shape, mIndices.shape[1]
    if row < rows:
        held = cute.ceil_div(n, 32)
        rPacked = cute.make_rmem_tensor(held, Int32)
        rPacked.fill(_NOTHING)
        for i in cutlass.range_constexpr(held):
            column = lane + 32 * i
            if column < n:
                key = key_of(Int32(mX[row, column]), Order(BF16, largest=True))
                rPacked[i] = (key << 16) | (0xFFFF - column)

        mine = Int32(_NOTHING)
        for place in range(k):
            best = warp_max(reduce(cutlass.max, [rPacked[i] for i in range(held)]))
            for i in cutlass.range_constexpr(held):
                if rPacked[i] == best:
                    rPacked[i] = _NOTHING
            if lane == place:
                mine = best
        if lane < k:
            mIndices[row, lane] = Int64(0xFFFF - (mine & 0xFFFF))


@cute.jit
def pop_the_best(mX: cute.Tensor, mIndices: cute.Tensor, stream: CUstream) -> None:
    """Fill `mIndices` with the columns of each bfloat16 row's k best scores, best first.

    A row has at most 256 scores, and k is at most 32.
    """
    _pop_kernel(cute.recast_tensor(mX, Int16), mIndices).launch(
        grid=(cute.ceil_div(mX.shape[0], _WARPS), 1, 1), block=(32, _WARPS, 1), stream=stream
    )
