"""Running a schedule on a GPU with little Python in the way.

`kernel[grid](...)` inspects every argument to find the compiled variant, which takes longer than a
small kernel runs. Here that happens once. A call then makes one tuple of numbers, from which each
launch picks its own: its sizes, the buffers' addresses, and the constants.
"""

from __future__ import annotations

import functools
from typing import Any

import torch
from torch import Tensor

from course_lib.topk.launching import Plan
from course_lib.topk.ranges import Sizes
from course_lib.topk.torch_compat import allocator, stream_finder
from course_lib.topk.triton_backend import compiling
from course_lib.topk.triton_backend.output import Output
from course_lib.topk.triton_backend.schedule import Buffer, Call, Schedule, Size, exact

ALIGNMENT = 128  # of scratch buffers, in bytes: a cache line


def replay(schedule: Schedule, out: Output, device: torch.device) -> Plan:
    """Compile a schedule's kernels, for any call in the range that it was made for."""
    scratch = sorted((b for b in schedule.buffers if b not in out), key=lambda b: not b.zeroed)
    first = len(schedule.sizes)
    buffers = [schedule.input, out.elements, out.indices, *scratch]
    places: dict[Buffer | int, int] = {buffer: first + i for i, buffer in enumerate(buffers)}

    def place_of(argument: Buffer | int) -> int:
        if isinstance(argument, Size):
            return argument.place
        return places.setdefault(argument, first + len(places))

    kernels = iter(compiling.compile_all(schedule))
    steps: list[tuple[Any, ...]] = []
    for step in schedule.steps:
        if isinstance(step, Call):
            steps.append((functools.partial(call_on_views, step, scratch), None, 0, 0, 0))
        else:
            start = compiling.starter(next(kernels), step, place_of, device)
            band, length, tile = step.grid
            steps.append((start, step.grid, band, place_of(length), tile))
    constants = tuple(number for number in places if isinstance(number, int))
    current_stream, new = stream_finder(device), allocator(device)
    zeroed = sum(buffer.zeroed for buffer in scratch)
    # Each buffer is a row of so many elements, of so many bytes, for each row of the input.
    widths = [(buffer.shape[1], buffer.dtype.itemsize) for buffer in scratch]

    def run(scores: int, values: int, indices: int, sizes: Sizes) -> None:
        rows, offsets, end = sizes[0], [], 0
        for width, itemsize in widths:
            offsets.append(end)
            end += -(-rows * exact(width, sizes) * itemsize // ALIGNMENT) * ALIGNMENT
        memory = new((end,), (1,), torch.uint8)
        if zeroed:  # these come first, and never alone
            memory[: offsets[zeroed]].zero_()
        addresses = map(memory.data_ptr().__add__, offsets)
        numbers = (*sizes, scores, values, indices, *addresses, *constants)
        stream = current_stream()
        for start, grid, band, length, tile in steps:
            if grid is None:
                start(memory, offsets, sizes)
            else:
                start(-rows // band * (-numbers[length] // tile), numbers, stream)

    if scratch:
        return run
    ((only, only_grid, its_band, _, _),) = steps
    if isinstance(only_grid.length, Size) or only_grid.length > 1:
        return run

    def run_one_launch(scores: int, values: int, indices: int, sizes: Sizes) -> None:
        """The same in fewer lines, each of which counts when a call takes 9 us."""
        numbers = sizes + (scores, values, indices) + constants  # noqa: RUF005 (this is quicker)
        only(-(-sizes[0] // its_band), numbers, current_stream())

    return run_one_launch


def call_on_views(
    call: Call, scratch: list[Buffer], memory: Tensor, offsets: list[int], sizes: Sizes
) -> None:
    def view(buffer: Buffer) -> Tensor:
        start = offsets[scratch.index(buffer)]
        room = memory[start : start + buffer.nbytes(sizes)]
        return room.view(buffer.dtype).view(buffer.exact_shape(sizes))

    call.function(*map(view, call.buffers))
