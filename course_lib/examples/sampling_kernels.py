"""Lesson 22's kernels: a draw by one warp, a mass that no order can change, and a window's best."""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Float32, Int32, Int64

WARP = 32
UNIT = 2**38  # the weight of a row's best token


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


@cute.kernel
def _mass_kernel(
    mX: cute.Tensor, mBest: cute.Tensor, mMass: cute.Tensor, size: cutlass.Constexpr
) -> None:
    lane = cute.arch.lane_idx()
    row, tile, _ = cute.arch.block_idx()
    gX = cute.local_tile(mX[row, None], (size,), (tile,))
    cX = cute.local_tile(cute.make_identity_tensor(mX.shape[1]), (size,), (tile,))
    lanes = cute.make_layout(WARP)
    tXgX, tXcX = cute.local_partition(gX, lanes, lane), cute.local_partition(cX, lanes, lane)
    best, mass = mBest[row], Int64(0)
    for i in cutlass.range_constexpr(size // WARP):
        if tXcX[i] < mX.shape[1]:
            mass += Int64(cute.math.exp2(tXgX[i] - best, fastmath=True) * float(UNIT))
    for step in cutlass.range_constexpr(5):
        mass += cute.arch.shuffle_sync_bfly(mass, 1 << step)
    if lane == 0:
        cute.arch.atomic_add((mMass.iterator + row).llvm_ptr, mass)


@cute.jit
def row_masses(mX: cute.Tensor, mBest: cute.Tensor, mMass: cute.Tensor, stream: CUstream) -> None:
    """Add `Int64(2 ** (mX[r, j] - mBest[r]) * UNIT)`, for every j, to `mMass[r]`."""
    rows, n = mX.shape
    size = 16 * WARP
    _mass_kernel(mX, mBest, mMass, size).launch(
        grid=(rows, cute.ceil_div(n, size), 1), block=(WARP, 1, 1), stream=stream
    )


@cute.kernel
def _window_kernel(
    mX: cute.Tensor, mStarts: cute.Tensor, mLengths: cute.Tensor, mPlaces: cute.Tensor
) -> None:
    lane = cute.arch.lane_idx()
    row, _, _ = cute.arch.block_idx()
    start = mStarts[row]
    length = cutlass.min(mLengths[row], mX.shape[1] - start)
    gWindow = cute.make_tensor(mX[row, None].iterator + start, cute.make_layout(length))
    best, place = Float32(-Float32.inf), Int32(-1)
    for i in cutlass.range(lane, length, WARP, unroll=8):
        score = gWindow[i]
        if (score > best) | (place < 0):
            best, place = score, i
    for step in cutlass.range_constexpr(5):
        its_best = cute.arch.shuffle_sync_bfly(best, 1 << step)
        its_place = cute.arch.shuffle_sync_bfly(place, 1 << step)
        wins = (its_best > best) | ((its_best == best) & (its_place < place))
        if (its_place >= 0) & (wins | (place < 0)):
            best, place = its_best, its_place
    if lane == 0:
        mPlaces[row] = place


@cute.jit
def best_in_windows(
    mX: cute.Tensor,
    mStarts: cute.Tensor,
    mLengths: cute.Tensor,
    mPlaces: cute.Tensor,
    stream: CUstream,
) -> None:
    """Where in row r's window its greatest score first stands, or -1 if the window is empty."""
    _window_kernel(mX, mStarts, mLengths, mPlaces).launch(
        grid=(mX.shape[0], 1, 1), block=(WARP, 1, 1), stream=stream
    )
