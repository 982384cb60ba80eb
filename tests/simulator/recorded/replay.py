"""All the probes, where their recorded answers are, and how the machine runs one."""

import functools
from pathlib import Path

import numpy as np

from course_lib.teaching.simulator import ptx

from . import arithmetic, copies, matrices, memory, threads

DIGESTS = Path(__file__).with_name("h100_digests.json")  # of the answers that must match exactly
NUMBERS = Path(__file__).with_name("h100_numbers.npz")  # the others, and the driver's tensor maps


@functools.cache
def all_probes():
    return [
        probe for each in (arithmetic, matrices, memory, threads, copies) for probe in each.probes()
    ]


def on_the_machine(probe):
    """Launch once, with every check on, and return the buffers as the kernel left them."""
    arrays = {name: aligned(array) for name, array in probe.buffers().items()}
    buffers = [ptx.Buffer(name, a.ctypes.data, 1, a.shape, (1,)) for name, a in arrays.items()]
    maps = [each._replace(address=buffers[0].address + each.address) for each in probe.maps]
    parameters = [buffer.address.to_bytes(8, "little") for buffer in buffers]
    parameters += [each.encode() for each in maps]
    launch = ptx.Launch(
        probe.ptx,
        "probe",
        probe.grid,
        probe.block,
        parameters,
        buffers,
        cluster=(probe.cluster, 1, 1),
        shared_bytes=probe.shared_bytes,
    )
    ptx.execute(launch, ptx.Options(trace=False))
    return arrays


def aligned(array):
    """A copy at a multiple of 256, as the card's allocator would give."""
    room = np.empty(len(array) + 256, np.uint8)
    copy = room[-room.ctypes.data % 256 :][: len(array)]
    copy[:] = array
    return copy
