"""`check`, `hint`, `progress` and `timings`, and nbval's runs of the notebooks that call them."""

import json
import subprocess
import sys
import types

import nbformat
import pytest
import torch

from course_lib.examples import gpt2
from course_lib.teaching import (
    catalog,
    check,
    has_gpu,
    hint,
    material,
    progress,
    show_source,
    timings,
    yours,
)
from course_lib.teaching.authoring import notebooks
from course_lib.teaching.checking.result import Result
from course_lib.teaching.checking.supervisor import Supervisor
from course_lib.teaching.display import pages
from course_lib.teaching.display.pages import card
from course_lib.teaching.errors import CourseError
from course_lib.teaching.figures import side_by_side
from course_lib.teaching.machine import gpu_suits_the_dsl
from course_lib.teaching.notebook import timing
from course_lib.topk import explain, topk


def test_check_reads_the_file_again_each_time(save):
    assert check("best_index").status == "todo"
    save("best_index", "def best_index(s): return s.index(min(s))")
    assert check("best_index").status == "failed"
    save("best_index", "def best_index(s): return s.index(max(s))")
    assert check("best_index").status == "passed"


def test_check_takes_a_function_a_lambda_or_a_prediction():
    def choosing(pick):
        def answer(scores):
            return scores.index(pick(scores))

        return answer

    assert check("best_index", choosing(max)).status == "passed"
    assert check("best_index", choosing(min)).status == "failed"
    assert check("best_index", lambda scores: scores.index(max(scores))).status == "passed"
    assert check("who_wins", {"top_k([2, 7, 5, 8], 2)": [8, 7]}).likely
    with pytest.raises(CourseError, match="function itself"):
        check("best_index", 3)


def test_the_finished_function_does_not_pass_from_a_cell_either():
    from course_lib.examples.first_steps import best_index

    assert "ready-made" in check("best_index", best_index).message
    assert "ready-made" in check("best_index", lambda scores: best_index(scores)).message


def test_each_call_gives_one_more_hint(capsys):
    for level in (1, 2, 3, 3):
        hint("skip_groups")
        assert capsys.readouterr().out.count(" of 3:") == level


def test_progress_and_yours_follow_the_files_not_the_cache(workspace, save, capsys):
    save("best_index", "def best_index(s): return s.index(max(s))")
    progress()
    assert "Next: who_wins" in capsys.readouterr().out
    assert yours("best_index").__module__.startswith("exercise")
    for entry in workspace.cache.iterdir():
        entry.write_text("damaged")
    progress(0)
    assert "1 passed, 3 to do" in capsys.readouterr().out
    save("best_index", "def best_index(s): return 0")
    progress(0)
    assert "Next: best_index" in capsys.readouterr().out
    assert yours("best_index").__module__ == "course_lib.examples.first_steps"


def test_a_result_shows_the_learners_words_as_text():
    assert "<i>" not in card(Result("name", "failed", "<i>", actual="<i>", printed="<i>"), None)


def test_side_by_side_goes_to_the_first_difference_of_a_long_list():
    figure = side_by_side(list(range(1000)), [*range(700), -5])
    assert "-5" in [text.get_text() for text in figure.axes[0].texts]


def test_with_no_gpu_a_timing_cell_shows_the_stored_figures(tmp_path, monkeypatch, capsys):
    record = {"machine": {"device": "a card", "torch": "2"}, "unit": "µs", "values": {"a": 1.5}}
    (tmp_path / "race.json").write_text(json.dumps(record))
    monkeypatch.setattr(material, "RESULTS", tmp_path)
    monkeypatch.setattr(timing, "has_gpu", lambda: False)
    times = timings("race", pytest.fail)
    assert times == {"a": 1.5} and times.stored
    assert "No GPU here, so these are stored figures" in capsys.readouterr().out

    monkeypatch.setattr(timing, "has_gpu", lambda: True)
    monkeypatch.setattr(timing, "gpu_suits_the_dsl", lambda: False)
    for needs in (["cutlass"], ["no_such_module"]):
        assert timings("race", pytest.fail, needs=needs).stored
        assert "No GPU" not in capsys.readouterr().out


