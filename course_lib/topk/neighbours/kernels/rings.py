"""A ring of stages in shared memory, which some warps fill while others empty it."""

from typing import NamedTuple

import cutlass.cute as cute
from cutlass import Int32, Uint32


class Ring(NamedTuple):
    """Two mbarriers for each stage. Step s of a pipeline uses stage s % stages."""

    full: cute.Pointer  # the stage has been written
    empty: cute.Pointer  # all its readers are done


def wait_until_full(ring: Ring, step: Int32, stages: int) -> Int32:
    """Wait until the step's stage can be read, and return that stage. Each lap flips the phase."""
    lap, stage = Uint32(step) // stages, Int32(Uint32(step) % stages)
    cute.arch.mbarrier_wait(ring.full + stage, lap & 1)
    return stage


def wait_until_empty(ring: Ring, step: Int32, stages: int) -> Int32:
    """Wait until the step's stage can be written. On the first lap that is at once."""
    lap, stage = Uint32(step) // stages, Int32(Uint32(step) % stages)
    cute.arch.mbarrier_wait(ring.empty + stage, lap & 1 ^ 1)
    return stage


@cute.jit
def arrive(mbarrier: cute.Pointer) -> None:
    """One arrival for the whole warp."""
    cute.arch.sync_warp()
    with cute.arch.elect_one():
        cute.arch.mbarrier_arrive(mbarrier)
