"""Lists as arguments of a CuTe DSL kernel: pack on the host, `pick` in the kernel.

    @cute.kernel
    def kernel(infos, out):
        tensor = pick(infos, cute.arch.block_idx()[0])

The DSL flattens a tuple into the launch's parameters, and is compiled for their types alone.
"""

from typing import Any

import cutlass
import cutlass.cute as cute
import torch
from cutlass.cute.runtime import make_ptr

from course_lib.interop.arrays import IndexArray, InfoArray

__all__ = ["pick", "pick_index"]

CUTE_TYPES = {
    torch.float16: cutlass.Float16,
    torch.bfloat16: cutlass.BFloat16,
    torch.float32: cutlass.Float32,
    torch.float64: cutlass.Float64,
    torch.uint8: cutlass.Uint8,
    torch.int8: cutlass.Int8,
    torch.int16: cutlass.Int16,
    torch.int32: cutlass.Int32,
    torch.int64: cutlass.Int64,
}


def pack_infos(infos: InfoArray, *, writable: bool = False) -> tuple[Any, ...]:
    """A `(pointer, sizes, strides)` for each entry: the C array of structs, field by field."""
    _, dtype, index_dtype, _ = infos.type
    if dtype not in CUTE_TYPES:
        raise TypeError(f"a list for a CuTe kernel holds one of {list(CUTE_TYPES)}, not {dtype}")
    device = infos.device
    # With no GPU a list can only be compiled for. With one, a launch would follow the addresses.
    if device is not None and device.type != "cuda" and torch.cuda.is_available():
        raise ValueError(f"a CuTe kernel cannot read tensors on {device}: call .cuda() first")
    index, entries = CUTE_TYPES[index_dtype], []
    for info, address in zip(infos, infos.addresses(writable=writable), strict=True):
        data = make_ptr(CUTE_TYPES[dtype], address, cutlass.AddressSpace.gmem)
        data.owner = info.tensor  # alive until the launch
        entries.append((data, tuple(map(index, info.sizes)), tuple(map(index, info.strides))))
    return tuple(entries)


def pack_indices(indices: IndexArray) -> tuple[Any, ...]:
    """`indices` as the DSL's integers."""
    return tuple(map(CUTE_TYPES[indices.index_dtype], indices))


def pick_index(column: Any, entry: Any) -> Any:
    """`column[entry]`. Parameters have names, not addresses, so each is a candidate in turn."""
    chosen = column[0]
    for candidate in range(1, len(column)):
        chosen = type(chosen)(cutlass.select_(entry == candidate, column[candidate], chosen))
    return chosen


def pick(infos: Any, entry: Any) -> cute.Tensor:
    """Entry `entry` of a `TensorInfoList`, as a tensor. `entry` must be less than its length."""
    pointers, sizes, strides = zip(*infos, strict=True)
    address = pick_index([pointer.toint() for pointer in pointers], entry)
    data = cute.make_ptr(pointers[0].dtype, address, cutlass.AddressSpace.gmem)
    shape = tuple(pick_index(column, entry) for column in zip(*sizes, strict=True))
    stride = tuple(pick_index(column, entry) for column in zip(*strides, strict=True))
    return cute.make_tensor(data, cute.make_layout(shape, stride=stride))
