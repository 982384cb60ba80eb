"""Sample a mipmap through a descriptor list (solution)

Each level has its own address, sizes and strides, and the descriptor list brings
all of them in one launch. Since u and v are fractions of the image, the same pair
names the same spot in every level. Points past the end sample (0, 0) of level 0,
which is harmless, and the store's mask drops them.
"""

from collections.abc import Sequence

import torch
import triton
import triton.language as tl

from course_lib.examples.mipmap import between, bilinear, blend, require_samples
from course_lib.interop import TensorInfoList
from course_lib.interop.triton_lists import PackedInfos, pick


@triton.jit
def mipmap_kernel(
    levels: PackedInfos,
    level_count: int,
    points: tl.tensor,
    out: tl.tensor,
    n: int,
    BLOCK: tl.constexpr,
) -> None:
    """Sample this program's BLOCK points. Point i is (u, v, level), at `points + 3 * i`."""
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    u = tl.load(points + 3 * i, mask=i < n, other=0.0)
    v = tl.load(points + 3 * i + 1, mask=i < n, other=0.0)
    level = tl.load(points + 3 * i + 2, mask=i < n, other=0.0)
    finer, coarser, weight = between(level, level_count)
    data, sizes, strides = pick(levels, finer)
    sharp = bilinear(data, sizes, strides, u, v)
    data, sizes, strides = pick(levels, coarser)
    soft = bilinear(data, sizes, strides, u, v)
    tl.store(out + i, blend(sharp, soft, weight), mask=i < n)


def sample_mipmap(levels: Sequence[torch.Tensor], points: torch.Tensor) -> torch.Tensor:
    """Float32 images at `points`, which has a row (u, v, level) for each. Levels are blended."""
    require_samples(levels, points, 3)
    out = torch.empty(len(points), device=points.device)
    infos = TensorInfoList(levels).for_triton()
    mipmap_kernel[(triton.cdiv(len(points), 512),)](
        infos, len(levels), points.contiguous(), out, len(points), BLOCK=512
    )
    return out
