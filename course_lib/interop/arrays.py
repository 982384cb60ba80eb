"""What a kernel language must know of a list from `lists`, in order to pack it for a launch."""

from collections.abc import Iterator
from typing import Any, Protocol

import torch

from course_lib.interop.descriptors import TensorInfoCompact


class InfoArray(Protocol):
    """An array of tensor descriptors, all of one type and on one device."""

    @property
    def type(self) -> tuple[Any, ...]: ...
    @property
    def device(self) -> torch.device | None: ...
    def addresses(self, *, writable: bool = False) -> list[int]: ...
    def __iter__(self) -> Iterator[TensorInfoCompact]: ...


class IndexArray(Protocol):
    """An array of integers of one type."""

    @property
    def index_dtype(self) -> torch.dtype: ...
    def __iter__(self) -> Iterator[int]: ...
