"""A ring of stages in shared memory, which some warps fill while others empty it."""

from typing import NamedTuple

import cutlass.cute as cute
from cutlass import Int32, Uint32


class Ring(NamedTuple):
    """Two mbarriers for each stage. Step s of a pipeline uses stage s % stages."""

    full: cute.Pointer  # the stage has been written
    empty: cute.Pointer  # all its readers are done
    stages: Int32
    inverse: Uint32  # 2^32 / stages, rounded up: a GPU has no instruction that divides


def make_ring(full: cute.Pointer, empty: cute.Pointer, stages: Int32 | int) -> Ring:
    """A ring of up to 12 stages, for up to 2^28 steps."""
    return Ring(full, empty, Int32(stages), Uint32(2**32 - 1) // Uint32(stages) + 1)


def phase_and_stage(ring: Ring, step: Int32) -> tuple[Int32, Int32]:
    """Each lap of the ring flips the phase."""
    lap = Int32(cute.arch.mul_hi(Uint32(step), ring.inverse))
    return lap & 1, step - lap * ring.stages


def wait_until_full(ring: Ring, step: Int32) -> Int32:
    """Wait until the step's stage can be read, and return that stage."""
    phase, stage = phase_and_stage(ring, step)
    cute.arch.mbarrier_wait(ring.full + stage, phase)
    return stage


def wait_until_empty(ring: Ring, step: Int32) -> Int32:
    """Wait until the step's stage can be written. On the first lap that is at once."""
    phase, stage = phase_and_stage(ring, step)
    cute.arch.mbarrier_wait(ring.empty + stage, phase ^ 1)
    return stage


@cute.jit
def arrive(mbarrier: cute.Pointer) -> None:
    """One arrival for the whole warp."""
    cute.arch.sync_warp()
    with cute.arch.elect_one():
        cute.arch.mbarrier_arrive(mbarrier)
