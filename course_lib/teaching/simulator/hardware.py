"""The model of `course_lib.topk.cute_backend.hardware`, function for function.

That module says what each function means, in PTX. Tests hold the two to the same signatures and,
on a GPU, to the same results.
"""

import math
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from . import arch, floats, mail, sync
from .layouts import make_layout
from .pointers import global_buffer, shared_window
from .scalars import BFloat16, Float16, Float32, Int32, Int64
from .tensors import Tensor
from .threads import running

_MASK = 0xFFFFFFFF
_word = Int32.from_bits


def _bits(value: Any) -> int:
    return (value.value if type(value) is Int32 else Int32(value).value) & _MASK


# Global memory


def advance(address: Any, count: Any, size: int) -> Any:
    return Int64(int(address) + int(count) * size)


def load_vector(address: Any, wanted: Any, padding: int, once: bool = False) -> list[Any]:
    if not wanted:
        return [Int32(padding)] * 4
    buffer, offset = global_buffer(int(address))
    bits = buffer.read(offset, 16)
    return [_word(bits >> shift & _MASK) for shift in (0, 32, 64, 96)]


def copy_vector(array: Tensor, index: Any, address: Any, wanted: Any) -> None:
    """The words arrive as late as they may: when the thread waits for them."""
    if wanted:
        running("copy_vector").copies.append(
            (array.iterator + index, load_vector(address, True, 0))
        )


def wait_for_copies() -> None:
    copies = running("wait_for_copies").copies
    while copies:
        destination, words = copies.pop(0)
        destination.store_vector(words)


def prefetch_line(address: Any) -> None:
    """It reads nothing that a thread sees, but must name memory of a tensor."""
    buffer, offset = global_buffer(int(address))
    buffer.require_inside(offset, 1)


def load(address: Any, size: int) -> Any:
    buffer, offset = global_buffer(int(address))
    sign = 1 << (8 * size - 1)
    return Int32((buffer.read(offset, size) ^ sign) - sign)


def store(address: Any, size: int, value: Any) -> None:
    buffer, offset = global_buffer(int(address))
    buffer.write(offset, size, Int64(value).value & ((1 << 8 * size) - 1))


def wait_for_earlier_kernels() -> None:
    arch.griddepcontrol_wait()


def wait_with_addresses(addresses: Any) -> None:
    if addresses != 0:
        arch.griddepcontrol_wait()


def let_next_kernel_start() -> None:
    arch.griddepcontrol_launch_dependents()


# Arithmetic on words, one or two scores at a time

_SCORES = {"f32": Float32, "bf16x2": BFloat16, "f16x2": Float16}


@lru_cache(maxsize=1 << 17)
def _number(dtype: Any, bits: int) -> float:
    return dtype.from_bits(bits).value


@cache
def _on_words(operation: Callable[..., float], kind: str) -> Callable[..., Any]:
    """`operation` on each score of some words. Padding repeats, so results are remembered."""
    dtype = _SCORES[kind]
    mask = (1 << dtype.width) - 1

    @lru_cache(maxsize=1 << 12)
    def on_words(*words: int) -> Any:
        bits = 0
        for shift in range(0, 32, dtype.width):
            result = operation(*[_number(dtype, word >> shift & mask) for word in words])
            bits |= (dtype(result).bits() if result == result else mask >> 1) << shift
        return _word(bits)

    return on_words


def _least_number(a: float, b: float) -> float:
    return b if math.isnan(a) else a if math.isnan(b) else floats.lesser(a, b)


def greater(a: Any, b: Any, kind: str) -> Any:
    return _on_words(floats.greater, kind)(_bits(a), _bits(b))


def lesser(a: Any, b: Any, kind: str) -> Any:
    return _on_words(_least_number, kind)(_bits(a), _bits(b))


def multiply_add(a: Any, b: Any, c: Any, kind: str) -> Any:
    return _on_words(floats.multiply_add, kind)(_bits(a), _bits(b), _bits(c))


