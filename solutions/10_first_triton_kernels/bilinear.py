"""Sample an image between its pixels (solution)

Subtracting 0.5 turns a distance from the image's edge into a distance from the
first pixel's centre. The kernel then loads from addresses that it computed from
data: a gather. A tile of pointers need not be in any order.
"""

import torch
import triton
import triton.language as tl

from course_lib.examples.mipmap import between, blend, require_samples


@triton.jit
def bilinear(
    data: tl.tensor, sizes: tl.tuple, strides: tl.tuple, u: tl.tensor, v: tl.tensor
) -> tl.tensor:
    """The image at the points (u, v), each a blend of its four nearest pixels.

    `sizes` is (height, width), and pixel [i, j] is at `data + i * strides[0] + j * strides[1]`.
    """
    top, bottom, down = between(v * sizes[0] - 0.5, sizes[0])
    left, right, across = between(u * sizes[1] - 0.5, sizes[1])
    upper, lower = data + top * strides[0], data + bottom * strides[0]
    left, right = left * strides[1], right * strides[1]
    above = blend(tl.load(upper + left), tl.load(upper + right), across)
    below = blend(tl.load(lower + left), tl.load(lower + right), across)
    return blend(above, below, down)


@triton.jit
def image_kernel(
    image: tl.tensor,
    sizes: tl.tuple,
    strides: tl.tuple,
    points: tl.tensor,
    out: tl.tensor,
    n: int,
    BLOCK: tl.constexpr,
) -> None:
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    u = tl.load(points + 2 * i, mask=i < n, other=0.0)
    v = tl.load(points + 2 * i + 1, mask=i < n, other=0.0)
    tl.store(out + i, bilinear(image, sizes, strides, u, v), mask=i < n)


def sample_image(image: torch.Tensor, points: torch.Tensor) -> torch.Tensor:
    """One float32 image at `points`, which has a row (u, v) for each."""
    require_samples([image], points, 2)
    out = torch.empty(len(points), device=points.device)
    image_kernel[(triton.cdiv(len(points), 512),)](
        image, tuple(image.shape), image.stride(), points.contiguous(), out, len(points), BLOCK=512
    )
    return out
