"""The CuTe kernels that these tests run are in kernels/."""

import functools
from pathlib import Path

import pytest

from course_lib.teaching.checking.runner import import_file
from course_lib.teaching.cute_checks.device import gpu_runs_dsl

KERNELS = Path(__file__).parent / "kernels"
collect_ignore = ["kernels"]


@pytest.fixture(scope="session")
def dsl():
    return pytest.importorskip("cutlass")


@pytest.fixture(scope="session")
def kernels(dsl):
    """A file of kernels, by its stem."""
    return functools.cache(lambda name: import_file(KERNELS / f"{name}.py"))


@pytest.fixture(scope="session")
def card():
    if not gpu_runs_dsl():
        pytest.skip("needs the CuTe DSL and a card of compute capability 8.0")