def permute_bytes(low: Any, high: Any, choice: int) -> Any:
    source, result = _bits(low) | _bits(high) << 32, 0
    for place in range(4):
        digit = choice >> 4 * place & 15
        byte = source >> 8 * (digit & 7) & 0xFF
        result |= (0xFF * (byte >> 7) if digit & 8 else byte) << 8 * place
    return _word(result)


def blend(high: Any, low: Any, mask: int) -> Any:
    return _word(_bits(high) & ~mask | _bits(low) & mask)


def multiply_high(a: Any, b: Any) -> Any:
    return _word(_bits(a) * _bits(b) >> 32)


def count_bits(bits: Any) -> Any:
    return Int32(_bits(bits).bit_count())


def highest_bit(bits: Any) -> Any:
    return Int32(bits.bits().bit_length() - 1)


# A warp


def _across_warp(name: str, value: Any, reduce: Callable[[Any], int]) -> Any:
    def combine(values: dict[int, int]) -> Any:
        return Int32(reduce(values.values()))

    return sync.in_warp(name, Int32(value).value, sync.FULL_MASK, combine)


def warp_max(value: Any) -> Any:
    return _across_warp("a warp maximum", value, max)


def warp_min(value: Any) -> Any:
    return _across_warp("a warp minimum", value, min)


def warp_sum(value: Any) -> Any:
    return _across_warp("a warp sum", value, sum)


def shuffle_up(value: Any, distance: int) -> Any:
    return arch.shuffle_sync_up(Int32(value), distance)


def shuffle(value: Any, lane: Any) -> Any:
    return arch.shuffle_sync(value, lane)


def shuffle_xor(value: Any, flip: Any) -> Any:
    return arch.shuffle_sync_bfly(Int32(value), flip)


def ballot(vote: Any) -> Any:
    return arch.vote_ballot_sync(vote)


def sync_warp() -> None:
    arch.sync_warp()


# A block


def shared_start() -> Any:
    return warp_max(0)


def shared_array(dtype: Any, offset: Any, length: Any, start: Any = None) -> Tensor:
    offset = int(offset) + (0 if start is None else int(start))
    return Tensor(shared_window(dtype, offset, int(length), 16), make_layout(length))


def atomic_add(array: Tensor, index: Any, amount: int) -> Any:
    return arch.atomic_add(array.iterator + index, Int32(amount))


def atomic_max(array: Tensor, index: Any, value: Any) -> None:
    arch.atomic_max(array.iterator + index, Int32(value))


def sync_block() -> None:
    arch.sync_threads()


# A cluster


def open_mailbox(mailboxes: Tensor, index: int) -> None:
    mail.open_mailbox(mailboxes.iterator + index)


def announce_mailboxes() -> None:
    sync.cluster_arrive(releases=False)


def close_mailbox(mailboxes: Tensor, index: int) -> None:
    mail.close_mailbox(mailboxes.iterator + index)


def send(
    array: Tensor, index: Any, words: list[Any], block: Any, mailboxes: Tensor, mailbox: int
) -> None:
    data = b"".join(_bits(word).to_bytes(4, "little") for word in words)
    destination, counter = array.iterator + index, mailboxes.iterator + mailbox
    mail.send(destination.in_block(block), data, counter.in_block(block))


def expect_bytes(mailboxes: Tensor, index: int, size: Any) -> None:
    mail.expect_bytes(mailboxes.iterator + index, int(size))


def wait_for_mail(mailboxes: Tensor, index: int) -> None:
    mail.wait_for_mail(mailboxes.iterator + index)


def read_remote(array: Tensor, index: Any, block: Any, count: int = 1) -> list[Any]:
    return (array.iterator + index).in_block(block).load_vector(count, Int32)


def publish_stores() -> None:
    """In this model every cluster barrier orders global memory already."""


def cluster_arrive() -> None:
    sync.cluster_arrive(releases=True)


def cluster_wait() -> None:
    sync.cluster_wait()


def full_cluster_barrier() -> None:
    cluster_arrive()
    cluster_wait()
