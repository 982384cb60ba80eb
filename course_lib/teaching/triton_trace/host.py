"""Watching the torch calls around a launch: fresh memory is poisoned, and copies are counted."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import torch
from torch.overrides import TorchFunctionMode

from course_lib.teaching.kernel_checks.tensors import tensors_in
from course_lib.teaching.triton_trace.memory import Memory
from course_lib.teaching.triton_trace.records import Trace

_UNINITIALISED = {"empty", "empty_like", "empty_strided", "new_empty", "new_empty_strided"}
_PICKS = {"__getitem__", "gather", "index_select", "take", "take_along_dim"}


class HostWatcher(TorchFunctionMode):
    def __init__(self, memory: Memory, trace: Trace) -> None:
        super().__init__()
        self.memory, self.trace = memory, trace

    def __torch_function__(
        self, func: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        launches = len(self.trace.launches)
        result = func(*args, **(kwargs or {}))
        if len(self.trace.launches) > launches:  # An operator made of kernels: they are counted.
            return result
        name, memory = getattr(func, "__name__", ""), self.memory
        with torch._C.DisableTorchFunction():
            if name in _UNINITIALISED:
                if result.is_cpu and "out" not in (kwargs or {}):
                    memory[result].poison()
            elif not (name.endswith("_like") or name.startswith("new_") or name == "_lazy_clone"):
                written = args[0] if name == "__setitem__" else result
                self.count_copy(name, tensors_in((args, kwargs)), tensors_in(written))
        return result

    def count_copy(self, name: str, given: list[torch.Tensor], results: list[torch.Tensor]) -> None:
        """Charge for reading an input, and treat what came of it as the input from now on."""
        read = [tensor for tensor in given if self.memory.holds_input(tensor)]
        made = [tensor for tensor in results if not self.memory.holds_input(tensor)]
        if read and (made or name == "tolist"):
            # A gather reads only what it returns; anything else reads all that it is given.
            moved = made if name in _PICKS else read
            self.trace.bytes_copied += sum(tensor.nbytes for tensor in moved)
            for tensor in made:
                self.memory[tensor].is_copy = True
