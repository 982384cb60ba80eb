"""Lists as arguments of a Triton kernel: pack on the host, `pick` in the kernel.

    @triton.jit
    def kernel(infos, out):
        data, sizes, strides = pick(infos, tl.program_id(0))

    kernel[(len(tensors),)](TensorInfoList(tensors).for_triton(), out)

Triton passes a tuple by value, but compiles the kernel anew for each pattern in it of ones,
multiples of 16, and numbers that need 64 bits; `do_not_specialize` does not reach inside. So
every number travels in a 64-bit word whose top and bottom bits are set. All such words look
alike to Triton, and one compiled kernel serves every list of the same length and type.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import torch
import triton
import triton.language as tl

from course_lib.interop.arrays import IndexArray, InfoArray
from course_lib.interop.readonly import ConstTensorWrapper

__all__ = ["PackedInfos", "pick", "pick_index"]

MARK = 1 << 63 | 1  # the 62 bits between hold one number, or two of 31 bits


class _Fields(NamedTuple):
    data: tuple[Any, ...]  # data[entry]
    modes: tuple[tuple[int, ...], ...]  # modes[dimension][entry]: a size, or a size and a stride
    wide_strides: tuple[tuple[int, ...], ...]  # the strides, where they need words of their own
    element_type: Any
    writable: Any


class PackedInfos(_Fields):
    """What the kernel receives. It also keeps the tensors alive until the launch."""

    _fields = _Fields._fields  # Triton looks for the names on the class itself
    tensors: list[torch.Tensor | None]


def pack_infos(
    infos: InfoArray, *, writable: bool = False, interpreted: bool | None = None
) -> PackedInfos:
    """`infos` in words: as many bytes as the C array of structs, in another order."""
    rank, dtype, index_dtype, _ = infos.type
    device, addresses = infos.device, infos.addresses(writable=writable)
    tensors = [info.tensor for info in infos]
    if interpreted is None:
        interpreted = device is not None and (
            device.type != "cuda" or triton.knobs.runtime.interpret
        )
    data: list[Any]
    if interpreted:  # an interpreter or a simulator must know the tensors behind the addresses
        data = [torch.empty(0, dtype=dtype) if t is None else t for t in tensors]
        data = data if writable else [ConstTensorWrapper(t) for t in data]
    else:
        data = [MARK | address << 1 for address in addresses]
    modes, wide_strides = [], []
    for d in range(rank):
        if index_dtype is torch.int32:
            modes.append(tuple([MARK | i.sizes[d] << 32 | i.strides[d] << 1 for i in infos]))
        else:
            modes.append(tuple([_wide_word(i.sizes[d]) for i in infos]))
            wide_strides.append(tuple([_wide_word(i.strides[d]) for i in infos]))
    element_type = tl.constexpr(_element_type(dtype))
    packed = PackedInfos(
        tuple(data), tuple(modes), tuple(wide_strides), element_type, tl.constexpr(writable)
    )
    packed.tensors = tensors
    return packed


def pack_indices(indices: IndexArray) -> tuple[Any, ...]:
    """`indices` in words, one each, behind the type that `pick_index` returns."""
    return tl.constexpr(_element_type(indices.index_dtype)), tuple(map(_wide_word, indices))


def _wide_word(number: int) -> int:
    if not -(2**61) <= number < 2**61:
        raise ValueError(f"{number:,} does not fit the 62 bits that a word for Triton has room for")
    return MARK | number % 2**62 << 1


def _element_type(dtype: torch.dtype) -> Any:
    return tl.str_to_ty(triton._utils.canonicalize_dtype(dtype), None)


@triton.jit
def _select(column: tl.tuple, entry: tl.tensor) -> tl.tensor:
    """`column[entry]`. Parameters have names, not addresses, so each is a candidate in turn."""
    chosen = column[0]
    for candidate in tl.static_range(1, len(column)):
        chosen = tl.where(entry == candidate, column[candidate], chosen)
    return chosen


@triton.jit
def _number(word: tl.tensor) -> tl.tensor:
    """The signed number between a word's two marks."""
    return (word.to(tl.int64) << 1) >> 2


@triton.jit
def pick(infos: tl.tuple, entry: tl.tensor) -> tl.tuple:
    """Entry `entry` of a `TensorInfoList`, as `data, sizes, strides`.

    `data` is a pointer; `sizes` and `strides` are tuples of scalars of the list's index type.
    `entry` must be less than the list's length.
    """
    data = _select(infos.data, entry)
    if not data.dtype.is_ptr():
        data = _number(data).to(tl.pointer_type(infos.element_type, const=not infos.writable))
    sizes, strides = (), ()  # type: tuple[Any, ...], tuple[Any, ...]
    for d in tl.static_range(len(infos.modes)):
        word = _select(infos.modes[d], entry)
        if len(infos.wide_strides) == 0:
            sizes += ((word >> 32).to(tl.int32) & 0x7FFFFFFF,)
            strides += ((word >> 1).to(tl.int32) & 0x7FFFFFFF,)
        else:
            sizes += (_number(word),)
            strides += (_number(_select(infos.wide_strides[d], entry)),)
    return data, sizes, strides


@triton.jit
def pick_index(indices: tl.tuple, entry: tl.tensor) -> tl.tensor:
    """Entry `entry` of an `IndexList`, which must be less than the list's length."""
    return _number(_select(indices[1], entry)).to(indices[0])
