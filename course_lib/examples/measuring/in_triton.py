"""Kernels to measure: one with as much arithmetic as we like, and a norm with sizes to tune."""

import torch
import triton
import triton.language as tl

from course_lib.interop import ConstTensorWrapper


@triton.jit
def busy_kernel(x: tl.const, y: tl.tensor, STEPS: tl.constexpr, BLOCK: tl.constexpr) -> None:
    i = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    value = tl.load(x + i)
    for _ in tl.range(STEPS, loop_unroll_factor=min(STEPS, 16)):
        value = value * value - 0.75  # one instruction, and two flops
    tl.store(y + i, value)


def busy(x: torch.Tensor, steps: int) -> torch.Tensor:
    """Move 8 bytes, and do `2 * steps` flops, for each element. 1,024 must divide their number."""
    y = torch.empty_like(x)
    busy_kernel[(x.numel() // 1024,)](ConstTensorWrapper(x), y, steps, 1024)
    return y


@triton.jit
def _norm_kernel(
    x: tl.const,
    y: tl.tensor,
    channels: int,
    pixels: int,
    CHANNELS: tl.constexpr,
    BLOCK: tl.constexpr,
) -> None:
    c = tl.arange(0, CHANNELS)[:, None]
    pixel = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)[None, :]
    inside = (c < channels) & (pixel < pixels)
    tile = tl.load(x + c * pixels + pixel, mask=inside, other=0)
    scale = tl.rsqrt(tl.sum(tile * tile, axis=0, keep_dims=True) / channels)
    tl.store(y + c * pixels + pixel, tile * scale, mask=inside)


def triton_norm(x: torch.Tensor, block: int = 32, num_warps: int = 8) -> torch.Tensor:
    """`x`, which is contiguous, with each column divided by its root mean square."""
    (channels, pixels), y = x.shape, torch.empty_like(x)
    sizes = channels, pixels, triton.next_power_of_2(channels), block
    _norm_kernel[(triton.cdiv(pixels, block),)](
        ConstTensorWrapper(x), y, *sizes, num_warps=num_warps
    )
    return y
