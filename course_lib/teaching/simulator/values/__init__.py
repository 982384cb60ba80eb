"""What PTX's instructions compute: pure functions from the operands' bits to the result's bits.

Nothing here knows of threads or memory. An operand is an array of unsigned integers, as wide as
its type, with an element for each thread. A predicate is an array of `bool`. An array of one
element stands for a constant. No function changes its operands, but it may return one of them.

>>> import numpy as np
>>> low_half = operation("mul.lo.u16")
>>> low_half.compute(np.uint16([3, 256]), np.uint16([257]))
array([771, 256], dtype=uint16)

Overflow and NaN are ordinary events on a GPU, so compute under `np.errstate(all="ignore")`.

Every form is tested against answers recorded on an H100. They agree bit for bit, except that:

- the `.approx` functions and `div.full` are rounded correctly here, and on the card only nearly;
- tensor cores add their products in an order and a precision of their own;
- a NaN of type f64 may carry another sign and payload.

One more difference arises after PTX. The assembler may fuse a `mul` and an `add` that name no
rounding into one `fma`, which rounds once where these functions round twice.
"""

from . import bits, comparisons, conversions, floats, functions, integers  # noqa: F401
from .atomics import atomic
from .formats import literal, width
from .forms import Operation, operation, spellings
from .fragments import from_fragments, to_fragments
from .tensor_cores import mma, wgmma
from .tensor_maps import TensorMap, replace_field

__all__ = [
    "Operation",
    "TensorMap",
    "atomic",
    "from_fragments",
    "literal",
    "mma",
    "operation",
    "replace_field",
    "spellings",
    "to_fragments",
    "wgmma",
    "width",
]
