"""What a learner is told about a Triton exercise, through a real worker."""

import re

import pytest

from course_lib.teaching import catalog
from course_lib.teaching.checking.exercise import Mistake
from course_lib.teaching.checking.supervisor import Supervisor
from course_lib.teaching.machine import has_gpu

triton = pytest.importorskip("triton")
pytestmark = pytest.mark.slow

LOAD = "values = tl.load(x + i * stride, mask=i < n)"
STORE = "tl.store(out + i, values * factor, mask=i < n)"
LAUNCH = "scale_kernel[grid](x, out, factor, len(x), x.stride(0), BLOCK=block)"


@pytest.fixture(scope="module")
def judge():
    with Supervisor() as supervisor:

        def judge(name, *swaps, prefix=b"", newline="\n", **options):
            exercise = catalog.find(name)
            text = Mistake("", *swaps).apply(exercise.solution()).replace("\n", newline)
            return supervisor.judge(exercise, prefix + text.encode(), **options)

        yield judge


def test_a_pass_says_how_it_ran(judge):
    result = judge("scale", prefix=b"\xef\xbb\xbf", newline="\r\n")
    assert result.status == "passed", str(result)
    assert ("ran on the GPU" if has_gpu() else "compiled for an H100") in result.how


def test_pythons_max_and_min_compile(judge):
    result = judge("scale", ("values * factor", "values * max(factor, min(factor, -9.0))"))
    assert result.status == "passed", str(result)


def test_a_chained_comparison_means_what_this_triton_compiles(judge):
    result = judge("scale", ("factor, mask=i < n", "factor, mask=0 <= i < n"))
    if tuple(map(int, triton.__version__.split(".")[:2])) >= (3, 9):
        assert result.status == "passed", str(result)
    else:
        assert "multiple comparison" in result.message, str(result)


def test_an_if_on_a_tile_is_refused_with_advice(judge):
    result = judge("scale", (STORE, f"if i < n: {STORE}"))
    assert "`tl.where`" in result.message and "if i < n" in result.traceback, str(result)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("scale", "factor, mask=i < n", "factor, mask=(i < n) and (i >= 0)"),
        ("float_key", "bits < 0", "x < 0"),
    ],
)
def test_what_is_right_once_compiled_passes(judge, name, old, new):
    result = judge(name, (old, new))
    assert result.status == "passed", str(result)


def test_an_unwritten_part_of_a_stub_is_to_do(judge):
    assert judge("scale", (STORE, "raise NotImplementedError")).status == "todo"


def test_a_failed_check_shows_what_the_kernel_printed(judge):
    result = judge("scale", (STORE, 'print("i", i)'))
    assert [line[-4:] for line in result.printed.splitlines()] == [f"i: {i}" for i in range(4)]


def test_a_missing_mask_gives_the_block_the_line_the_element_and_a_picture(judge):
    result = judge("scale", (LOAD, "values = tl.load(x + i * stride)"), pictures=True)
    assert re.search(r"x\[10\].*thread 2 of block 2 reads", result.message, re.S), str(result)
    assert result.traceback.endswith("values = tl.load(x + i * stride)")
    assert result.png and "no mask" in result.likely[0]


def test_an_unwritten_output_gives_its_index_and_the_nearest_store(judge):
    result = judge("scale", (STORE, STORE.replace("i < n", "i < 7")), pictures=True)
    pattern = r"result\[7\] was never written.* program 1, line \d+"
    assert re.match(pattern, result.message), str(result)
    assert "tl.store" in result.traceback and result.png and not result.likely


def test_a_wrong_value_is_traced_to_its_store(judge):
    result = judge("scale", ("values * factor", "values * factor + (i == 5)"))
    assert re.match(r"result\[5\] is .* stored by program 1, line \d+", result.message), str(result)


def test_an_input_must_be_left_as_it_was(judge):
    result = judge("scale", (STORE, f"{STORE}\n    tl.store(x + i * stride, 0.0, mask=i < n)"))
    assert "which is an input" in result.message, str(result)


