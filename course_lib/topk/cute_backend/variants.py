"""What is fixed when a kernel is compiled. The row count, the row length and k never are."""

from typing import NamedTuple

from course_lib.topk.formats import VECTOR_BYTES, Order

from . import tuning

WARP = 32
WORDS = 4  # 32-bit words in a vector
LINE_BYTES = 128  # in a cache line


class Varlen(NamedTuple):
    """Makes a kernel read only a window of each row. See `kernels/varlen.py`."""

    length_size: int  # bytes in each of the windows' starts and lengths: 4 or 8
    index_size: int  # and in each index of the answer
    has_starts: bool = True  # if not, every window starts at column 0


class Select(NamedTuple):
    """The bound, filter and finish kernel. A *team* of `blocks` blocks shares a row."""

    order: Order
    threads: int  # in each of those blocks: a power of two, from 32 to 1024
    blocks: int = 1  # 1, 2, 4 or 8. More than 1 makes the team a cluster
    vectors: int = tuning.TILE_VECTORS  # that a thread holds at a time
    second_look: bool = False  # can read just the groups that an earlier launch chose
    sliced: bool = False  # takes its k winners a slice at a time
    dependent: bool = False  # is launched while the previous kernel is still finishing
    varlen: Varlen | None = None

    @property
    def team_threads(self) -> int:
        return self.threads * self.blocks

    @property
    def warps(self) -> int:
        return self.threads // WARP

    @property
    def teams(self) -> int:
        """Teams in a block. Blocks of one warp would end faster than the card can start them."""
        return 4 if self.team_threads == WARP else 1

    @property
    def groups(self) -> int:
        """How many maxima a block chooses its bound from."""
        return WORDS * self.threads

    @property
    def alignment(self) -> int:
        """Loads are quickest from the start of a line, but each score before it needs a thread.

        And a second look must cut the row into vectors as the maxima kernel did.
        """
        return VECTOR_BYTES if self.second_look or self.team_threads < LINE_BYTES else LINE_BYTES

    @property
    def histogram_bins(self) -> int:
        return min(tuning.HISTOGRAM_BINS, self.groups)

    @property
    def sort_bins(self) -> int:
        """Bins in the counting sort. A cluster's blocks must tell each other every count."""
        return min(WORDS * self.threads, 8 * self.threads // self.blocks)

    @property
    def rank_sort_most(self) -> int:
        return min(tuning.RANK_SORT_MOST, tuning.RANK_SORT_A_BLOCK * self.blocks)


class Maxima(NamedTuple):
    """The kernel that writes the best score of every group of a long row."""

    order: Order
    dependent: bool = False
    varlen: Varlen | None = None


class Lanes(NamedTuple):
    """The sorting-network kernel, in which a few lanes share a short row."""

    order: Order
    lanes: int  # to a row: a power of two from 2 to 32, and at least k
    vectors: int  # that a lane loads: 1, 2, 4 or 8; or 0 if a row is shorter than a vector
    aligned: bool  # every row is whole, aligned vectors
    popping: bool = False  # a warp takes its best key k times, in place of merging lists
    dependent: bool = False
    varlen: Varlen | None = None

    @property
    def maxima_first(self) -> bool:
        """Whether a lane has so many scores that two small selections beat one large one."""
        return self.vectors > 2 if self.popping else self.vectors * self.order.per_vector > 8


class SelectTuning(NamedTuple):
    ordered: int  # 1 if the winners must come best first
    tiles: int  # that cover a row
    rank: int  # of the group maximum that becomes the bound; 0 lets every score survive
    capacity: int  # survivors that a block has room for
    slice_size: int  # winners that a sliced variant takes in one pass


class LanesTuning(NamedTuple):
    threads: int  # in a block


Variant = Select | Maxima | Lanes
