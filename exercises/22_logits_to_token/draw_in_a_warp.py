"""The rest of the sampler, in one warp (meet the budget)

Write `draw_kernel`. Each block is one warp, and has a row of 32 logits, best
first, with their tokens in `mIndices`. Apply the row's temperature, which is
positive, and its top-p. Then draw with its uniform, and write the token.

Logits may be near -100 or 100, and the last ones may be -inf.

Budget: no barrier.

Save, then run check("draw_in_a_warp") in the lesson.
Stuck? Run hint("draw_in_a_warp").
"""

import cutlass
import cutlass.cute as cute
from cuda.bindings.driver import CUstream
from cutlass import Float32, Int32, Int64

WARP = 32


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
    raise NotImplementedError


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
