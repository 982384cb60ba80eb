"""Runs each Triton kernel on hard rows. test_sanitizer.py watches it do so."""

import torch

from course_lib.teaching import hard_inputs, judge
from course_lib.topk import topk, topk_ragged
from course_lib.topk.triton_backend import pipeline

CASES = [  # rows, N, k, dtype, dim, and one flag for both `largest` and `sorted`
    (13, 77, 16, torch.bfloat16, 0, False),
    (5, 501, 400, torch.float64, 1, True),
    (5, 5003, 901, torch.int64, 0, False),
    (5, 5003, 901, torch.float32, 1, True),
    (3, 20_001, 15_001, torch.int16, 1, True),
    (300, 1001, 1001, torch.uint8, 1, True),
    (3, 20_001, 9001, torch.float64, 0, False),
    (131, 3001, 1500, torch.int16, 1, True),
    (3, 1001, 1001, torch.float32, 1, False),
    (5, 2001, 2001, torch.uint8, 1, True),
    (5, 1003, 90, torch.int32, 1, False),
    (260, 4099, 2500, torch.float32, 1, False),
    (35, 4001, 4001, torch.int64, 1, True),
    (19, 20_001, 700, torch.int16, 0, True),
    (301, 1003, 999, torch.uint8, 0, False),
    (5, 300_007, 20, torch.int32, 1, True),
    (1, 400_003, 280_001, torch.float16, 1, True),
]


def run(rows, n, k, dtype, dim, flag):
    """As the library runs it, and with each scratch buffer in an allocation of its own."""
    x = hard_inputs.make("mixed", rows, n, dtype, k=k, largest=flag)
    x = x.movedim(1, dim).contiguous()
    on_card, call = x.cuda(), (k, dim, flag, flag)
    apart = pipeline.topk(on_card, *call)
    for values, indices in (topk(on_card, *call, backend="triton"), apart):
        assert judge.fault(x, (values.cpu(), indices.cpu()), *call) is None


def run_ragged(k, dtype):
    tensors = [hard_inputs.make("few_values", 1, n, dtype)[0] for n in (k, 999, 8193, 20_001)]
    values, indices = topk_ragged([tensor.cuda() for tensor in tensors], k)
    for tensor, *answer in zip(tensors, values.cpu(), indices.cpu(), strict=True):
        assert judge.fault(tensor, answer, k) is None


if __name__ == "__main__":
    for case in CASES:
        run(*case)
    run_ragged(20, torch.float32)
    run_ragged(200, torch.bfloat16)
    print("all exact")
