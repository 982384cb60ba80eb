"""What a learner is told about a CuTe exercise."""

import math

import pytest

from course_lib.teaching import catalog
from course_lib.teaching.checking.trials import Judge
from course_lib.teaching.cute_checks import CuteRunner, runner

EXERCISES = [
    exercise
    for lesson in catalog.lessons()
    for exercise in lesson.exercises
    if isinstance(exercise.runner, CuteRunner)
]


@pytest.fixture
def verdict(tmp_path):
    """Judges the solution, with some of its text replaced, in this process."""

    def verdict(name, *swaps, pictures=False):
        exercise, path = catalog.find(name), tmp_path / f"{name}.py"
        path.write_text(catalog.Mistake("", *swaps).apply(exercise.solution()), encoding="utf-8")
        exercise.runner.prepare()
        return Judge(exercise, path, tmp_path, lambda case: None).verdict(pictures)

    return verdict


EARLY_RETURN = (
    "    if i < cute.size(scores):",
    "    if i >= cute.size(scores):\n        return\n    if True:",
)


@pytest.mark.slow
def test_what_only_the_compiler_refuses_fails_at_the_learners_line(verdict):
    pytest.importorskip("cutlass")
    result = verdict("mask_low_scores", EARLY_RETURN)
    assert result.status == "failed" and "the real CuTe DSL refuses it" in result.message
    assert result.traceback.endswith(": return")


def test_with_no_dsl_the_result_says_that_nothing_was_compiled(verdict, monkeypatch):
    monkeypatch.setattr(runner, "is_installed", lambda module: False)
    result = verdict("mask_low_scores")
    assert result.status == "passed" and "simulated" in result.how and "not compiled" in result.how


def test_a_race_is_shown_with_its_lines_and_a_picture(verdict):
    result = verdict("pack_the_survivors", ("    cute.arch.sync_threads()\n", ""), pictures=True)
    assert result.message.startswith("Data race") and "board[warp] = through_me" in result.message
    assert "board[" in result.traceback and result.png


def test_a_fault_inside_a_library_step_points_at_the_learners_call(verdict):
    swap = ("through_me = warp_scan(count)", "through_me = warp_scan(count) if lane < 9 else count")
    result = verdict("pack_the_survivors", swap)
    assert result.status == "failed" and "through_me = warp_scan(count)" in result.traceback


def test_a_mistyped_name_gets_a_suggestion(verdict):
    result = verdict("mask_low_scores", ("arch.thread_idx", "arch.thread_id"))
    assert "Did you mean `thread_idx`?" in result.message and "thread_id()" in result.traceback


def test_an_input_is_read_only(verdict):
    result = verdict("mask_low_scores", ("masked[i] = score if", "scores[i] = score if"))
    assert "read-only" in result.message


def test_an_unwritten_output_is_named(verdict):
    result = verdict("mask_low_scores", ("i < cute.size(scores)", "i < cute.size(scores) - 1"))
    assert "No thread wrote element 4 of `masked`" in result.message


def test_a_kernel_that_is_never_launched_is_noticed(verdict):
    result = verdict("mask_low_scores", (".launch(grid=(blocks, 1, 1), block=(THREADS, 1, 1))", ""))
    assert "add `.launch(...)`" in result.message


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
    monkeypatch.setattr(CuteRunner, "compile_seconds", math.inf)
    result = verdict(exercise.name)
    assert result.status == "passed" and result.how.endswith("run on the GPU"), str(result)
