"""What is fixed when `knn`'s kernels are compiled. No size of the input is."""

from typing import NamedTuple

from course_lib.topk.cute_backend.variants import Select
from course_lib.topk.formats import FP32, Order

WARP = 32  # threads
WARPGROUP = 128  # threads: the four warps that issue one `wgmma` together

MMA_M = 64  # queries for each warpgroup: the only height that `wgmma` has
WARP_QUERIES = MMA_M // 4  # as `wgmma` lays out its result
MOST_TILE_M = 4 * MMA_M
TILE_N = 128  # corpus rows in a tile. Its 64 accumulators a thread leave room for 4 warpgroups
TILE_K = 64  # numbers from each row in a stage: 128 bytes, the width of the widest swizzle
QUAD = 4  # neighbouring lanes that share a query's scores, as `wgmma` lays out its result
STAGED_ROWS = 1536  # query and corpus rows in all stages together: 192 of an SM's 227 KiB
FEWEST_STAGES = 3  # a consumer holds two at a time, and the next must be on its way

TEAM_SIZES = (WARP, 128, 512)  # threads that finish one list
MOST_SLOTS = 13_600  # in a list: at 16 bytes each, its sort must fit in shared memory

LEADING, SAMPLED, REVIEWED, ALONE = range(4)  # the filter's launches: see `kernels/filter.py`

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
    def norm_warps(self) -> int:
        """Warps that square the corpus. A consumer needs 96 registers: so 20 warps at the most."""
        return 0 if self.metric == "dot" else 4 if self.warpgroups < 4 else 2

    @property
    def order(self) -> Order:
        """Which scores win."""
        return Order(FP32, largest=self.metric != "l2")

    @property
    def team(self) -> Select:
        """The finish, as a form of `topk`'s select kernel. It loads no tile, so has the least."""
        return Select(self.order, TEAM_SIZES[0], vectors=1, dependent=self.dependent)
