"""A released workspace opens whole, and a program that follows a released manual keeps working.

Each archive here is frozen at the commit that names it, and must never change. It holds that
commit's manual, and a workspace in which every exercise is solved and every file has a note typed
into it. `ce50cbb` also has `second_look.py`, from d706e25.
"""

import doctest
import shutil
import tarfile
from pathlib import Path

import pytest

from course_lib.teaching import catalog, material
from course_lib.teaching.authoring import notebooks
from course_lib.teaching.checking.checker import without_running
from course_lib.teaching.checking.supervisor import Supervisor
from course_lib.teaching.machine import why_unavailable
from course_lib.teaching.migration import changes
from course_lib.teaching.workspace import Workspace
from course_lib.teaching.workspace.upgrade import Upgrade

ARCHIVES = sorted(Path(__file__).parent.glob("*.tar.xz"))
# Examples that must still run, but may print other counts: see CHANGELOG.md.
MAY_PRINT_OTHERWISE = {"simulator.md": [], "read-only.md": ["with trace():"]}


def frozen(pattern):
    """A test's parameters: each archive with each of its files that match."""
    found = []
    for archive in ARCHIVES:
        with tarfile.open(archive) as files:
            paths = [Path(name) for name in files.getnames() if Path(name).match(pattern)]
        found += [pytest.param(archive, p, id=f"{archive.name[:7]}-{p.stem}") for p in paths]
    return found


class Release:
    """One archive, unpacked twice: as it was, and after `course init`."""

    def __init__(self, archive, folder):
        self.before = folder / "before"
        shutil.unpack_archive(archive, self.before, filter="data")
        self.workspace = Workspace(shutil.copytree(self.before / "workspace", folder / "after é"))
        self.upgrade = self.workspace.init()


@pytest.fixture(scope="module")
def releases(tmp_path_factory):
    return {archive: Release(archive, tmp_path_factory.mktemp("release")) for archive in ARCHIVES}


@pytest.fixture(scope="module")
def supervisor():
    with Supervisor(trusted=True) as supervisor:
        yield supervisor


@pytest.mark.parametrize("archive", ARCHIVES, ids=lambda archive: archive.name[:7])
def test_nothing_that_the_learner_typed_is_lost(releases, archive):
    release = releases[archive]
    old, new = release.before / "workspace", release.workspace.root
    in_sight = {path.read_bytes() for path in new.glob("[!.]*/**/*") if path.is_file()}
    for path in [*old.rglob("*.py"), *old.rglob("*.ipynb")]:
        assert path.read_bytes() in in_sight, path
    for path in [*old.glob("exercises/*/*.py"), *old.glob("notebooks/*.ipynb")]:
        name = path.relative_to(old).as_posix()
        today = new / release.upgrade.set_aside.get(name, name)
        assert today.parent == (new / name).parent
        assert f"My note on {path.stem}: déjà vu." in today.read_text(encoding="utf-8")
    assert not release.upgrade.unreadable
    assert release.workspace.init() == Upgrade()


@pytest.mark.slow
@pytest.mark.parametrize(("archive", "path"), frozen("exercises/*/*.py"))
def test_an_answer_still_passes_or_is_named_as_retired(releases, supervisor, archive, path):
    release = releases[archive]
    if successor := changes().retired.get(path.stem):
        assert any(path.name in line and successor in line for line in release.workspace.retired())
        name = path.relative_to("workspace")
        assert (release.workspace.root / name).read_bytes() == (release.before / path).read_bytes()
        return
    exercise = catalog.find(path.stem)
    source = release.workspace.read(exercise)
    result = without_running(exercise, source) or supervisor.judge(exercise, source)
    if result.status == "skipped":
        pytest.skip(result.message)
    assert result.status == "passed", str(result)


@pytest.mark.slow
@pytest.mark.parametrize(("archive", "path"), frozen("notebooks/*.ipynb"))
def test_an_edited_notebook_still_runs_or_has_the_new_one_beside_it(releases, archive, path):
    release, name = releases[archive], path.relative_to("workspace").as_posix()
    today = release.workspace.root / name
    if name in release.upgrade.set_aside:
        assert today.read_bytes() == (material.NOTEBOOKS / path.name).read_bytes()
    else:
        assert "My note" in notebooks.execute(today).cells[-1].source


@pytest.mark.slow
@pytest.mark.parametrize(("archive", "path"), frozen("manual/*.md"))
def test_the_manuals_examples_still_work(releases, archive, path):
    if path.name == "simulator.md" and (reason := why_unavailable(["cutlass"])):
        pytest.skip(reason)
    text = (releases[archive].before / path).read_text(encoding="utf-8")
    page = doctest.DocTestParser().get_doctest(text, {"__name__": "__main__"}, path.name, None, 0)
    for example in page.examples:
        if example.source.startswith(tuple(MAY_PRINT_OTHERWISE.get(path.name, ()))):
            example.want = "..."
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(page)
    assert attempted and not failed
