"""The products that no exercise's check reaches."""

import pytest
import torch

from course_lib.lessons.shared.gemm_cases import GEMM, operands, product
from course_lib.teaching.simulator import read_only, simulate, unwritten


def test_a_cluster_shares_boxes_across_ragged_tiles():
    pytest.importorskip("cutlass")
    a, b = operands(300, 264, 136)  # in the second row of tiles, one CTA has no rows at all
    c = torch.empty(300, 264, dtype=torch.bfloat16)
    arguments = read_only(a), read_only(b), unwritten(c), 2, 2
    run = simulate(f"{GEMM}.hopper:hopper_gemm", *arguments, seed=0, trace=False)
    assert run.launches[0].cluster == (2, 1, 1)
    assert torch.equal(c, product(a, b))


def test_tritons_descriptors_take_care_of_the_edges():
    pytest.importorskip("triton")
    a, b = operands(130, 264, 72)
    run = simulate(f"{GEMM}.in_triton:descriptor_gemm", a, b, trace=False)
    assert torch.equal(run.result, product(a, b))
