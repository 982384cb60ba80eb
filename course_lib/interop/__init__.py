"""Where the course's tensors meet PyTorch, Triton and the CuTe DSL.

Importing this package needs torch, but neither Triton nor the DSL. The modules that run inside
kernels, `triton_lists` and `cute_lists`, are imported by name.
"""

from course_lib.interop.cute_layouts import from_cute, to_cute
from course_lib.interop.descriptors import (
    IndexOverflowError,
    TensorInfoCompact,
    get_tensor_info_compact,
    may_alias,
)
from course_lib.interop.lists import PARAMETER_LIMIT, IndexList, TensorInfoList
from course_lib.interop.readonly import (
    ConstDLPackWrapper,
    ConstTensorWrapper,
    any_cow,
    borrow,
    check_resolved,
    const_address,
)
from course_lib.interop.torch_bridge import from_torch, to_torch

__all__ = [
    "PARAMETER_LIMIT",
    "ConstDLPackWrapper",
    "ConstTensorWrapper",
    "IndexList",
    "IndexOverflowError",
    "TensorInfoCompact",
    "TensorInfoList",
    "any_cow",
    "borrow",
    "check_resolved",
    "const_address",
    "from_cute",
    "from_torch",
    "get_tensor_info_compact",
    "may_alias",
    "to_cute",
    "to_torch",
]
