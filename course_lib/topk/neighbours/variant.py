"""What is fixed when `knn`'s kernels are compiled. No size of the input is."""

from typing import NamedTuple

from course_lib.topk.formats import FP32, Order

WARP = 32  # threads
WARPGROUP = 128  # threads: the four warps that issue one `wgmma` together

MMA_M = 64  # queries for each warpgroup: the only height that `wgmma` has
MOST_TILE_M = 4 * MMA_M
TILE_N = 128  # corpus rows in a tile. Its 64 accumulators a thread leave room for 4 warpgroups
TILE_K = 64  # numbers from each row in a stage: 128 bytes, the width of the widest swizzle
QUAD = 4  # neighbouring lanes that share a query's scores, as `wgmma` lays out its result
STAGED_ROWS = 1600  # query and corpus rows in all stages together: 200 of an SM's 227 KiB
HARMLESS_TIES = 3  # if fewer maxima tie with the bound, a list has room for what they stand for

SMALLEST_NORM = 1e-12  # for "cosine", as in `torch.nn.functional.normalize`


class Variant(NamedTuple):
    """One compiled form of the product."""

    dtype: str  # "bfloat16" or "float16"
    metric: str
    warpgroups: int  # that multiply: 1 to 4
    dependent: bool  # whether a launch may be set up while the kernel before it finishes

    @property
    def tile_m(self) -> int:
        """Queries for each CTA."""
        return MMA_M * self.warpgroups

    @property
    def stages(self) -> int:
        """Buffers in the ring through which the operands pass."""
        return STAGED_ROWS // (self.tile_m + TILE_N)

    @property
    def norm_warps(self) -> int:
        """Warps that square the corpus. A consumer needs 96 registers: so 20 warps at the most."""
        return 0 if self.metric == "dot" else 4 if self.warpgroups < 4 else 2

    @property
    def order(self) -> Order:
        """Which scores win."""
        return Order(FP32, largest=self.metric != "l2")
