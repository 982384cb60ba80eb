"""docs/topk.md's way to install the library without the course."""

import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
REQUIREMENTS = (ROOT / "requirements-library.txt").read_text().splitlines()[1:]

PROGRAM = """
import importlib.util, sys
sys.modules.update(dict.fromkeys(set(sys.argv[1:]) - set(sys.modules)))  # these cannot be imported
import torch
import course_lib.interop, course_lib.layout, course_lib.tensor
from course_lib.topk import dispatch, topk
assert topk(torch.tensor([2.0, 7.0, 7.0]), 2).indices.tolist() == [1, 2]
for name, language in dispatch.LANGUAGES.items():
    if importlib.util.find_spec(language):
        assert not isinstance(dispatch.load(name), str), dispatch.load(name)
if importlib.util.find_spec("cutlass"):
    from course_lib.topk.cute_backend import backend, compiled, rules
    (step,) = backend.steps_for(torch.empty(4, 64), 2, True, True, rules.H100)
    compiled.kernel(step.variant, "sm_90a")
"""


def installed_by(requirements):
    """The names of the distributions that pip would install for these."""
    found, waiting = set(), [(Requirement(line), "") for line in requirements]
    while waiting:
        wanted, extra = waiting.pop()
        if wanted.marker is None or wanted.marker.evaluate({"extra": extra}):
            for its_extra in ("", *wanted.extras):
                if (key := (canonicalize_name(wanted.name), its_extra)) not in found:
                    found.add(key)
                    needs = metadata.requires(wanted.name) or []
                    waiting += [(Requirement(line), its_extra) for line in needs]
    return {name for name, _ in found}


def test_the_requirements_are_among_the_projects_own():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    assert set(REQUIREMENTS) < set(project["dependencies"])


@pytest.mark.slow
def test_the_library_works_with_those_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    present = installed_by(REQUIREMENTS) | {"course-lib"}
    absent = [
        module
        for module, owners in metadata.packages_distributions().items()
        if present.isdisjoint(map(canonicalize_name, owners))
    ]
    assert {"jupyterlab", "matplotlib", "rich"} <= set(absent)
    run = subprocess.run([sys.executable, "-c", PROGRAM, *absent], capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
