"""What a check says about right, wrong and runaway code."""

import codecs
import dataclasses
import re
import subprocess
import sys

import psutil
import pytest

from course_lib.teaching import catalog
from course_lib.teaching.catalog import Budget, Mistake
from course_lib.teaching.checking.checker import FILE_LIMIT, check_source
from course_lib.teaching.checking.supervisor import Supervisor
from course_lib.teaching.checking.trials import Judge
from course_lib.teaching.workspace.results import ResultCache

BEST = catalog.find("best_index")
FINISHED = "course_lib.examples.first_steps"


def check_body(*lines, header=""):
    body = "".join(f"    {line}\n" for line in lines)
    return check_source(BEST, f"{header}def best_index(scores):\n{body}".encode())


def test_a_failure_gives_the_smallest_input_and_names_the_mistake():
    result = check_body("return len(scores) - 1 - scores[::-1].index(max(scores))")
    assert (result.status, result.case) == ("failed", "best_index([0, 0])")
    assert (result.expected, result.actual) == ("0", "1")
    assert result.likely == [BEST.mistakes[0].why]
    assert result.how == "ran as plain Python"


def test_mistakes_are_tried_only_if_a_diagnosis_is_wanted():
    with Supervisor(diagnose=False) as supervisor:
        result = supervisor.judge(BEST, BEST.mistakes[0].apply(BEST.solution()).encode())
    assert result.status == "failed" and not result.likely


def test_no_mistake_is_named_for_agreeing_on_the_smallest_input_alone():
    result = check_body("return len(scores) - 1")
    assert (result.case, result.likely) == ("best_index([0, 0])", [])


def test_mistakes_that_agree_up_to_the_failure_are_told_apart_by_later_cases():
    exercise = catalog.find("load_tile")
    for mistake in exercise.mistakes:
        source = mistake.apply(exercise.solution()).encode()
        assert check_source(exercise, source).likely == [mistake.why]


def test_an_exception_shows_only_the_learners_lines_and_what_that_case_printed():
    result = check_body("print('got', scores)", "import json", "return json.loads('{')")
    assert "JSONDecodeError" in result.message
    assert result.traceback == "best_index.py, line 4: return json.loads('{')"
    assert result.printed == "got [0]"


@pytest.mark.parametrize(
    ("lines", "said", "line"),
    [
        (["return (1"], "SyntaxError", 2),
        (["x = 1", "  return x"], "IndentationError", 3),
        (["pass"], "returned None", None),
        (["import sys", "sys.exit(0)"], "sys.exit", 3),
        (["raise KeyboardInterrupt"], "KeyboardInterrupt", 2),
        (["return input()"], "EOFError", 2),
        (["return best_index(scores)"], "RecursionError", 2),
        (["while True: print('again')"], "printed more than", 2),
        (["import os", "while True: os.write(1, b'x' * 65536)"], "printed more than", None),
        (["import os", "os._exit(0)"], "exit code 0", None),
        (["import ctypes", "ctypes.string_at(0)"], "Segmentation fault", 3),
        (["hoard = []", "while True: hoard.append(b'x' * 2**24)"], "MB of memory", None),
        (["return [0] * 10**15"], "out of memory", 2),
        (["return type('Odd', (), {'__repr__': lambda _: 1 / 0})()"], "differs", None),
        (["return 10**5000"], "differs", None),
        (["import sys", "sys.stdout.close()", "return -1"], "differs", None),
    ],
)
def test_whatever_the_code_does_it_is_one_failed_check(lines, said, line):
    result = check_body(*lines)
    assert result.status == "failed" and said in result.message, str(result)
    assert line is None or f"line {line}:" in result.traceback


