"""The simulator and the card give the same results for every Triton solution."""

import pkgutil

import pytest
import torch

pytest.importorskip("triton")

from course_lib.teaching import catalog
from course_lib.teaching.kernel_checks.tensors import copy_to, tensors_in
from course_lib.teaching.triton_checks import TritonRunner, describe_case, simulated_gpu
from course_lib.teaching.triton_checks.simulating import call

EXERCISES = [
    exercise
    for lesson in catalog.lessons([])
    for exercise in lesson.exercises
    if isinstance(exercise.runner, TritonRunner)
]
# These add, multiply and divide floats. The assembler may fuse a product into a sum, and a
# division, `exp` or `rsqrt` is approximate, so the last bits may differ. Others agree bit for bit.
ROUNDED = {"bilinear", "sample_mipmap", "borrowed_scratch", "triton_norm"}
ROUNDED |= {"softmax_in_one_tile", "online_softmax", "softmax_with_a_gradient"}


def bits(tensor):
    return tensor.flatten().contiguous().view(torch.uint8)


def compare(exercise, other_result):
    """`other_result(function, case)` must be what the simulator gives for an H100."""
    function = pkgutil.resolve_name(exercise.answer)
    for case in [*exercise.cases(), *exercise.extra_cases]:
        with simulated_gpu(90):
            ours = tensors_in(call(exercise, function, copy_to("cpu", case)))
        theirs = tensors_in(other_result(function, case))
        assert ours, "the exercise returns no tensor to compare"
        for a, b in zip(ours, theirs, strict=True):
            if exercise.name in ROUNDED:
                torch.testing.assert_close(a, b.cpu(), rtol=1e-5, atol=1e-5)
            else:
                assert torch.equal(bits(a), bits(b.cpu())), describe_case(*case)


@pytest.mark.gpu
@pytest.mark.parametrize("exercise", EXERCISES, ids=lambda exercise: exercise.name)
def test_the_simulator_and_the_card_agree(exercise):
    compare(exercise, lambda function, case: call(exercise, function, copy_to("cuda", case)))


@pytest.mark.slow
@pytest.mark.parametrize("exercise", EXERCISES, ids=lambda exercise: exercise.name)
def test_an_a100s_code_and_an_h100s_agree(exercise):
    def on_an_a100(function, case):
        with simulated_gpu(80):
            return call(exercise, function, copy_to("cpu", case))

    compare(exercise, on_an_a100)
