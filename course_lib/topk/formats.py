"""The floating-point types that the CuTe kernels rank, described by their bits."""

from typing import NamedTuple

__all__ = ["BF16", "FP16", "FP32", "Order"]

VECTOR_BYTES = 16  # the widest load that a thread can make


def signed(bits: int) -> int:
    """The signed integer with these 32 bits."""
    return (bits + 2**31) % 2**32 - 2**31


class Format(NamedTuple):
    """A floating-point type, by its bits."""

    kind: str  # PTX's name for a 32-bit word of them
    size: int  # bytes a score
    infinity: int
    one: int


FP32 = Format("f32", 4, 0x7F800000, 0x3F800000)


BF16 = Format("bf16x2", 2, 0x7F80, 0x3F80)


FP16 = Format("f16x2", 2, 0x7C00, 0x3C00)


class Order(NamedTuple):
    """What the scores are, and which end wins."""

    format: Format
    largest: bool

    @property
    def size(self) -> int:
        return self.format.size

    @property
    def per_vector(self) -> int:
        return VECTOR_BYTES // self.size

    @property
    def sign(self) -> int:
        return 1 << (8 * self.size - 1)

    def word(self, bits: int) -> int:
        """A signed 32-bit word in which every score has these bits."""
        return signed(bits if self.size == 4 else bits * 0x10001)

    @property
    def last_number(self) -> int:
        """A word of the infinity that loses to every other number."""
        return self.word(self.format.infinity + self.sign * self.largest)

    @property
    def last_score(self) -> int:
        """A word of the score that beats nothing. NaN counts as greater than any number."""
        return self.last_number if self.largest else self.word(self.sign - 1)
