"""The benchmark command's arithmetic, page and refusals. The times in this file are made up."""

from dataclasses import asdict, replace

import pytest
import torch

from benchmarks import sample
from benchmarks.__main__ import main
from benchmarks.topk import calls, fingerprints, page, suites, tables
from benchmarks.topk.cases import CASES, Case
from benchmarks.topk.contender import Result, wrong_values
from benchmarks.topk.standings import standings
from benchmarks.topk.trials import Trial

A, B = "4x64k2-fp32", "8x64k2-bf16"
RACE = {
    "machine": {"device": "a card", "torch": "2", "read_gb_per_s": 1000.0, "trivial_us": 1.0},
    "floor_us": {A: 1.0, B: 20.0},
    "results": [
        asdict(result)
        for result in [
            Result("torch", A, "sorted", 32.0),
            Result("quick", A, "sorted", 16.0, completed=True),
            Result("quick", A, "unsorted", 1.0),
            Result("sloppy", A, "sorted", 0.1, problem="not the top k"),
            Result("candidate", A, "sorted", 2.0),
            Result("torch", B, "sorted", 50.0),
            Result("quick", B, "sorted", problem="the process died"),
            Result("candidate", B, "sorted", 25.0),
        ]
    ],
}


def test_the_best_peer_is_the_fastest_exact_one():
    found = [(s.peer_name, s.speed_up) for s in standings(RACE, "sorted")]
    assert found == [("quick+", 8), ("torch", 2)]


def test_the_summary_shows_means_losses_and_faults():
    summary = tables.race_summary(RACE)
    assert "| sorted | 4.00x | 2.00x | 5.66x | 80% | 2 of 2 |" in summary
    assert f"- {A}, unsorted: 2.00 µs against 1.00 for quick" in summary
    assert "- sloppy: `not the top k`" in summary


def test_a_wrong_answer_of_ours_wins_nothing():
    record = RACE | {"results": [*RACE["results"][:-1], RACE["results"][-1] | {"problem": "x"}]}
    assert "| 1 of 2 |" in tables.race_summary(record)


def test_groups_are_compared_with_normal_data_of_their_shape():
    rows = [("normal", "s", 2.0), ("relu", "s relu", 5.0)]
    keys = ("group", "case", "ours")
    results = [dict(zip(keys, row, strict=True), baseline=4.0, kernel="k") for row in rows]
    summary, losses = tables.by_group("scores", results).split("Cases that we lose")
    assert "| relu | 1 | 0.80x | 0.80x | s | 2.50x |" in summary
    assert "| s relu | k | 5.00 | 4.00 | 0.80x |" in losses


def test_the_page_keeps_its_prose(tmp_path):
    page.save(RACE, tmp_path / "race.json")
    assert page.load(tmp_path / "race.json") == RACE
    path = tmp_path / "page.md"
    path.write_text("before\n<!-- race -->stale<!-- /race -->\nafter")
    page.write(path, tmp_path)
    text = path.read_text(encoding="utf-8")
    assert text.startswith("before\n") and text.endswith("\nafter")
    assert "4.00x" in text and "stale" not in text
    assert (tmp_path / page.PLOT).read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("path", [page.PAGE, page.README], ids=lambda path: path.name)
def test_the_manual_shows_the_stored_results_and_says_which_the_source_has_outrun(path):
    text = path.read_text(encoding="utf-8")
    advice = "measure again, and run: python -m benchmarks --page"
    assert "Measured on" in text and text == page.filled(text, page.RESULTS), advice


def test_a_figure_is_marked_once_its_kernels_change():
    fresh = RACE | {"sources": fingerprints.fingerprints()}
    assert "changed" not in tables.headline(fresh)
    for sources in ({}, fresh["sources"] | {"CuTe kernels": "0"}):
        assert "CuTe kernels has changed" in tables.headline(fresh | {"sources": sources})


def test_a_fingerprint_follows_code_but_not_its_comments():
    texts = ["def f(x):\n  return x + 1", 'def f(x):\n  "Why."\n  return (x + 1)  # how']
    texts += ["def f(x):\n  return x + 0", "def f(x):\n  return x - 1"]
    first, *others = map(fingerprints.meaning_of, texts)
    assert [other == first for other in others] == [True, False, False]
    assert all(fingerprints.files_of(part) for part in fingerprints.PARTS)


def test_the_time_between_ordinary_kernels_is_the_one_published():
    ours = {"candidate": 2}
    results = [
        r | {"between_us": r["us"] and r["us"] * ours.get(r["peer"], 1)} for r in RACE["results"]
    ]
    summary = tables.race_summary(RACE | {"results": results})
    assert (
        "| sorted | 2.00x |" in summary
        and "back to back, the first column would read 4.00x" in summary
    )


@pytest.mark.parametrize("way", calls.WAYS, ids=lambda way: way.make.__name__)
def test_every_way_of_calling_gives_the_answer_of_torch(way):
    if way.make is calls.compiled:
        pytest.skip("it takes seconds to compile")
    assert calls.disagreement(way, None, "cpu") == ""


def test_the_torch_sampler_keeps_to_the_same_filters():
    logits = torch.tensor([0.1, 0.5, 0.3, 0.1]).log().expand(500, 4) * sample.TEMPERATURE
    jobs = [sample.Job("race", 500, 4, k, top_p=0.6) for k in (0, 2)]
    drawn = [set(sample.with_torch(job)(logits).flatten().tolist()) for job in jobs]
    assert drawn == [{1, 2}, {1}]


def test_a_peer_may_break_ties_but_not_miss_a_value():
    x = torch.tensor([[3.0, 1.0, 3.0, 2.0]])
    verdicts = [
        wrong_values(x, (x[:, picks], torch.tensor([picks])), 2, True)
        for picks in ([2, 0], [0, 3], [0, 0])
    ]
    assert verdicts == ["", "not the top k", "repeated index"]


def test_every_trial_can_be_built_and_is_judged():
    assert [Case.named(case.name) for case in CASES] == CASES
    everything = [trial for suite in suites.SUITES.values() for trial in suite.trials()]
    everything = [trial for trial in everything if type(trial) is Trial]
    for trial in {replace(t, group="", rows=5, n=40, k=3) for t in everything}:
        assert suites.verdict(trial, trial.input("cpu"), None)["problem"] == "", trial


def test_a_suite_runs_from_the_command_line(tmp_path, monkeypatch, capsys):
    tiny = replace(suites.SUITES["cpu"], trials=lambda: [Trial("cpu", 3, 50, 4)])
    monkeypatch.setitem(suites.SUITES, "cpu", tiny)
    assert main(["cpu", "--out", str(tmp_path / "é a")]) == 0
    (result,) = page.load(tmp_path / "é a" / "cpu.json")["results"]
    assert result["case"] == "3x50k4 float32" and result["ours"] > 0
    assert "3x50k4" in capsys.readouterr().out
    monkeypatch.setattr(suites, "topk", lambda x, k, *_, **__: x.topk(k, largest=False))
    assert main(["cpu", "--out", str(tmp_path)]) == 1


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["rase"], "no suite is called rase"),
        (["--shapes", "4x8k9"], "1 <= K <= N"),
        (["--cases", "("], "missing )"),
        (["--cases", "fp8"], "no case matches"),
    ],
)
def test_bad_arguments_are_explained(arguments, message, capsys):
    with pytest.raises(SystemExit):
        main(arguments)
    assert message in capsys.readouterr().err
