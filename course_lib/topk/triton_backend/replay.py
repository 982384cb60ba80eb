"""Running a schedule on a GPU with little Python in the way.

`kernel[grid](...)` inspects every argument to find the compiled variant, which takes longer than a
small kernel runs. Here that happens once. A call then allocates and makes one tuple of numbers,
the buffers' addresses and then the constants, from which each launch picks its own.
"""

from __future__ import annotations

import functools
from collections.abc import Callable
from operator import itemgetter
from typing import Any

import torch
from torch import Tensor

from course_lib.interop.readonly import ConstTensorWrapper
from course_lib.topk.launching import address_of, allocator, stream_finder
from course_lib.topk.triton_backend import compiling
from course_lib.topk.triton_backend.output import Output
from course_lib.topk.triton_backend.schedule import Buffer, Call, Schedule

ALIGNMENT = 128  # of scratch buffers, in bytes: a cache line

# The constants, and for each step a function and what picks its numbers: None if it takes tensors.
Program = tuple[tuple[int, ...], list[tuple[Callable[..., None], Any]]]


def replay(
    schedule: Schedule, out: Output, example: Tensor
) -> Callable[[Tensor], tuple[Tensor, Tensor]]:
    """A function from a CUDA tensor, laid out like `example`, to its values and indices."""
    offsets, scratch_bytes, zeroed_bytes = pack([b for b in schedule.buffers if b not in out])
    new_values = allocator(out.elements.shape, example.dtype, example.device)
    new_indices = allocator(out.elements.shape, torch.int64, example.device)
    new_scratch = allocator((scratch_bytes,), torch.uint8, example.device)
    current_stream = stream_finder(example.device)
    build = functools.partial(program, schedule, out, offsets)
    # Triton compiles one variant for an input on a 16-byte boundary and one for the rest.
    usual = address_of(example) % 16 == 0
    programs = {usual: build(example)}

    def run(input: Tensor) -> tuple[Tensor, Tensor]:
        values, indices, address = new_values(), new_indices(), address_of(input)
        aligned, stream = address % 16 == 0, current_stream()
        constants, steps = programs.get(aligned) or programs.setdefault(aligned, build(input))
        numbers: tuple[int, ...] = (address, values.data_ptr(), indices.data_ptr())
        if scratch_bytes:
            scratch = new_scratch()
            if zeroed_bytes:
                scratch[:zeroed_bytes].zero_()
            numbers += tuple(map(scratch.data_ptr().__add__, offsets.values()))
        numbers += constants
        for start, pick in steps:
            if pick:
                start(pick(numbers), stream)
            else:
                start(scratch)
        return values, indices

    if scratch_bytes:
        return run
    constants, ((start, pick),) = programs[usual]

    def run_one_launch(input: Tensor) -> tuple[Tensor, Tensor]:
        """The same in fewer lines, each of which counts when a call takes 8 us."""
        address = address_of(input)
        if (address % 16 == 0) is not usual:
            return run(input)
        values, indices = new_values(), new_indices()
        addresses = (address, values.data_ptr(), indices.data_ptr())
        start(pick(addresses + constants), current_stream())
        return values, indices

    return run_one_launch


def pack(buffers: list[Buffer]) -> tuple[dict[Buffer, int], int, int]:
    """Offsets into one allocation, its size, and how many bytes at its front start at zero."""
    offsets, end, zeroed_end = {}, 0, 0
    for buffer in sorted(buffers, key=lambda buffer: not buffer.zeroed):
        offsets[buffer] = end
        end += buffer.nbytes + -buffer.nbytes % ALIGNMENT
        if buffer.zeroed:
            zeroed_end = end
    return offsets, end, zeroed_end


def program(schedule: Schedule, out: Output, offsets: dict[Buffer, int], input: Tensor) -> Program:
    """Compile the steps, and find where each one's arguments stand among a call's numbers."""
    buffers = [schedule.input, out.elements, out.indices, *offsets]
    places: dict[Buffer | int, int] = {buffer: place for place, buffer in enumerate(buffers)}
    known = {schedule.input: ConstTensorWrapper(input)}
    kernels = iter(compiling.compile_all(schedule.launches, known))
    steps: list[tuple[Callable[..., None], Any]] = []
    for step in schedule.steps:
        if isinstance(step, Call):
            steps.append((functools.partial(call_on_views, step, offsets), None))
            continue
        compiled, gpu = next(kernels), input.get_device()
        if compiling.torch_can_start(compiled, gpu):
            letters, arguments = zip(*compiling.parameters(compiled, step.arguments), strict=True)
            pick = itemgetter(*(places.setdefault(one, len(places)) for one in arguments))
            steps.append((compiling.starter(compiled, step.programs, "".join(letters), gpu), pick))
        else:
            steps.append((compiling.portable_starter(compiled, step, places), tuple))
    return tuple(constant for constant in places if isinstance(constant, int)), steps


def call_on_views(call: Call, offsets: dict[Buffer, int], scratch: Tensor) -> None:
    def view(buffer: Buffer) -> Tensor:
        room = scratch[offsets[buffer] : offsets[buffer] + buffer.nbytes]
        return room.view(buffer.dtype).view(buffer.shape)

    call.function(*map(view, call.buffers))
