"""Runs each CuTe kernel on every kind of hard row. test_sanitizer.py watches it do so."""

import torch

from course_lib.teaching import hard_inputs, judge
from course_lib.topk import explain, topk, topk_varlen

ROWS = len(hard_inputs.KINDS) - 1
CASES = [  # rows, N, k, dtype, largest, and a word of the reason for the choice of kernel
    (ROWS, 256, 8, torch.float32, True, "lanes"),
    (2000, 255, 8, torch.float32, False, "8 lanes"),
    (ROWS, 77, 16, torch.bfloat16, False, "lanes"),
    (40 * ROWS + 1, 1001, 40, torch.bfloat16, True, "32 threads holds"),
    (ROWS, 5003, 500, torch.float32, False, "512 threads holds"),
    (3 * ROWS, 20_001, 50, torch.float32, True, "streams"),
    (ROWS, 30_001, 20, torch.float16, True, "cluster"),
    (2 * ROWS, 30_001, 1500, torch.float32, False, "cluster of 2"),
    (8, 40_001, 2048, torch.bfloat16, True, "cluster of 8"),
    (2, 1_500_003, 20, torch.float32, True, "maxima"),
    (3 * ROWS, 15_001, 14_000, torch.bfloat16, True, "slice"),
    (8, 30_001, 14_000, torch.float32, False, "slice"),
]

if __name__ == "__main__":
    for rows, n, k, dtype, largest, word in CASES:
        x = hard_inputs.make("mixed", rows, n, dtype, k=k, largest=largest)
        on_card = x.cuda()
        assert word in explain(on_card, k).reason, explain(on_card, k)
        values, indices = topk(on_card, k, largest=largest, backend="cute")
        assert judge.fault(x, (values.cpu(), indices.cpu()), k, -1, largest) is None
        if k in (16, 40, 1500):  # A few with windows too, which are variants of their own.
            lengths = torch.linspace(0, n, rows).int()
            found, expected = (
                topk_varlen(
                    y, k, each, starts=each // 3 if k == 40 else None, largest=largest
                ).indices
                for y, each in ((on_card, lengths.cuda()), (x, lengths))
            )
            assert torch.equal(found.cpu(), expected)
    print("all exact")
