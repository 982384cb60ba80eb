"""An exact, fast top-k: a drop-in for `torch.topk` whose answer is that of a stable sort."""

from course_lib.topk.api import explain, topk
from course_lib.topk.dispatch import Explanation
from course_lib.topk.neighbours.api import explain_knn, knn
from course_lib.topk.overriding import override
from course_lib.topk.ragged import topk_ragged
from course_lib.topk.rows import (
    flatten_last_dim,
    last_dim_row_major_ok,
    normalise_dim,
    unflatten_last_dim,
)
from course_lib.topk.sampling import explain_sample, sample
from course_lib.topk.sharded import topk_sharded
from course_lib.topk.varlen import explain_varlen, topk_varlen

__all__ = [
    "Explanation",
    "explain",
    "explain_knn",
    "explain_sample",
    "explain_varlen",
    "flatten_last_dim",
    "knn",
    "last_dim_row_major_ok",
    "normalise_dim",
    "override",
    "sample",
    "topk",
    "topk_ragged",
    "topk_sharded",
    "topk_varlen",
    "unflatten_last_dim",
]
