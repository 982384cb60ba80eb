"""Compiled kernels on disk: found again when they are right for this machine, and only then."""

import pytest
import torch

cutlass = pytest.importorskip("cutlass")

from course_lib.topk import cute_cache  # noqa: E402
from course_lib.topk.cute_backend import backend, compiled, rules  # noqa: E402

LONG_ROW = torch.empty(1, 2**24, device="meta")
VARIANT = backend.steps_for(LONG_ROW, 8, True, True, rules.H100)[0].variant
CALL = (compiled.LAUNCHES[type(VARIANT)], VARIANT, "sm_90a")


@pytest.fixture
def builds_in_a_new_process(tmp_path, monkeypatch):
    """A function that asks for the kernel as a new process would, and says if it was compiled."""
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "caché with spaces"))
    builds, build = [], cute_cache.build
    monkeypatch.setattr(cute_cache, "build", lambda *a, **k: builds.append(a) or build(*a, **k))

    def ask():
        builds.clear()
        monkeypatch.setattr(cute_cache, "_loaded", {})
        assert cute_cache.kernel(*CALL) is cute_cache.kernel(*CALL)
        return bool(builds)

    return ask


def test_a_kernel_is_found_again_unless_its_file_is_damaged(builds_in_a_new_process, tmp_path):
    assert [builds_in_a_new_process() for _ in range(2)] == [True, False]
    (file,) = tmp_path.rglob("kernel_*")
    whole = file.read_bytes()
    for damaged in (b"", whole[: len(whole) // 2], whole[:-9] + b"?" + whole[-8:]):
        file.write_bytes(damaged)
        assert [builds_in_a_new_process() for _ in range(2)] == [True, False]


def test_it_works_without_a_folder_to_write_to(builds_in_a_new_process, tmp_path):
    (tmp_path / "caché with spaces").write_text("a file, which not even root can put a folder in")
    assert [builds_in_a_new_process() for _ in range(2)] == [True, True]


def test_the_name_changes_with_the_cpu_the_compiler_and_its_settings(tmp_path, monkeypatch):
    cpu = tmp_path / "cpuinfo"
    cpu.write_text("cpu MHz : 1\nflags : avx2 avx512f\n")
    monkeypatch.setattr(cute_cache, "CPU_INFO", cpu)
    names = [cute_cache.name_of(*CALL)]
    cpu.write_text("cpu MHz : 2\nflags : avx2 avx512f\n")
    assert cute_cache.name_of(*CALL) == names[0]
    for change in [
        lambda: cpu.write_text("flags : avx2\n"),
        lambda: monkeypatch.setattr(cutlass, "CUDA_VERSION", "another build"),
        lambda: monkeypatch.setattr(cutlass, "__version__", "0"),
        lambda: monkeypatch.setenv("CUTE_DSL_ENABLE_ASSERTIONS", "1"),
    ]:
        change()
        names.append(cute_cache.name_of(*CALL))
    assert len({*names, cute_cache.name_of(*CALL[:2], "sm_80")}) == 6


def test_it_changes_with_any_source_of_the_library(tmp_path):
    assert cute_cache.SOURCES.name == "topk"
    source = tmp_path / "cute_backend" / "kernels" / "bound.py"
    source.parent.mkdir(parents=True)
    digest = cute_cache.digest_of_sources.__wrapped__
    digests = [digest(tmp_path)]
    for path, text in [(source, "1"), (source, "2"), (tmp_path / "formats.py", "1")]:
        path.write_text(text)
        digests.append(digest(tmp_path))
    assert len(set(digests)) == 4


@pytest.mark.parametrize("x", [LONG_ROW, torch.empty(4, 64, device="meta")], ids=["long", "short"])
def test_dependent_launch_can_be_switched_off(x, monkeypatch):
    for setting, dependent in [("1", True), ("0", False)]:
        monkeypatch.setenv("COURSE_LIB_DEPENDENT_LAUNCH", setting)
        steps = backend.steps_for(x, 8, True, True, rules.H100)
        assert {step.variant.dependent for step in steps} == {dependent}
