"""Sample a mipmap through a descriptor list (write it)

Fill in `mipmap_kernel`. Each point has a u, a v and a level, which may be a
fraction: level 1.25 is three parts of level 1 and one part of level 2. A level
outside the list counts as the nearest one in it.

`pick(levels, entry)` returns `data, sizes, strides`, as `bilinear` wants them.
`entry` may be a tile, with a different level for each point. The check compares
with `torch.nn.functional.grid_sample`.

Save, then run check("sample_mipmap") in the lesson.
Stuck? Run hint("sample_mipmap").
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
    raise NotImplementedError


def sample_mipmap(levels: Sequence[torch.Tensor], points: torch.Tensor) -> torch.Tensor:
    """Float32 images at `points`, which has a row (u, v, level) for each. Levels are blended."""
    require_samples(levels, points, 3)
    out = torch.empty(len(points), device=points.device)
    infos = TensorInfoList(levels).for_triton()
    mipmap_kernel[(triton.cdiv(len(points), 512),)](
        infos, len(levels), points.contiguous(), out, len(points), BLOCK=512
    )
    return out
