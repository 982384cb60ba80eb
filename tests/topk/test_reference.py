"""The CPU reference has several ways to rank 64-bit keys, and the data chooses among them."""

import pytest
import torch

from course_lib.teaching.judge import fault
from course_lib.topk import topk

CHANGES = {  # of int64s that are spread over the whole range
    "apart": lambda x: x,
    "one row tied": lambda x: x.index_fill(0, torch.tensor([1]), 5),
    "narrow, at the bottom": lambda x: x % 9 + torch.iinfo(torch.int64).min,
    "narrow, at the top": lambda x: torch.iinfo(torch.int64).max - x % 9,
    "tied in the high bits": lambda x: x >> 61 << 61,
    "apart in the low bits only": lambda x: (x >> 62 << 62) + x % 50,
}


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("dtype", [torch.int64, torch.float64], ids=str)
@pytest.mark.parametrize("rows, n, k", [(40, 64, 3), (40, 65, 20), (3, 1000, 8), (2, 4100, 900)])
def test_wide_keys(change, dtype, rows, n, k):
    bits = torch.empty(rows, n, dtype=torch.int64)
    bits.random_(-(2**63), None, generator=torch.Generator().manual_seed(n))
    x = CHANGES[change](bits).view(dtype)
    before = x.clone()
    for largest in (True, False):
        for sorted in (True, False):
            assert fault(before, topk(x, k, 1, largest, sorted), k, 1, largest, sorted) is None
    assert torch.equal(x.view(torch.int64), before.view(torch.int64))
