"""What is fixed when a kernel is compiled. Rows, row length and k are never part of it."""

from typing import NamedTuple

from course_lib.topk.formats import VECTOR_BYTES, Order

WARP = 32
LINE_BYTES = 128  # a cache line
WORDS = 4  # 32-bit words in a vector
TILE_VECTORS = 8  # what a thread loads at a time
GROUP_VECTORS = 64  # a group of the maxima kernel: 1 KiB
RIVALS = 4  # survivors in the same bin that a thread compares with its own at a time
HELD = 8  # survivors that a block always has room for, for each of its threads


def log2(power_of_two: int) -> int:
    return power_of_two.bit_length() - 1


class Select(NamedTuple):
    """The bound, filter and finish kernel. A *team* of `blocks` blocks shares a row."""

    order: Order
    threads: int  # a power of two, from 32 to 1024
    blocks: int = 1  # 1, 2, 4 or 8. More than 1 makes the team a cluster
    vectors: int = TILE_VECTORS  # that a thread holds at a time
    second_look: bool = False  # can read just the groups that an earlier launch chose
    dependent: bool = False  # launch while the previous kernel is still finishing
    sliced: bool = False  # takes its k winners a slice at a time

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
    def alignment(self) -> int:
        """Loads are quickest from the start of a line, but each score before it needs a thread.

        And a second look must cut the row into vectors as the first did.
        """
        return VECTOR_BYTES if self.second_look or self.team_threads < LINE_BYTES else LINE_BYTES

    @property
    def coarse(self) -> int:
        """Bins in the histogram that chooses a bound."""
        return min(256, WORDS * self.threads)

    @property
    def bins(self) -> int:
        """Bins in the counting sort. A cluster's blocks must tell each other every count."""
        return min(WORDS * self.threads, 8 * self.threads // self.blocks)

    @property
    def splitters(self) -> int:
        """Bins in a sample sort."""
        return min(256, self.threads)

    @property
    def crowd(self) -> int:
        """The most survivors in a bin for which it is not worth making better bins."""
        return 64 if self.blocks <= 2 else 96

    @property
    def few(self) -> int:
        """The most survivors that a cluster ranks without a counting sort."""
        return min(256, 64 * self.blocks, WORDS * self.threads)

    @property
    def head_start(self) -> bool:
        """Whether the first attempt has code of its own, outside the loop that retries.

        That saves up to 5% of a short kernel's time, but takes longer to compile.
        """
        return not (self.second_look or self.sliced)


class Maxima(NamedTuple):
    """The kernel that writes the best score of every group of a long row."""

    order: Order
    dependent: bool = False
    threads: int = 256


class Lanes(NamedTuple):
    """The sorting-network kernel, in which a few lanes share a short row."""

    order: Order
    lanes: int  # to a row: a power of two from 2 to 32, and at least k
    vectors: int  # that a lane loads: 1, 2, 4 or 8; or 0 if a row is shorter than a vector
    aligned: bool  # every row is whole, aligned vectors
    popping: bool = False  # a warp takes its best ticket k times, in place of merging lists
    dependent: bool = False

    @property
    def maxima_first(self) -> bool:
        """Whether a lane has so many scores that two small contests beat one large one."""
        return self.vectors > 2 if self.popping else self.vectors * self.order.per_vector > 8

    @property
    def room(self) -> int:
        """Vectors of shared memory for each lane. The DSL has no empty tensors."""
        return max(1, self.vectors)

    @property
    def mask(self) -> int:
        """The bits that an index takes up. Loose scores can need one more."""
        scores = self.lanes * self.room * self.order.per_vector
        return (scores if self.aligned else 2 * scores) - 1


Variant = Select | Maxima | Lanes