def test_an_endless_loop_is_stopped_and_located_and_the_next_check_runs(monkeypatch):
    assert BEST.runner.seconds < 10
    endless = b"def best_index(scores):\n    while True: pass\n"
    before = set(psutil.Process().children())
    with Supervisor() as supervisor:
        assert supervisor.judge(BEST, BEST.solution().encode()).status == "passed"
        with monkeypatch.context() as hurried:  # the worker has started, so this is all the loop's
            hurried.setenv("COURSE_PATIENCE", "0.25")
            result = supervisor.judge(BEST, endless)
        assert "stopped after 2 seconds" in result.message
        assert (result.case, result.traceback) == (
            "best_index([0])",
            "best_index.py, line 2: while True: pass",
        )
        assert supervisor.judge(BEST, BEST.solution().encode()).status == "passed"
    assert set(psutil.Process().children()) <= before


def test_a_wrong_file_cannot_spoil_the_next_one():
    spoiler = f"import {FINISHED} as m\nm.best_index = lambda scores: -1\n"
    with Supervisor() as supervisor:
        assert supervisor.judge(BEST, spoiler.encode()).status == "failed"
        assert supervisor.judge(BEST, BEST.solution().encode()).status == "passed"


@pytest.mark.parametrize(
    "source",
    [
        f"from {FINISHED} import best_index",
        f"from {FINISHED} import *",
        f"from {FINISHED} import best_index as f\nbest_index = lambda s: f(s)",
        f"import {FINISHED}\ndef best_index(s): return {FINISHED}.best_index(s)",
        f"def best_index(s):\n from {FINISHED} import top_k\n return top_k(s, 1)[0]",
        f"import sys, {FINISHED}\ndef best_index(s): return vars(sys.modules['{FINISHED}'])"
        "['best_index'](s)",
    ],
)
def test_calling_the_finished_function_does_not_pass(source):
    result = check_source(BEST, source.encode())
    assert result.status == "failed" and "ready-made" in result.message, str(result)


def test_a_different_right_answer_passes():
    assert check_body("top_k = max(scores)", "return scores.index(top_k)").status == "passed"


@pytest.mark.parametrize("text, status", [(BEST.stub(), "todo"), (BEST.solution(), "passed")])
def test_a_byte_order_mark_and_crlf_change_nothing(text, status):
    saved = codecs.BOM_UTF8 + f"{text}# café\n".replace("\n", "\r\n").encode()
    assert check_source(BEST, saved).status == status


@pytest.mark.parametrize(
    ("source", "said"),
    [
        (b"", "does not define `best_index`"),
        (b"\xff\xfe\x00\x01", "cannot read"),
        (b"#" * (FILE_LIMIT + 1), "over 1 MB"),
    ],
    ids=["empty", "binary", "huge"],
)
def test_a_file_that_is_no_answer_is_refused(source, said):
    result = check_source(BEST, source)
    assert result.status == "failed" and said in result.message, str(result)


def test_a_begun_answer_that_is_not_finished_is_to_do():
    assert check_body("best = 0", "raise NotImplementedError").status == "todo"


def test_a_right_answer_over_budget_fails_with_the_count():
    exercise = catalog.find("skip_groups")
    result = check_source(exercise, exercise.stub().encode(), run=True)
    assert result.status == "failed" and "over budget (reads: 3, where 2" in result.message
    assert not result.expected and not result.actual


def test_a_pass_reports_the_case_that_came_nearest_to_its_budget(tmp_path):
    costs, limits = (1, 3, 0), (4, 5, 4)
    exercise = dataclasses.replace(
        BEST,
        cases=lambda: [([0] * n,) for n in (1, 2, 3)],
        extra_cases=(),
        budget=Budget("reads", lambda s: limits[len(s) - 1], lambda _, s: costs[len(s) - 1]),
    )
    (tmp_path / "mine.py").write_text(BEST.solution(), encoding="utf-8")
    judge = Judge(exercise, tmp_path / "mine.py", tmp_path, lambda case: None)
    assert "reads: 3, where 5 may" in judge.verdict(pictures=False, diagnose=False).message


def test_a_budgets_counting_stays_out_of_sight():
    exercise = catalog.find("skip_groups")
    wrong = "\ndef {0}(scores, *rest):\n    print(scores)\n    return []\n"
    result = check_source(exercise, (exercise.solution() + wrong.format(exercise.entry)).encode())
    assert result.actual == "winners: []; reads: 0"
    assert re.fullmatch(r"\[[-\d, ]+\]", result.printed), str(result)