@pytest.mark.gpu
def test_on_a_gpu_a_timing_cell_measures_and_can_record(tmp_path, monkeypatch):
    monkeypatch.setenv("COURSE_RECORD", str(tmp_path))
    times = timings("race", lambda: {"sum": (torch.sum, torch.ones(2**20, device="cuda")), "n": 3})
    record = json.loads((tmp_path / "race.json").read_text())
    assert not times.stored and record["values"] == times and times["n"] == 3
    assert record["machine"]["device"] == torch.cuda.get_device_name()


@pytest.mark.gpu
def test_lesson_00s_logits_go_to_the_cute_kernel():
    pytest.importorskip("cutlass")
    if not gpu_suits_the_dsl():
        pytest.skip("the DSL needs sm_80")
    logits = gpt2.logits()
    assert explain(logits.cuda(), 50).backend == "cute"
    expected = logits.sort(descending=True, stable=True).indices[:, :50]
    assert torch.equal(topk(logits.cuda(), 50).indices.cpu(), expected)


def write_notebook(path, *cells):
    cells = [nbformat.v4.new_code_cell(cell) for cell in cells]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), path)
    return path


@pytest.mark.slow
def test_in_a_real_notebook_cells_are_checked_and_failures_are_drawn(tmp_path):
    pytest.importorskip("nbclient")
    path = write_notebook(
        tmp_path / "lesson.ipynb",
        "import math\nfrom course_lib.teaching import check\nLOWEST = -math.inf",
        "class Best:\n    def of(self, s): return s.index(max([LOWEST, *s]))",
        "def mine(s): return Best().of(s)\nassert check('best_index', mine).status == 'passed'",
        "check('best_index', lambda s: 0)",
    )
    words, picture = notebooks.execute(path).cells[-1].outputs[-2:]
    assert "best_index([0, 1])" in words.data["text/html"] and "image/png" in picture.data


@pytest.mark.slow
def test_a_kernel_from_a_cell_is_shown_and_blamed_as_the_cells(tmp_path):
    pytest.importorskip("nbclient")
    pytest.importorskip("triton")
    unmasked = catalog.find("scale").solution().replace("stride, mask=i < n)", "stride)")
    path = write_notebook(
        tmp_path / "lesson.ipynb",
        "from course_lib.teaching import check, setup, show_source\nsetup()",
        unmasked,
        "show_source(scale_kernel)",
        "check('scale', scale_kernel)",
    )
    shown, verdict = (str(cell.outputs) for cell in notebooks.execute(path).cells[-2:])
    assert "def scale_kernel(" in shown
    assert "your cell: values = tl.load(" in verdict and "scale.py" not in verdict


@pytest.mark.slow
@pytest.mark.parametrize("broken", [False, True])
def test_nbval_with_the_solutions_fails_if_one_is_broken(tmp_path, broken):
    exercise = catalog.find("best_index")
    text = exercise.mistakes[0].apply(exercise.solution()) if broken else exercise.solution()
    (tmp_path / "solutions" / exercise.lesson).mkdir(parents=True)
    (tmp_path / "solutions" / exercise.file).write_text(text)
    # The project's own conftest.py, with the solutions taken from this folder.
    redirect = f"material.SOLUTIONS = Path({str(tmp_path / 'solutions')!r})"
    conftest = (material.ROOT / "conftest.py").read_text()
    (tmp_path / "conftest.py").write_text(
        f"{conftest}\nfrom course_lib.teaching import material\n{redirect}\n"
    )
    path = write_notebook(
        tmp_path / "lesson.ipynb", "from course_lib.teaching import check", "check('best_index')"
    )
    command = [sys.executable, "-m", "pytest", "--nbval-lax", "--nbval-current-env", "--solved"]
    done = subprocess.run(
        [*command, path, "-c", "/dev/null", "--rootdir", tmp_path, "--confcutdir", tmp_path],
        capture_output=True,
        text=True,
    )
    assert done.returncode == int(broken), done.stdout + done.stderr
    assert ("failed: best_index" in done.stdout) == broken


@pytest.mark.slow
def test_without_triton_its_cells_are_skipped_and_other_errors_still_stop_the_run(tmp_path):
    failure = pytest.importorskip("nbclient.exceptions").CellExecutionError
    cells = [
        "import sys\nsys.modules['triton'] = None\nfrom course_lib.teaching import setup\nsetup()",
        "import triton.language as tl\nwidth = 4",
        "print(width)",
        "print('carried on')",
    ]
    run = notebooks.execute(write_notebook(tmp_path / "lesson.ipynb", *cells))
    for cell in run.cells[1:3]:
        (output,) = cell.outputs
        assert "skipped" in output.data["text/plain"] and "WSL" in output.data["text/plain"]
    assert run.cells[3].outputs[0].text == "carried on\n"
    with pytest.raises(failure, match="widht"):
        notebooks.execute(write_notebook(tmp_path / "typo.ipynb", *cells, "print(widht)"))


