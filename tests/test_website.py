"""The site's builder on a small course, and the real one's reference and pictures."""

import base64
import pkgutil
import re
import shutil
import subprocess
import sys

import pytest
from bs4 import BeautifulSoup

from course_lib.teaching import material
from course_lib.teaching.authoring.notebooks import pictures

pytest.importorskip("myst_nb")
pytestmark = pytest.mark.slow
LESSON = "02_nested_layouts"


@pytest.fixture
def root(tmp_path):
    root = tmp_path / "my course"
    shutil.copytree(material.EXERCISES / LESSON, root / "exercises" / LESSON)
    (root / "docs").mkdir()
    (root / "docs" / "manual.md").write_text("# Manual\n\n## Zeugma\n", encoding="utf-8")
    (root / "README.md").write_text("# Course\n\n[a](docs/manual.md#zeugma)\n", encoding="utf-8")
    return root


def add_notebook(root, exercise):
    import nbformat
    from nbformat import v4

    card = f'<a href="../exercises/{LESSON}/{exercise}.py">open</a>'
    check = v4.new_code_cell(
        "check()", outputs=[v4.new_output("display_data", {"text/html": card})]
    )
    text = v4.new_markdown_cell("# Lesson\n\n## Tiles\n\n$$a \\times b$$")
    stored = nbformat.read(material.NOTEBOOKS / f"{LESSON}.ipynb", as_version=4)
    _, png = next(pictures(stored))
    shown = {"image/png": base64.b64encode(png).decode(), "text/plain": "<picture: two <b> rows>"}
    draw = v4.new_code_cell("draw()", outputs=[v4.new_output("display_data", shown)])
    notebook = v4.new_notebook(cells=[text, check, draw])
    notebook.metadata.language_info = {"name": "python"}
    (root / "notebooks").mkdir()
    nbformat.write(notebook, root / "notebooks" / f"{LESSON}.ipynb")


def build(root, site):
    command = [sys.executable, "-m", "website", str(site), "--root", str(root)]
    return subprocess.run(command, cwd=material.ROOT, capture_output=True, text=True)


def test_a_site_has_navigation_and_search_and_survives_a_failed_build(root, tmp_path):
    site = tmp_path / "site"
    add_notebook(root, "z_order")
    done = build(root, site)
    assert done.returncode == 0, done.stderr
    assert f"notebooks/{LESSON}.html" in (site / "index.html").read_text(encoding="utf-8")
    assert "Zeugma" in (site / "searchindex.js").read_text(encoding="utf-8")

    page = BeautifulSoup((site / f"notebooks/{LESSON}.html").read_bytes(), "html.parser")
    assert page.math.text == "a\N{MULTIPLICATION SIGN}b" and "times" not in page.article.text
    assert not page.select('script[src^="http"]')
    (picture,) = page.select("article img")
    assert picture["alt"] == "Tiles: two <b> rows" and picture.parent["href"] == picture["src"]

    links = "# Course\n\n[a](docs/gone.md) [b](docs/manual.md#lost) [c](no.py) ![d](no.png)\n"
    (root / "README.md").write_text(links, encoding="utf-8")
    done = build(root, site)
    assert done.returncode == 1
    assert all(name in done.stderr for name in ("docs/gone", "lost", "no.py", "no.png"))
    assert "zeugma" in (site / "index.html").read_text(encoding="utf-8")


def test_a_broken_link_in_a_stored_output_fails_the_build(root, tmp_path):
    add_notebook(root, "renamed")
    done = build(root, tmp_path / "site")
    assert done.returncode == 1 and "#renamed" in done.stderr


def test_a_folder_of_other_files_is_not_replaced(root):
    done = build(root, root / "docs")
    assert done.returncode == 1 and "holds other files" in done.stderr
    assert (root / "docs" / "manual.md").exists()


def test_every_stored_picture_has_words_of_its_own():
    from website.pictures import descriptions

    notebooks = sorted(material.NOTEBOOKS.glob("*.ipynb"))
    words = [text for notebook in notebooks for _, text in descriptions(notebook)]
    assert words and not [text for text in words if not re.search(": .", text) or "={" in text]


@pytest.fixture(scope="module")
def reference():
    """Each module's page."""
    pytest.importorskip("cutlass")
    from website.reference import pages

    return {path.split("/")[1].removesuffix(".md"): t for path, t in pages(material.ROOT).items()}


def entries(page):
    return dict(re.findall(r"^`{6}\{py:\w+\} (\w+)[^\n]*(.*?)^`{6}$", page, re.M | re.S))


def has(reference, module, name):
    page = reference.get(module, "")
    homes = re.findall(rf"\{{py:obj\}}`~([\w.]+)\.{name}`", page)
    return any(name in entries(text) for text in [page, *map(reference.get, homes)])


def test_the_reference_has_every_name_of_every_all(reference):
    modules = {
        name: module for name, module in sys.modules.items() if name.startswith("course_lib")
    }
    wanted = [(m, name) for m in modules for name in vars(modules[m]).get("__all__", ())]
    assert {("course_lib.layout", "size"), ("course_lib.teaching", "check")} < set(wanted)
    assert not [pair for pair in wanted if not has(reference, *pair)]


def test_the_reference_has_every_name_that_the_manual_shows(reference):
    pages = [material.ROOT / "README.md", *material.ROOT.glob("docs/*.md")]
    manual = "\n".join(page.read_text(encoding="utf-8") for page in pages)
    wanted = {
        (module, name.strip())
        for module, names in re.findall(r"from (course_lib[\w.]*) import ([\w, ]+)", manual)
        for name in names.partition(" as ")[0].split(",")
    }
    wanted |= set(re.findall(r"`(course_lib[\w.]*)[.:](\w+)`", manual))
    assert ("course_lib.teaching.simulator", "simulate") in wanted
    missing = [
        (m, n) for m, n in wanted if not has(reference, m, n) and f"{m}.{n}" not in reference
    ]
    assert not missing


def test_every_public_function_and_class_has_a_description_and_an_example(reference):
    from website.public import MODULES

    lacking = [
        f"{module}:{name}"
        for module in MODULES
        for name, text in entries(reference[module]).items()
        if callable(pkgutil.resolve_name(f"{module}:{name}"))
        and (
            not re.search("```(pycon|python)", text) or text.strip().startswith(("As used", "```"))
        )
    ]
    assert not lacking, "Give each a docstring, and a >>> in it or a use in the manual."
