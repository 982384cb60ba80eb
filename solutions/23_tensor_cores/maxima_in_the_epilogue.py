"""Keep only the best (solution)

A row of the tile lies in one quad, 16 columns to a lane, so two shuffles finish
it. The bias is seen as a matrix whose rows are 0 apart, and cut up exactly as C
is. The tile's 4,096 scores never leave the registers, and 64 numbers are stored.
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import BFloat16, Float32, Int32
from cutlass.cute.nvgpu import warp

TILE = 64


@cute.jit
def store_maxima(
    thr_mma: cute.ThrMma, tCrC: cute.Tensor, gBias: cute.Tensor, valid: Int32, gMaxima: cute.Tensor
) -> None:
    """Set gMaxima[row] to the largest C[row, column] + gBias[column], over columns below `valid`.

    C is a TILE x TILE tile. tCrC is this thread's part, of shape ((2, 2), 1, 8).
    """
    tCcC = thr_mma.partition_C(cute.make_identity_tensor((TILE, TILE)))
    in_every_row = cute.make_tensor(gBias.iterator, cute.make_layout((TILE, TILE), stride=(0, 1)))
    tCgBias = thr_mma.partition_C(in_every_row)
    for i in cutlass.range_constexpr(2):
        best = Float32(-Float32.inf)
        for atom in cutlass.range_constexpr(8):
            for j in cutlass.range_constexpr(2):
                at = (j, i), 0, atom
                if tCcC[at][1] < valid:
                    best = cute.arch.fmax(best, tCrC[at] + tCgBias[at])
        best = cute.arch.fmax(best, cute.arch.shuffle_sync_bfly(best, 1))
        best = cute.arch.fmax(best, cute.arch.shuffle_sync_bfly(best, 2))
        row, column = tCcC[(0, i), 0, 0]
        if column == 0:
            gMaxima[row] = best


@cute.kernel
def best_scores_kernel(
    mA: cute.Tensor, mB: cute.Tensor, mBias: cute.Tensor, mMaxima: cute.Tensor, valid: Int32
) -> None:
    """Four warps, one above another, so that no row of the tile is split between warps."""
    m, n, _ = cute.arch.block_idx()
    tiled_mma = cute.make_tiled_mma(warp.MmaF16BF16Op(BFloat16, Float32, (16, 8, 16)), (4, 1, 1))
    thr_mma = tiled_mma.get_slice(cute.arch.thread_idx()[0])
    tCgA = thr_mma.partition_A(cute.local_tile(mA, (TILE, mA.shape[1]), (m, 0)))
    tCgB = thr_mma.partition_B(cute.local_tile(mB, (TILE, mB.shape[1]), (n, 0)))
    tCrA, tCrB = tiled_mma.make_fragment_A(tCgA), tiled_mma.make_fragment_B(tCgB)
    cute.autovec_copy(tCgA, tCrA)
    cute.autovec_copy(tCgB, tCrB)
    tCrC = tiled_mma.make_fragment_C(tiled_mma.partition_shape_C((TILE, TILE)))
    tCrC.fill(0.0)
    cute.gemm(tiled_mma, tCrC, tCrA, tCrB, tCrC)

    gBias = cute.local_tile(mBias, (TILE,), (n,))
    gMaxima = cute.local_tile(mMaxima[None, n], (TILE,), (m,))
    store_maxima(thr_mma, tCrC, gBias, valid - n * TILE, gMaxima)


@cute.jit
def best_scores(
    mA: cute.Tensor,
    mB: cute.Tensor,
    mBias: cute.Tensor,
    mMaxima: cute.Tensor,
    valid: Int32,
    stream: CUstream,
) -> None:
    """mMaxima[i, n] is the best score of A's row i among tile n of B's rows. K is short.

    A and B are padded to whole tiles. Only the first `valid` rows of B count.
    """
    best_scores_kernel(mA, mB, mBias, mMaxima, valid).launch(
        grid=(mA.shape[0] // TILE, mB.shape[0] // TILE, 1), block=(128, 1, 1), stream=stream
    )