@pytest.mark.slow
def test_without_the_dsl_its_lesson_runs_to_the_end(tmp_path):
    cells = json.loads((material.NOTEBOOKS / "15_cute_dsl.ipynb").read_bytes())["cells"]
    code = ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]
    hide = "import sys\nsys.modules.update(dict.fromkeys(['cutlass', 'cuda', 'tvm_ffi']))"
    kept = [cell for cell in code if not cell.startswith(("check(", "progress("))]
    run = notebooks.execute(write_notebook(tmp_path / "lesson.ipynb", hide, *kept))
    assert "skipped" in run.cells[-1].outputs[-1].data["text/plain"]


def test_an_answer_may_import_helpers_and_editing_one_refreshes_the_verdict(save, capsys):
    path = save("best_index", "import helpers\ndef best_index(s): return s.index(helpers.pick(s))")
    path.with_name("helpers.py").write_text("from deeper import pick")
    for pick, said in (("max", "1 passed"), ("min", "1 failed")):
        path.with_name("deeper.py").write_text(f"pick = {pick}")
        progress("00")
        assert said in capsys.readouterr().out
    path.with_name("deeper.py").write_text("pick = lambda s: max(s)")
    assert yours("best_index")([1, 5, 2]) == 1 and "Using your" in capsys.readouterr().out
    assert "helpers" not in sys.modules


def test_the_stop_button_ends_a_check_in_one_line(save, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    save("best_index")
    monkeypatch.setattr(Supervisor, "judge", interrupt)
    for call, name in ((check, "best_index"), (yours, "best_index"), (progress, "00")):
        with pytest.raises(CourseError, match="You stopped"):
            call(name)


def test_a_function_from_a_cell_is_shown_and_blamed_as_the_cells(capsys):
    def best_index(scores):
        return scores[99]

    assert check("best_index", best_index).traceback == "your cell: return scores[99]"
    show_source(best_index)
    assert capsys.readouterr().out.endswith("def best_index(scores):\n    return scores[99]\n\n")


def test_a_card_that_is_to_do_speaks_of_saving_and_its_link_survives_cd(tmp_path, monkeypatch):
    shell = types.SimpleNamespace(starting_dir=str(tmp_path / "notebooks"))
    monkeypatch.setattr(pages, "shell", lambda: shell)
    monkeypatch.chdir(tmp_path)
    html = card(Result("x", "todo"), tmp_path / "exercises" / "x.py")
    assert 'href="../exercises/x.py"' in html and "save it" in html


@pytest.mark.parametrize(
    ("capability", "usable"), [((6, 1), False), ((7, 0), False), ((8, 9), True)]
)
def test_a_card_that_torch_has_no_code_for_is_no_gpu(monkeypatch, capability, usable):
    monkeypatch.setattr("ctypes.CDLL", lambda _: None)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: ["sm_75", "sm_90a", "compute_120"])
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    assert has_gpu.__wrapped__() is usable


@pytest.mark.slow
@pytest.mark.skipif(has_gpu(), reason="a GPU measures whatever the cell asks for")
def test_a_timing_cell_whose_sizes_were_edited_shows_no_stored_figures(tmp_path):
    lesson = nbformat.read(material.NOTEBOOKS / "00_start_here.ipynb", as_version=4)
    (race,) = (cell.source for cell in lesson.cells if "00_gpt2_top50" in cell.source)
    cells = ["from course_lib.teaching import timings", race.replace("scores", "mine")]
    edited = nbformat.v4.new_code_cell(race.replace("x, 50", "x, 500"))
    edited.metadata.tags = ["raises-exception"]
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells), edited])
    nbformat.write(notebook, tmp_path / "edited.ipynb")
    *_, renamed, resized = notebooks.execute(tmp_path / "edited.ipynb").cells
    assert "stored figures, measured on" in renamed.outputs[0].text
    assert [output.output_type for output in resized.outputs] == ["error"]
    assert "sizes that it came with" in resized.outputs[0].evalue
