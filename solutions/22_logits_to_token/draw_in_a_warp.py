"""The rest of the sampler, in one warp (solution)

The running totals rise, so the lanes that are below any target are the first few,
and their count is the number of the lane that crosses it. One scan serves both
top-p and the draw. Nothing is normalised: the targets are scaled instead.
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Float32, Int32, Int64

WARP = 32


@cute.jit
def _running_total(weight: Float32) -> Float32:
    for step in cutlass.range_constexpr(5):
        below = cute.arch.shuffle_sync_up(weight, 1 << step)
        if cute.arch.lane_idx() >= 1 << step:
            weight += below
    return weight


def _lanes_that(vote: cutlass.Boolean) -> Int32:
    return Int32(cute.arch.popc(cute.arch.vote_ballot_sync(vote)))


@cute.kernel
def draw_kernel(
    mValues: cute.Tensor,
    mIndices: cute.Tensor,
    mTemperatures: cute.Tensor,
    mTopPs: cute.Tensor,
    mUniforms: cute.Tensor,
    mTokens: cute.Tensor,
) -> None:
    """Block r is one warp, and writes `mTokens[r]`. Row r of `mValues` is 32 logits, best first."""
    lane = cute.arch.lane_idx()
    row, _, _ = cute.arch.block_idx()
    logit = mValues[row, lane]
    best = cute.arch.shuffle_sync(logit, 0)
    running = _running_total(cute.math.exp((logit - best) / mTemperatures[row]))
    total = cute.arch.shuffle_sync(running, WARP - 1)
    last_kept = _lanes_that(running < mTopPs[row] * total)
    kept = cute.arch.shuffle_sync(running, last_kept)
    if lane == _lanes_that(running <= mUniforms[row] * kept):
        mTokens[row] = mIndices[row, lane]


@cute.jit
def draw_tokens(
    mValues: cute.Tensor,
    mIndices: cute.Tensor,
    mTemperatures: cute.Tensor,
    mTopPs: cute.Tensor,
    mUniforms: cute.Tensor,
    mTokens: cute.Tensor,
    stream: CUstream,
) -> None:
    """The rest of a sampler, after a top-32."""
    draw_kernel(mValues, mIndices, mTemperatures, mTopPs, mUniforms, mTokens).launch(
        grid=(mValues.shape[0], 1, 1), block=(WARP, 1, 1), stream=stream
    )
