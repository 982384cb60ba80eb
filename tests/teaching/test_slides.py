import shutil

import nbformat
import pytest
from bs4 import BeautifulSoup
from typer.testing import CliRunner

from course_lib.teaching import catalog, material
from course_lib.teaching.authoring.notebooks import pictures
from course_lib.teaching.command.cli import app
from course_lib.teaching.slides import cut

LESSON = "01_shapes_and_strides"


def read(lesson):
    return nbformat.read(material.NOTEBOOKS / f"{lesson}.ipynb", as_version=4)


@pytest.fixture(scope="module")
def deck(tmp_path_factory):
    folder = tmp_path_factory.mktemp("talk") / "día one"
    assert CliRunner().invoke(app, ["slides", "01", "--to", str(folder)]).exit_code == 0
    return folder / f"{LESSON}.slides.html"


def test_a_deck_holds_every_picture_and_needs_no_other_file(deck):
    page = BeautifulSoup(deck.read_text(encoding="utf-8"), "html.parser")
    sources = [tag["src"] for tag in page.select("[src]")]
    assert len(sources) == len(list(pictures(read(LESSON)))) > 0
    assert all(source.startswith("data:") for source in sources)
    assert all(tag["href"].startswith("http") for tag in page.select("[href]"))
    assert not page.select("link")


def test_every_exercise_of_the_course_has_a_slide():
    for lesson in catalog.lessons():
        shown = "\n".join(slide.cell.source for slide in cut(read(lesson.name)))
        for exercise in lesson.exercises:
            assert exercise.statement in shown


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_keys_turn_slides_and_show_notes(deck):
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.goto(deck.as_uri())
        assert "Shapes and strides" in page.locator("section:visible").inner_text()
        page.keyboard.press("ArrowRight")
        assert page.locator("h2:visible").inner_text() == "A transpose that moves nothing"
        assert page.locator("aside:visible").count() == 0
        page.keyboard.press("n")
        assert page.locator("aside:visible").count() == 1
