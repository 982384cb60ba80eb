"""A histogram of a tile's bytes, counted by atomics in shared memory on any version of Triton.

That is what `tl.histogram` does from 3.8. In 3.6 it has each warp vote on every bit, which takes
four times as long as reading the tile did. So there the same atomics are written out in PTX.
"""

import triton
import triton.language as tl

VOTES = triton.__version__.startswith(("3.6.", "3.7."))


@triton.constexpr_function
def needs_ptx() -> bool:
    return VOTES and not triton.knobs.runtime.interpret and tl.target_info.is_cuda()


@triton.jit
def ptx(CODE: tl.constexpr, address: tl.tensor) -> tl.tensor:
    """Run CODE for each element of `address`, which it knows as $1. Returns what it puts in $0."""
    return tl.inline_asm_elementwise(CODE, "=r,r", [address], tl.int32, is_pure=False, pack=1)


@triton.jit
def count_by_atomics(digits: tl.tensor, mask: tl.tensor) -> tl.tensor:
    """There must be a digit for each thread: the copies of a smaller tile would all be counted."""
    start = ptx("{ .shared .align 4 .u32 bins[257]; mov.u32 $0, bins; }", tl.program_id(0))
    bins = start + 4 * tl.arange(0, 256)
    ptx("st.shared.u32 [$1], 0;", bins)
    ptx("st.shared.u32 [$1], 0;", start + 4 * 256)  # where the masked digits go
    tl.debug_barrier()
    ptx("red.shared.add.u32 [$1], 1;", start + 4 * tl.where(mask, digits, 256))
    tl.debug_barrier()
    histogram = ptx("ld.shared.u32 $0, [$1];", bins)
    tl.debug_barrier()
    return histogram


@triton.jit
def count_bytes(digits: tl.tensor, mask: tl.tensor) -> tl.tensor:
    """`tl.histogram(digits, 256, mask)`."""
    if needs_ptx() and digits.numel >= tl.extra.cuda.num_threads():
        histogram = count_by_atomics(digits, mask)
    else:
        histogram = tl.histogram(digits, 256, mask=mask)
    return histogram
