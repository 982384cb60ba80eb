"""What a new user installs is what has been tested."""

import sys
import tomllib

import pytest
from packaging.requirements import Requirement

from course_lib.teaching import machine, material

PROJECT = tomllib.loads((material.ROOT / "pyproject.toml").read_text())["project"]
RANGES = {r.name: r for r in map(Requirement, PROJECT["dependencies"])}
LINES = (material.ROOT / "constraints.txt").read_text().splitlines()
PINS = {r.name: r for r in (Requirement(line) for line in LINES if not line.startswith("#"))}


@pytest.mark.parametrize("name", ["torch", "triton", "nvidia-cutlass-dsl"])
def test_a_package_whose_private_names_we_use_is_pinned_and_capped_at_a_minor_version(name):
    (pin,) = PINS[name].specifier
    assert pin.operator == "==" and pin.version in RANGES[name].specifier
    assert f"{pin.version.partition('.')[0]}.999" not in RANGES[name].specifier


def test_python_3_15_gets_the_course_without_cute_and_is_told_why(monkeypatch):
    newer = {"python_version": "3.15", "sys_platform": "linux"}
    assert not RANGES["nvidia-cutlass-dsl"].marker.evaluate(newer)
    assert not any(pin.marker.evaluate(newer) for pin in PINS.values())
    with monkeypatch.context() as patch:
        patch.setattr(sys, "version_info", (3, 15, 0))
        patch.setattr(sys, "platform", "linux")
        patch.setattr(machine, "is_installed", lambda _: False)
        advice = machine.why_unavailable(["cutlass"])
    assert "Python 3.14" in advice
