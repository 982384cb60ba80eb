"""What PTX's instructions compute: pure functions from the operands' bits to the result's bits.

Nothing here knows of threads or memory. An operand is an array of unsigned integers, as wide as
its type, with an element for each thread. A predicate is an array of `bool`. An array of one
element stands for a constant. No function changes its operands, but it may return one of them.

>>> import numpy as np
>>> low_half = operation("mul.lo.u16")
>>> low_half.compute(np.uint16([3, 256]), np.uint16([257]))
array([771, 256], dtype=uint16)

Overflow and NaN are ordinary events on a GPU, so compute under `np.errstate(all="ignore")`.

Every form is tested against answers recorded on an H100. docs/simulator-accuracy.md lists the few
that do not agree bit for bit.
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