def test_the_answer_must_come_from_a_kernel(judge):
    assert "never launched" in judge("scale", (LAUNCH, "out = x * factor")).message


@pytest.mark.parametrize(
    ("line", "reason"),
    [
        ("while n < 0: break", "unsupported AST node"),
        ("values += math.floor(0.5)", "not defined"),
        ("print(i)", '`print("i", i)`'),
    ],
)
def test_what_the_compiler_refuses_fails_at_its_line(judge, line, reason):
    result = judge("scale", (STORE, f"{line}\n    {STORE}"))
    assert result.status == "failed" and reason in result.message, str(result)
    assert result.traceback.endswith(line)


def test_a_variant_in_which_an_integer_is_1_is_compiled_too(judge):
    result = judge("scale", ("stride: int", "stride"), ("i * stride", "i * stride.to(tl.int64)"))
    assert "tl.cast" in result.message and "stride.to" in result.traceback, str(result)


def test_an_error_in_a_kernel_shows_only_the_learners_lines(judge):
    result = judge("scale", ("tl.arange(0, BLOCK)", "tl.arange(0, 3)"))
    assert "power of 2" in result.message and "tl.arange(0, 3)" in result.traceback
    assert not result.expected
    assert all(line.startswith("scale.py") for line in result.traceback.splitlines())


@pytest.mark.parametrize(
    ("name", "old", "new", "advice"),
    [
        ("scale", LOAD, "values = x[i]", "read with `tl.load(x + i)`"),
        ("scale", "values * factor", "values[0] * factor", "only `:` and `None`"),
        ("partner", "x.numel // (2 * DISTANCE)", "-1", "does not take -1"),
        ("partner", "    pairs = ", "    DISTANCE = DISTANCE + 0\n    pairs = ", "plain variable"),
        ("bitonic_merge", "in tl.static_range", "in range", "loop with `tl.static_range`"),
        ("find_threshold", "(tl.full((), 1, keys.dtype) << bit)", "128", "does not fit"),
        ("find_threshold", "count, reaching)", "count, reaching).to(tl.int64)", "keep its type"),
    ],
)
def test_a_beginners_error_comes_with_advice_and_its_line(judge, name, old, new, advice):
    result = judge(name, (old, new))
    assert advice in result.message and result.traceback and not result.expected, str(result)


def test_a_long_result_is_shown_only_around_its_first_wrong_element(judge):
    result = judge("shared_histogram", ("256), counts,", "256), 2 * counts,"))
    for shown in (result.expected, result.actual):
        assert re.fullmatch(r"result\[\d+:\d+\] = \[(\d+, ){7}\d+\]", shown), str(result)
    assert result.expected != result.actual


def test_a_budget_is_reported_when_kept_and_itemised_when_not(judge):
    assert "passes over the input: 1," in judge("row_spread").message
    result = judge("row_spread", ("x.contiguous()", "x.clone()"))
    assert "passes over the input: 2, where 1" in result.message, str(result)
    assert "load of x, 32 bytes" in result.message and "torch copied 32 bytes" in result.message


def test_an_endless_loop_is_stopped_at_its_line(judge):
    result = judge("scale", (STORE, f"while n > 0: {STORE}"))
    assert "a loop repeats" in result.message and "while n > 0" in result.traceback, str(result)


@pytest.mark.gpu
def test_a_result_that_differs_on_the_gpu_fails(judge):
    result = judge("scale", ("(x, out, factor,", "(x, out, factor + x.is_cuda,"))
    assert "not on the GPU" in result.message, str(result)


@pytest.mark.gpu
def test_an_illegal_access_on_the_gpu_costs_one_check_and_no_more(judge):
    far = ("x.stride(0), BLOCK", "2**23 if x.is_cuda else x.stride(0), BLOCK")
    result = judge("scale", far)
    assert result.status == "failed" and "CUDA error" in result.message, str(result)
    assert judge("scale").status == "passed"
