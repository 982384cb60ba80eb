"""Mutation testing finds a check that passes wrong work, and its excuses stay up to date."""

import pytest

from course_lib.teaching import catalog, material
from course_lib.teaching.checking.supervisor import Supervisor

mutation = pytest.importorskip("course_lib.teaching.authoring.mutation")
EXCUSING = [path.parent.name[1:] for path in material.LESSONS.glob("*/equivalent.toml")]


@pytest.mark.slow
def test_a_wrong_mutant_is_killed_and_one_with_no_excuse_survives(monkeypatch):
    monkeypatch.setattr(mutation, "equivalent", lambda _: set())
    with Supervisor(trusted=True) as supervisor:
        fates = {m.line: fate for fate, m in mutation.fates(catalog.find("best_index"), supervisor)}
    assert fates["if scores[i] >= scores[best]:"] == "killed"
    assert fates["for i in range( 0, len(scores)):"] == "survived"


@pytest.mark.slow
@pytest.mark.parametrize("lesson", sorted(EXCUSING))
def test_every_excused_line_is_still_a_mutant(lesson):
    for exercise in catalog.exercises([lesson]):
        if excused := mutation.equivalent(exercise):
            assert excused <= {mutant.line for mutant in mutation.mutants(exercise)}
