"""A call as data: the buffers that it needs and the kernels that it launches, in order.

Shapes alone decide a schedule, so one serves every tensor laid out alike. It holds no memory:
each run allocates its own, and runs on several streams or threads share nothing.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import Tensor

from course_lib.interop.readonly import ConstTensorWrapper


@dataclass(frozen=True, eq=False)
class Buffer:
    """Stands for a tensor that will exist only when the schedule runs."""

    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: torch.dtype
    zeroed: bool = False

    @property
    def nbytes(self) -> int:
        return math.prod(self.shape) * self.dtype.itemsize

    def data_ptr(self) -> int:
        """With this and `dtype`, Triton compiles for it as for a well-aligned tensor."""
        return 0


class Launch(NamedTuple):
    kernel: Any
    programs: int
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
    buffers: list[Buffer] = field(default_factory=list)
    steps: list[Launch | Call] = field(default_factory=list)

    def new(self, shape: tuple[int, ...], dtype: torch.dtype, zeroed: bool = False) -> Buffer:
        """Ask for a contiguous buffer."""
        strides = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
        self.buffers.append(Buffer(shape, strides, dtype, zeroed))
        return self.buffers[-1]

    def launch(self, kernel: Any, programs: int, *arguments: Any, warps: int) -> None:
        """Ask for `kernel[(programs,)](*arguments, num_warps=warps)`."""
        self.steps.append(Launch(kernel, programs, arguments, warps))

    def call(self, function: Callable[..., None], *buffers: Buffer) -> None:
        """Ask for `function(*tensors)`."""
        self.steps.append(Call(function, buffers))

    @property
    def launches(self) -> list[Launch]:
        return [step for step in self.steps if isinstance(step, Launch)]

    def run(self, input: Tensor) -> dict[Buffer, Any]:
        """Make the buffers and the launches, in the ordinary way. Returns each buffer's tensor."""
        tensors: dict[Buffer, Any] = {self.input: ConstTensorWrapper(input)}
        for buffer in self.buffers:
            make = torch.zeros if buffer.zeroed else torch.empty
            tensors[buffer] = make(buffer.shape, dtype=buffer.dtype, device=input.device)
        for step in self.steps:
            if isinstance(step, Call):
                step.function(*map(tensors.get, step.buffers))
            else:
                kernel, programs, arguments, warps = step
                kernel[(programs,)](*substitute(arguments, tensors.get), num_warps=warps)
        return tensors


def substitute(argument: Any, replacement: Callable[[Buffer], Any]) -> Any:
    """`argument` with every buffer in it replaced, however deep in tuples."""
    if isinstance(argument, tuple):
        items = [substitute(item, replacement) for item in argument]
        return tuple.__new__(type(argument), items)
    return replacement(argument) if isinstance(argument, Buffer) else argument
