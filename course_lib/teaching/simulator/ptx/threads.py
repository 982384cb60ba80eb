"""The threads that run together, and subsets of them.

A batch is some whole clusters. Its threads are numbered block after block, with each block padded
to whole warps, and that number is a thread's index in every array of the machine.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from .launch import Launch, Triple

WARP = 32
THREAD_BITS = 10  # Across a launch, a thread is known as `block << THREAD_BITS | thread`.


def _coordinates(index: np.ndarray, shape: Sequence[int]) -> tuple[np.ndarray, ...]:
    return np.unravel_index(index, shape, order="F")


def split_by(keys: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each value among the keys, with the places where it stands."""
    if len(keys) and (keys == keys[0]).all():
        yield int(keys[0]), np.arange(len(keys))
    elif len(keys):
        order = np.argsort(keys, kind="stable")
        ordered = keys[order]
        cuts = [0, *(np.flatnonzero(ordered[1:] != ordered[:-1]) + 1).tolist(), len(keys)]
        for i in range(len(cuts) - 1):
            yield int(ordered[cuts[i]]), order[cuts[i] : cuts[i + 1]]


def lane_masks(mask: np.ndarray) -> np.ndarray:
    """For each warp, a word with a bit for each of its lanes that is in `mask`."""
    return np.packbits(mask, bitorder="little").view(np.uint32)


class Threads:
    def __init__(self, launch: Launch, clusters: np.ndarray) -> None:
        self.launch = launch
        self.ranks = math.prod(launch.cluster)
        self.blocks = len(clusters) * self.ranks
        self.width = -(-math.prod(launch.block) // WARP) * WARP
        self.count = self.blocks * self.width
        self.index = np.arange(self.count)
        self.slot, self.thread = np.divmod(self.index, self.width)  # `slot`: its block, from 0.
        self.lane = self.index % WARP
        self.rank = self.slot % self.ranks
        self.exists = self.thread < math.prod(launch.block)
        self.lanes = lane_masks(self.exists)
        self.alive = self.exists
        self.living = int(np.count_nonzero(self.exists))

        self.cluster_grid = [g // c for g, c in zip(launch.grid, launch.cluster, strict=True)]
        self.cluster_id = _coordinates(np.repeat(clusters, self.ranks), self.cluster_grid)
        self.id_in_cluster = _coordinates(np.arange(self.blocks) % self.ranks, launch.cluster)
        parts = zip(self.cluster_id, launch.cluster, self.id_in_cluster, strict=True)
        self.block_id = tuple(outer * size + inner for outer, size, inner in parts)
        self.block = np.ravel_multi_index(self.block_id, launch.grid, order="F")[self.slot]
        self.agent = self.block << THREAD_BITS | self.thread

    def group(self, mask: np.ndarray) -> Group:
        return Group(mask, self.living)

    def retire(self, group: Group) -> None:
        self.alive = self.alive & ~group.mask
        self.living -= group.size

    @property
    def living_blocks(self) -> int:
        return int(self.by_block(self.alive).any(axis=1).sum())

    def by_block(self, values: np.ndarray) -> np.ndarray:
        return values.reshape(self.blocks, self.width)

    def special(self, name: str) -> np.ndarray | int | None:
        """What a special register, such as `%tid.x`, holds for each thread."""
        launch, (stem, _, axis) = self.launch, name[1:].partition(".")
        sizes: dict[str, Triple | list[int]] = {
            "ntid": launch.block,
            "nctaid": launch.grid,
            "nclusterid": self.cluster_grid,
            "cluster_nctaid": launch.cluster,
        }
        places = {
            "ctaid": self.block_id,
            "clusterid": self.cluster_id,
            "cluster_ctaid": self.id_in_cluster,
        }
        if axis in ("x", "y", "z"):
            i = "xyz".index(axis)
            if stem == "tid":
                return self.thread // math.prod(launch.block[:i]) % launch.block[i]
            if stem in places:
                return places[stem][i][self.slot]
            return sizes[stem][i] if stem in sizes else None
        bit = 1 << self.lane
        return {
            "laneid": self.lane,
            "warpid": self.thread // WARP,
            "nwarpid": 64,
            "smid": self.block % 132,
            "nsmid": 132,
            "cluster_ctarank": self.rank,
            "cluster_nctarank": self.ranks,
            "is_explicit_cluster": self.ranks > 1,
            "dynamic_smem_size": launch.shared_bytes,
            "lanemask_eq": bit,
            "lanemask_lt": bit - 1,
            "lanemask_le": 2 * bit - 1,
            "lanemask_ge": -bit,
            "lanemask_gt": -2 * bit,
        }.get(stem)


class Group:
    """The threads that run an instruction together."""

    def __init__(self, mask: np.ndarray, living: int) -> None:
        self.mask = mask
        self.size = int(np.count_nonzero(mask))
        self.everyone = self.size == living  # Then there is nobody's register to preserve.

    @cached_property
    def who(self) -> np.ndarray:
        return self.mask.nonzero()[0]

    @cached_property
    def lanes(self) -> np.ndarray:
        return lane_masks(self.mask)

    @cached_property
    def warps(self) -> int:
        return int(np.count_nonzero(self.lanes))

    def pick(self, values: np.ndarray) -> np.ndarray:
        """From a value for every thread, the group's."""
        return values if self.size == len(self.mask) else values[self.who]

    def spread(self, values: np.ndarray) -> np.ndarray:
        """From the group's values, one for every thread."""
        if self.size == len(self.mask):
            return np.ascontiguousarray(values)
        everyone = np.zeros(len(self.mask), values.dtype)
        everyone[self.who] = values
        return everyone
