"""What a learner is told about a CuTe exercise."""

import math

import pytest

from course_lib.teaching import catalog, machine
from course_lib.teaching.checking.checker import check_source
from course_lib.teaching.checking.trials import Judge
from course_lib.teaching.cute_checks import CuteRunner
from course_lib.teaching.cute_checks.device import gpu_runs_dsl
from course_lib.teaching.kernel_checks.budgets import traffic_budget

EXERCISES = [
    exercise
    for lesson in catalog.lessons()
    for exercise in lesson.exercises
    if isinstance(exercise.runner, CuteRunner)
]


@pytest.fixture
def verdict(tmp_path, dsl):
    """Judges the solution, with some of its text replaced, in this process."""

    def verdict(name, *swaps, pictures=False):
        exercise, path = catalog.find(name), tmp_path / f"{name}.py"
        path.write_text(catalog.Mistake("", *swaps).apply(exercise.solution()), encoding="utf-8")
        exercise.runner.prepare()
        return Judge(exercise, path, tmp_path, lambda case: None).verdict(pictures, diagnose=True)

    return verdict


SHIFTED = (
    "    for m in",
    "    shifted = cute.make_tensor(mA.iterator + 1, tCrA.layout)\n    for m in",
)
EARLY_RETURN = (
    "    if i < cute.size(scores):",
    "    if i >= cute.size(scores):\n        return\n    if True:",
)


def test_what_the_compiler_refuses_fails_at_the_learners_line(verdict):
    result = verdict("mask_low_scores", EARLY_RETURN)
    assert result.status == "failed" and "The CuTe DSL refuses" in result.message
    assert result.traceback.endswith(": return")


def test_a_copy_that_cannot_be_proved_aligned_is_explained(verdict):
    result = verdict("add_with_tiled_copies", ("tCgA[None, m, 0], tCrA", "shifted, tCrA"), SHIFTED)
    assert "alignment" in result.message and "shifted, tCrA" in result.traceback


def test_with_no_dsl_an_exercise_is_skipped_with_the_way_to_get_it(monkeypatch):
    monkeypatch.setattr(machine, "is_installed", lambda module: module != "cutlass")
    exercise = catalog.find("mask_low_scores")
    result = check_source(exercise, exercise.solution().encode())
    assert result.status == "skipped" and "docs/setup.md" in result.message


def test_python_that_the_dsl_traces_only_once_is_judged_as_compiled(verdict):
    helper = "def double(box):\n    box[0] *= 2\n\n\n@cute.jit\ndef warp_scan"
    result = verdict(
        "scan_a_warp",
        ("@cute.jit\ndef warp_scan", helper),
        ("for step in cutlass.range_constexpr(5):", "box = [1]\n    for _ in range(5):"),
        ("count, 1 << step)", "count, box[0])"),
        ("lane >= 1 << step", "lane >= box[0]"),
        ("count += below\n", "count += below\n        double(box)\n"),
    )
    assert result.status == "failed" and result.case and "refuses" not in result.message


def test_a_race_is_shown_with_its_lines_and_a_picture(verdict):
    result = verdict("pack_the_survivors", ("    cute.arch.sync_threads()\n", ""), pictures=True)
    assert result.message.startswith("Data race") and "buffer[warp] = through_me" in result.message
    assert "reduction_buffer[" in result.traceback and result.png


def test_a_fault_inside_a_library_step_points_at_the_learners_call(verdict):
    swap = ("through_me = warp_scan(count)", "through_me = warp_scan(count) if lane < 9 else count")
    result = verdict("pack_the_survivors", swap)
    assert result.status == "failed" and "through_me = warp_scan(count)" in result.traceback


@pytest.mark.parametrize("name", ["launch_it_yourself", "relu_by_tma"])  # plain, and jit
def test_a_launch_that_ignores_its_stream_fails(verdict, name):
    result = verdict(name, (", stream=stream", ""))
    assert result.status == "failed" and "default stream" in result.message


def test_a_proxy_fence_before_the_stores_is_as_bad_as_none(verdict):
    fence = '    cute.arch.fence_proxy("async.shared", space="cta")\n'
    wait = "    cute.arch.mbarrier_wait(full, 0)\n"
    result = verdict("relu_by_tma", (fence, ""), (wait, wait + fence))
    assert result.status == "failed" and "no proxy fence" in result.message


def test_a_mistyped_name_is_shown_at_its_line(verdict):
    result = verdict("mask_low_scores", ("arch.thread_idx", "arch.thread_id"))
    assert "thread_id" in result.message and "thread_id()" in result.traceback


def test_the_assemblers_complaint_is_plain_text_about_the_learners_file(verdict, tmp_path):
    message = verdict("mask_low_scores", ("(THREADS, 1, 1)", "(THREADS, 0, 1)")).message
    assert "ptxas" in message and "\x1b" not in message and str(tmp_path) not in message


def test_a_case_with_no_budget_is_not_counted(verdict, monkeypatch):
    def refuse(*_):
        raise AssertionError("counted")

    exercise = catalog.find("share_out_a_tile")
    monkeypatch.setattr(exercise, "budget", traffic_budget("sectors", math.inf, refuse))
    assert verdict(exercise.name).status == "passed"


def test_an_input_is_read_only(verdict):
    result = verdict("mask_low_scores", ("masked[i] = score if", "scores[i] = score if"))
    assert "read-only" in result.message


def test_an_unwritten_output_is_named(verdict):
    result = verdict("mask_low_scores", ("i < cute.size(scores)", "i < cute.size(scores) - 1"))
    assert "No thread wrote element 4 of `masked`" in result.message


def test_a_kernel_that_is_never_launched_is_noticed(verdict):
    result = verdict("mask_low_scores", (".launch(grid=(blocks, 1, 1), block=(THREADS, 1, 1))", ""))
    assert ".launch(" in result.message


def test_every_budget_is_enforced(verdict):
    twice = ("    second = ", "    cute.arch.sync_threads()\n    second = ")
    assert "barriers: 4, where 3 may be spent" in verdict("reuse_the_board", twice).message
    result = verdict("transpose_without_conflicts", ("(5, 0, 5)", "(4, 0, 5)"))
    assert "bank conflicts: 32, where 0" in result.message and "staged[lane, row]" in result.message


def test_calling_the_finished_step_does_not_pass(verdict):
    swap = (
        "    return value\n",
        "    from course_lib.examples.cute_maxima import warp_maximum as w\n    return w(value)\n",
    )
    assert "ready-made" in verdict("butterfly_maximum", swap).message


@pytest.mark.gpu
@pytest.mark.parametrize("exercise", EXERCISES, ids=lambda exercise: exercise.name)
def test_the_card_agrees_with_the_simulator_on_every_case(verdict, card, exercise, monkeypatch):
    if not gpu_runs_dsl(exercise.runner.capability):
        pytest.skip("this card is too old for the exercise")
    monkeypatch.setattr(CuteRunner, "gpu_seconds", math.inf)
    result = verdict(exercise.name)
    assert result.status == "passed" and result.how.endswith("run on the GPU"), str(result)
