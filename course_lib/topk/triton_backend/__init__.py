"""An exact top-k in Triton, for any dtype, dim, stride and k, read in place.

A call takes up to three steps, which `pipeline` chooses from the shape:

    narrow   `maxima`: of a long row, keep only the k groups with the best maxima,
             or `packing`: if k is too large for that, copy strided rows into contiguous ones
    select   the k winners, in index order: `radix` holds a row in one block's registers,
             `radix_stream` has one block reread it, and `radix_blocks` shares it among many
    sort     `network` for a few thousand, `merge` for more, and `long_sort` for a great many

The number of rows, N and k are run-time values. Tile widths and group sizes are powers of two, so
for one dtype, direction and kind of layout all sizes share fewer than 200 compiled variants. (A
layout's kind is which of its length and strides are 1 or a multiple of 16, and whether it starts
on a 16-byte boundary.) Scratch memory is at most a tenth of the input plus six times the output.
"""

from course_lib.topk.triton_backend import ragged
from course_lib.topk.triton_backend.pipeline import plan, prepare, refusal, topk

__all__ = ["plan", "prepare", "ragged", "refusal", "topk"]
