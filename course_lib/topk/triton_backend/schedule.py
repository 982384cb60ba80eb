"""A call as data: the buffers that it needs and the kernels that it launches, in order.

Rounded shapes alone decide a schedule, so one serves a whole range of calls. It holds no memory:
each run allocates its own, and runs on several streams or threads share nothing.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Self

import torch
from torch import Tensor

from course_lib.interop.readonly import ConstTensorWrapper
from course_lib.topk.integers import ceil_div
from course_lib.topk.ranges import Sizes

OPTIONS = {"enable_fp_fusion": False}  # there is nothing to fuse, but Triton 3.9 warns unless told


class Size(int):
    """One of a call's `Sizes`. The rules see the number planned for, and a kernel the exact one.

    Arithmetic on it gives a plain int, which is the same for every call in the range.
    """

    place: int

    def __new__(cls, planned: int, place: int) -> Self:
        size = super().__new__(cls, planned)
        size.place = place
        return size


def exact(number: int, sizes: Sizes) -> int:
    """What a number is in the call with these sizes."""
    return sizes[number.place] if type(number) is Size else number


@dataclass(frozen=True, eq=False)
class Buffer:
    """Stands for a tensor that will exist only when the schedule runs."""

    shape: tuple[int, ...]
    dtype: torch.dtype
    zeroed: bool = False
    misalignment: int = 0  # bytes past a 16-byte boundary

    def exact_shape(self, sizes: Sizes) -> list[int]:
        return [exact(size, sizes) for size in self.shape]

    def nbytes(self, sizes: Sizes) -> int:
        return math.prod(self.exact_shape(sizes)) * self.dtype.itemsize

    def data_ptr(self) -> int:
        """With this and `dtype`, Triton compiles for it as for a tensor."""
        return self.misalignment


class Grid(NamedTuple):
    """A program for each `band` of rows and each `tile` of so many positions in a row."""

    band: int = 1
    length: int = 1
    tile: int = 1

    def programs(self, sizes: Sizes) -> int:
        return ceil_div(sizes[0], self.band) * ceil_div(exact(self.length, sizes), self.tile)


class Launch(NamedTuple):
    kernel: Any
    grid: Grid
    arguments: tuple[Any, ...]
    warps: int

    @property
    def name(self) -> str:
        return str(self.kernel.fn.__name__).removesuffix("_kernel")


class Call(NamedTuple):
    """A step that PyTorch takes: a function of the buffers' tensors."""

    function: Callable[..., None]
    buffers: tuple[Buffer, ...]

    @property
    def name(self) -> str:
        return self.function.__name__


@dataclass
class Schedule:
    input: Buffer
    dim: int
    sizes: Sizes  # of the call that it was made from
    planned: tuple[Size, ...]  # the same numbers, as the rules see them
    buffers: list[Buffer] = field(default_factory=list)
    steps: list[Launch | Call] = field(default_factory=list)

    def new(self, shape: tuple[int, ...], dtype: torch.dtype, zeroed: bool = False) -> Buffer:
        """Ask for a contiguous buffer."""
        self.buffers.append(Buffer(shape, dtype, zeroed))
        return self.buffers[-1]

    def launch(self, kernel: Any, grid: Grid, *arguments: Any, warps: int) -> None:
        """Ask for `kernel[grid](*arguments, num_warps=warps)`."""
        self.steps.append(Launch(kernel, grid, arguments, warps))

    def call(self, function: Callable[..., None], *buffers: Buffer) -> None:
        """Ask for `function(*tensors)`."""
        self.steps.append(Call(function, buffers))

    @property
    def launches(self) -> list[Launch]:
        return [step for step in self.steps if isinstance(step, Launch)]

    def arguments_of(self, launch: Launch, replacement: Callable[[Buffer], Any]) -> Any:
        """A launch's arguments with exact sizes, and each buffer replaced, however deep."""

        def substitute(argument: Any) -> Any:
            if isinstance(argument, tuple):
                return tuple.__new__(type(argument), [substitute(item) for item in argument])
            if isinstance(argument, Buffer):
                return replacement(argument)
            return exact(argument, self.sizes)

        return substitute(launch.arguments)

    def run(self, input: Tensor) -> dict[Buffer, Any]:
        """Make the buffers and the launches, in the ordinary way. Returns each buffer's tensor."""
        tensors: dict[Buffer, Any] = {self.input: ConstTensorWrapper(input)}
        for buffer in self.buffers:
            make = torch.zeros if buffer.zeroed else torch.empty
            shape = buffer.exact_shape(self.sizes)
            tensors[buffer] = make(shape, dtype=buffer.dtype, device=input.device)
        for step in self.steps:
            if isinstance(step, Call):
                step.function(*map(tensors.get, step.buffers))
            else:
                grid = (step.grid.programs(self.sizes),)
                arguments = self.arguments_of(step, tensors.get)
                step.kernel[grid](*arguments, num_warps=step.warps, **OPTIONS)
        return tensors
