"""What the checks of lesson 11 try, and how they tell a right answer."""

import gc
import weakref
from collections.abc import Iterator
from typing import Any

from course_lib.lessons.shared.score_cases import Case, noise
from course_lib.teaching.checking.runner import Failed


def shared_view(dtype: str, *geometry: Any) -> tuple[Any, Any]:
    """A tensor of 40 elements, and a view of its lazy clone."""
    import torch

    original = (torch.arange(40) * 7 % 41).to(getattr(torch, dtype))
    return original, torch._lazy_clone(original).as_strided(*geometry)


def describe_view(dtype: str, shape: Any, strides: Any, offset: int) -> str:
    return f"a shared {dtype} view of shape {shape} and strides {strides}, at offset {offset}"


def require_shared(tensor: Any) -> None:
    from course_lib.interop import any_cow

    if not any_cow(tensor):
        raise Failed("Your code ended the sharing: the tensor now has a copy of its own.")


def bytes_from_the_start(function: Any, *view: Any) -> Any:
    from course_lib.interop import const_address

    original, shared = shared_view(*view)
    address = function(shared)
    require_shared(shared)
    if not isinstance(address, int):
        raise Failed(f"An address is an int, not {type(address).__name__}.")
    return f"the storage's address + {address - const_address(original):,} bytes"


def shared_vectors() -> Iterator[Case]:
    import torch

    yield (torch._lazy_clone(noise(4)),)
    yield (torch._lazy_clone(noise(9))[3:],)
    yield (torch._lazy_clone(noise(50, 3).half())[2:, 1],)


def doubled_through(wrapper_class: Any, x: Any) -> Any:
    """Launch lesson 10's kernel on the wrapper; then see whether it follows a tensor that moves."""
    import torch

    from course_lib.examples.first_kernels import scale_kernel

    out = torch.empty(len(x), device=x.device)
    scale_kernel[(1,)](wrapper_class(x), out, 2.0, len(x), x.stride(0), BLOCK=64)
    require_shared(x)
    original = torch.zeros(4)
    shared = torch._lazy_clone(original)
    wrapper = wrapper_class(shared)
    shared += 1
    if wrapper.data_ptr() != shared.data_ptr():
        raise Failed("A write moved the tensor to new memory, and the wrapper points at the old.")
    return out


def facts_and_entries(function: Any, *view: Any) -> Any:
    import torch

    from course_lib.interop import const_address

    entries = []

    class Watched(torch.Tensor):
        @classmethod
        def __torch_function__(
            cls, func: Any, types: Any, args: Any = (), kwargs: Any = None
        ) -> Any:
            name = func.__self__.__name__ if func.__name__ == "__get__" else func.__name__
            entries.append(name)
            return super().__torch_function__(func, types, args, kwargs)

    original, shared = shared_view(*view)
    facts = function(shared.as_subclass(Watched))
    if entries:
        raise Failed(f"`__torch_function__` was entered, for {', '.join(dict.fromkeys(entries))}.")
    require_shared(shared)
    return facts | {"address": f"storage + {facts['address'] - const_address(original)}"}


def shared_matrices() -> Iterator[Case]:
    import torch

    yield (torch._lazy_clone(noise(2, 4)),)
    yield (noise(5, 3).T,)
    yield (torch._lazy_clone(noise(4, 700))[1:, 1::2],)


def matrices_to_share() -> Iterator[Case]:
    import torch

    for shape, block in [((1, 4), 4), ((2, 7), 4), ((3, 150), 64)]:
        yield torch._lazy_clone(noise(*shape)), block


def exported(function: Any, *view: Any) -> Any:
    import numpy as np

    from course_lib.interop import const_address

    original, shared = shared_view(*view)
    lent = np.from_dlpack(function(shared))
    require_shared(shared)
    if lent.ctypes.data != const_address(shared):
        inside = 0 <= lent.ctypes.data - const_address(original) < original.nbytes
        where = "at another element of the storage" if inside else "in other memory"
        raise Failed(f"The export starts {where}, not at the tensor's first element.")
    values, storage = lent.tolist(), weakref.ref(shared.untyped_storage())
    del original, shared
    gc.collect(0)
    if storage() is None:
        raise Failed("The tensor was freed while the export still pointed at its memory.")
    return values