def test_a_prediction_is_marked_without_giving_the_answer_away():
    exercise = catalog.find("who_wins")
    begun = exercise.stub().replace('2)": ...', '2)": (3, 1)', 1)
    assert check_source(exercise, begun.encode()).status == "todo"
    wrong = check_source(exercise, begun.replace("(3, 1)", "[8, 7]").encode())
    assert wrong.status == "failed" and "[3, 1]" not in str(wrong)
    computed = f"from {FINISHED} import winners_by_hand\nprediction = winners_by_hand()"
    assert "by hand" in check_source(exercise, computed.encode()).message


def test_a_plain_check_loads_nothing_heavy():
    heavy = "{'torch', 'triton', 'matplotlib', 'numpy'}"
    probe = f"import sys\nassert not {heavy} & set(sys.modules)\n"
    assert check_body(*probe.splitlines(), "return scores.index(max(scores))").status == "passed"
    program = f"""
import course_lib.teaching.command.cli
from course_lib.teaching import catalog, check
catalog.lessons()
{probe}"""
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("plan_launches", "fits_int32(sizes, strides)", "fits_int32(strides, sizes)"),
        ("plan_launches", "not fits_int32(*window)", "not fits_int32(*window[::-1])"),
        ("plan_launches", "(len(sizes), index_bytes)", "(index_bytes, len(sizes))"),
        pytest.param(
            "search_for_a_bound", "(total < k) |", "(total <= k) |", marks=pytest.mark.slow
        ),
    ],
)
def test_a_subtly_wrong_answer_fails(name, old, new):
    exercise = catalog.find(name)
    result = check_source(exercise, Mistake("", (old, new)).apply(exercise.solution()).encode())
    if result.status == "skipped":
        pytest.skip(result.message)
    assert result.status == "failed"


@pytest.mark.parametrize(
    "box",
    [
        "class Box:\n    def __init__(self, stride): self.stride = stride",
        "import dataclasses\n@dataclasses.dataclass\nclass Box:\n    stride: tuple",
        "from collections import namedtuple\nBox = namedtuple('Box', 'stride')",
    ],
)
def test_an_attribute_of_the_learners_own_is_not_the_ready_made_one(box):
    exercise = catalog.find("row_major_strides")
    wrap = "mine = row_major_strides\nrow_major_strides = lambda shape: Box(mine(shape)).stride"
    assert check_source(exercise, f"{exercise.solution()}{box}\n{wrap}".encode()).status == "passed"


def test_what_a_right_file_leaves_behind_does_not_fail_the_next():
    spoiler = f"{BEST.solution()}\nimport os\nos.spoilt = True"
    victim = f"import os\nassert not hasattr(os, 'spoilt')\n{BEST.solution()}"
    with Supervisor() as supervisor:
        assert [supervisor.judge(BEST, s.encode()).status for s in (spoiler, victim)] == [
            "passed"
        ] * 2


@pytest.mark.parametrize("error", ["MemoryError", "RuntimeError('CUDA out of memory.')"])
def test_running_out_of_memory_is_no_likely_mistake(error):
    result = check_body(f"raise {error}")
    assert "out of memory" in result.message and result.stopped and not result.likely


def test_a_time_out_shows_what_was_printed_advises_more_and_is_not_remembered(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("COURSE_PATIENCE", "0.25")
    source, cache = (
        b"def best_index(s):\n    print('so far')\n    while True: pass",
        ResultCache(tmp_path),
    )
    with Supervisor() as supervisor:
        result = cache.check(BEST, source, supervisor)
    assert result.printed == "so far" and "COURSE_PATIENCE=0.75" in result.message
    assert cache.recall(BEST, source) is None


def test_what_a_failing_file_prints_as_it_is_imported_is_shown():
    assert check_body("print('in')", "return -1", header="print('top')\n").printed == "top\nin"


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
def test_a_file_that_is_not_utf_8_is_told_so(encoding):
    assert "UTF-8" in check_source(BEST, f"{BEST.solution()}# é".encode(encoding)).message
