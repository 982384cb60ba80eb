"""TMA's tensor maps: which elements a copy of one box moves, and where in shared memory they go.

A tensor map is 128 bytes. NVIDIA calls them opaque, but the CuTe DSL's host code writes them
itself, so the simulator must read the card's own format. `FIELDS` was found by looking, and is
tested against maps that the driver made. Dimension 0 is always the contiguous one.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..faults import NotModelled
from .formats import FLOATS, Array, width

# By their number in the map, which is also their number in `tensormap.replace`.
ELEMENTS = ("u8", "u16", "u32", "s32", "u64", "s64", "f16", "f32", "f32", "f64", "bf16")


class Field(NamedTuple):
    """A run of bits in the map, or several of them side by side, one for each dimension."""

    first_bit: int
    bits: int
    bias: int = 0  # what is taken off a value before it is stored


# The names are those of `tensormap.replace`, where it has one.
FIELDS = {
    "global_address": Field(0, 64),
    "im2col": Field(64, 1),
    "rank": Field(68, 3),  # one less than the number of dimensions
    "elemtype": Field(71, 4),
    "interleave_layout": Field(75, 2),
    "swizzle_mode": Field(77, 2),
    "fill_mode": Field(79, 1),
    "round_to_tf32": Field(80, 1),
    "stride_low": Field(96, 32),  # a stride is in units of 16 bytes, and stored in two parts
    "stride_high": Field(224, 4),
    "global_dim": Field(256, 32, bias=1),
    "element_stride": Field(416, 3, bias=1),
    "box_dim": Field(440, 8, bias=1),
}


def read_field(raw: bytes, name: str, dimension: int = 0) -> int:
    first_bit, bits, bias = FIELDS[name]
    return (int.from_bytes(raw, "little") >> first_bit + dimension * bits) % (1 << bits) + bias


def replace_field(raw: bytes, name: str, value: int, dimension: int = 0) -> bytes:
    """`tensormap.replace`: the same map with one field changed."""
    if name == "global_stride":
        raw = replace_field(raw, "stride_low", value >> 4, dimension)
        return replace_field(raw, "stride_high", value >> 36, dimension)
    if name not in FIELDS:
        raise NotModelled(f".{name} in tensormap.replace")
    first_bit, bits, bias = FIELDS[name]
    change = (read_field(raw, name, dimension) - bias ^ value - bias) % (1 << bits)
    whole = int.from_bytes(raw, "little") ^ change << first_bit + dimension * bits
    return whole.to_bytes(128, "little")


def swizzle(addresses: Array, line_bytes: int, first_line: int = 0) -> Array:
    """The hardware's swizzle: XOR a 16-byte piece's number with that of its row of 128 bytes.

    For lines of 32, 64 and 128 bytes this is CuTe's Swizzle(1, 4, 3), (2, 4, 3) and (3, 4, 3).

    >>> swizzle(np.array([0, 16, 128, 144, 256]), 128)
    array([  0,  16, 144, 128, 288])
    """
    return addresses ^ ((addresses >> 7) - first_line & line_bytes // 16 - 1) << 4


class TensorMap(NamedTuple):
    """A tensor in global memory, and the shape of the boxes that TMA copies to or from it."""

    address: int
    type: str  # one of ELEMENTS
    shape: tuple[int, ...]
    strides: tuple[int, ...]  # in bytes, from dimension 1 on
    box_shape: tuple[int, ...]
    swizzle: int = 0  # 1, 2 and 3 mean lines of 32, 64 and 128 bytes
    nan_fill: bool = False
    round_to_tf32: bool = False  # what is loaded keeps only tf32's bits

    @classmethod
    def from_bytes(cls, raw: bytes) -> "TensorMap":
        rank = read_field(raw, "rank") + 1

        def each(name: str) -> tuple[int, ...]:
            return tuple(read_field(raw, name, dimension) for dimension in range(rank))

        number = read_field(raw, "elemtype")
        for feature, used in {
            "im2col": read_field(raw, "im2col"),
            "interleaving": read_field(raw, "interleave_layout"),
            "element strides": max(each("element_stride")) > 1,
            f"element type {number}": number >= len(ELEMENTS),
        }.items():
            if used:
                raise NotModelled(f"a tensor map with {feature}")
        strides = zip(each("stride_low")[:-1], each("stride_high")[:-1], strict=True)
        return cls(
            read_field(raw, "global_address"),
            ELEMENTS[number],
            each("global_dim"),
            tuple(high << 36 | low << 4 for low, high in strides),
            each("box_dim"),
            read_field(raw, "swizzle_mode"),
            bool(read_field(raw, "fill_mode")),
            bool(read_field(raw, "round_to_tf32")),
        )

    def encode(self) -> bytes:
        fields: dict[str, Sequence[int]] = {
            "global_address": [self.address],
            "rank": [len(self.shape) - 1],
            "elemtype": [ELEMENTS.index(self.type)],
            "swizzle_mode": [self.swizzle],
            "fill_mode": [self.nan_fill],
            "round_to_tf32": [self.round_to_tf32],
            "global_dim": self.shape,
            "global_stride": self.strides,
            "box_dim": self.box_shape,
        }
        raw = bytes(128)
        for name, values in fields.items():
            for dimension, value in enumerate(values):
                raw = replace_field(raw, name, int(value), dimension)
        return raw

    @property
    def itemsize(self) -> int:
        return width(self.type) // 8

    @property
    def fill(self) -> int:
        """The bits that a load gives for an element outside the tensor."""
        return 0x7FF77FF77FF77FF7 % (1 << width(self.type)) if self.nan_fill else 0

    def loaded(self, bits: Array) -> Array:
        """What a load puts in shared memory, given the bits of elements in global memory."""
        if not self.round_to_tf32:
            return bits
        return FLOATS["tf32"].write(FLOATS["f32"].read(bits))

    def box(
        self, corner: tuple[int, ...], shared_address: int, storing: bool = False
    ) -> tuple[Array, Array, Array]:
        """For each element of the box at `corner`: its global address, whether it is inside the
        tensor, and its shared address.

        A store writes whole pieces of 16 bytes. So if a row ends within one, the card overwrites
        the rest of that piece too.
        """
        overhang = -self.shape[0] % (16 // self.itemsize) if storing else 0
        shape = (self.shape[0] + overhang, *self.shape[1:])
        far, inside = np.array([self.address]), np.array([True])
        strides = (self.itemsize, *self.strides)
        for first, n, size, stride in zip(corner, self.box_shape, shape, strides, strict=True):
            coordinates = np.arange(first, first + n)[:, None]
            far = (coordinates * stride + far).ravel()
            inside = ((coordinates >= 0) & (coordinates < size) & inside).ravel()
        # With a swizzle, each row of the box takes a whole line, even if it does not fill it.
        row = np.arange(self.box_shape[0]) * self.itemsize
        line_bytes = 16 << self.swizzle
        pitch = max(line_bytes, len(row) * self.itemsize)
        near = shared_address + np.arange(len(far) // len(row))[:, None] * pitch + row
        return far, inside, swizzle(near.ravel(), line_bytes)
