"""Which bin of the counting sort a candidate belongs to. Better candidates get earlier bins."""

from typing import NamedTuple

import cutlass.cute as cute
from cutlass import Int32, Int64, Uint32

from course_lib.topk.cute_helpers import instructions as hardware
from course_lib.topk.cute_helpers.keys import key_in

from .windows import Window

FINENESS = 256  # a guide counts in steps of this part of a bin


class Ruler(NamedTuple):
    """Equal bins over a window. With a `guide`, bin b stretches from guide[b] to guide[b + 1]."""

    low: Int32  # the least key in the window
    shift: Int32  # which leaves the window from 2^29 to 2^30 wide
    top: Int32  # the window's best candidate, shifted
    scale: Int32  # bins for each 2^32 of the distance from `top`
    guide: cute.Tensor | None


def ruler(span: Window, bins: int, guide: cute.Tensor | None = None) -> Ruler:
    """`span` must run from the floor of one key to the best candidate of another."""
    low = key_in(span.low)
    shift = hardware.highest_bit(key_in(span.high) - low) + 3
    top, bottom = Int32(span.high >> Int64(shift)), Int32(span.low >> Int64(shift))
    # Division is slow. For x from 1 to 2, 4 (3 - x) / 9 is a little less than 1 / x.
    scale = hardware.multiply_high((3 << 29) - (top - bottom), 64 * bins * 4 // 9)
    return Ruler(low, shift, top, scale, guide)


def bin_of(candidate: Int64, marks: Ruler) -> Int32:
    distance = marks.top - Int32(candidate >> Int64(marks.shift))
    bin = hardware.multiply_high(distance, marks.scale)
    if marks.guide is None:
        return bin
    start, end, fraction = marks.guide[bin], marks.guide[bin + 1], distance * marks.scale
    return Int32(Uint32(start + hardware.multiply_high(fraction, end - start)) // FINENESS)
