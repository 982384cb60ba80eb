"""`course slides`: what goes on a slide, what goes in its notes, and that every one fits."""

import shutil

import nbformat
import pytest
from bs4 import BeautifulSoup
from nbformat import v4

from course_lib.teaching import catalog, material, slides
from course_lib.teaching.authoring.notebooks import pictures
from course_lib.teaching.slides.cutting import cut

LESSON = "01_shapes_and_strides"
MEASURE = """() => Reveal.getSlides().map((slide, number) => {
  Reveal.slide(number);
  const range = document.createRange();
  range.selectNodeContents(slide.querySelector(".frame"));
  const boxes = [...range.getClientRects()], body = slide.querySelector(".body");
  return {
    number: number + 1,
    right: Math.max(...boxes.map(box => box.right)),
    bottom: Math.max(...boxes.map(box => box.bottom)),
    scale: body.getBoundingClientRect().width / body.offsetWidth,
    text: body.innerText.length,
    stretch: Math.max(0, ...[...body.querySelectorAll("img")].map(
      image => image.getBoundingClientRect().width / image.naturalWidth)),
  };
})"""


def read(lesson):
    return nbformat.read(material.NOTEBOOKS / f"{lesson}.ipynb", as_version=4)


def text(html):
    return BeautifulSoup("".join(html), "html.parser").text


def shown(slide):
    return text(block.html for block in slide.blocks)


def slides_of(*sources):
    """Sources in backticks are code cells."""
    cells = [
        v4.new_code_cell(source.strip("`")) if source[0] == "`" else v4.new_markdown_cell(source)
        for source in ("# Title", *sources)
    ]
    return cut(v4.new_notebook(cells=cells))[1:]


def test_a_deck_holds_every_picture_and_needs_no_other_file(course, tmp_path):
    assert course("slides", "01", "--to", tmp_path / "día one").returncode == 0
    deck = tmp_path / "día one" / f"{LESSON}.slides.html"
    page = BeautifulSoup(deck.read_text(encoding="utf-8"), "html.parser")
    sources = [tag["src"] for tag in page.select("[src]")]
    assert len(sources) == len(list(pictures(read(LESSON)))) > 0
    assert all(source.startswith("data:") for source in sources)
    assert all(tag["href"].startswith("http") for tag in page.select("[href]"))
    assert not page.select("link")


def test_an_exercise_is_shown_with_what_it_asks_about():
    questions, bug = slides_of("## A", '`check("who_wins")`', '`check("knock_out")`')
    assert "top_k([4, 6, 4, 1, 4], 3)" in shown(questions) and "[1, 0, 2]" not in shown(questions)
    assert "remaining[best] = 0" in shown(bug) and "Mend it" in shown(bug)


def test_an_exercise_on_the_lessons_output_is_shown_with_it():
    (slide,) = (s for s in cut(read("20_measure_it")) if "read_the_report.py" in shown(s))
    assert "dram__bytes_read.sum" in shown(slide)


def test_every_exercise_of_the_course_has_a_slide():
    for lesson in catalog.lessons():
        everything = "".join(map(shown, cut(read(lesson.name))))
        assert all(exercise.file.as_posix() in everything for exercise in lesson.exercises)


def test_notes_go_with_the_slide_that_they_are_about():
    cells = ["## A\n\nTo one.", "`one`", "On one.\n\nTo two.", "`two`", "On two.\n\n## B\n\nTo 3."]
    cells += ["`three`", "On three. To four:", "`four`", "On four."]
    notes = [[text(note) for note in slide.notes] for slide in slides_of(*cells)]
    assert notes == [
        ["To one.", "On one."],
        ["To two.", "On two."],
        ["To 3.", "On three. To four:"],
        ["... To four:", "On four."],
    ]


def test_a_long_listing_or_table_goes_on_over_several_slides_and_loses_nothing():
    lines = [f"x_{n} = {n} < 1" for n in range(100)]
    parts = slides_of("## A", "`" + "\n".join(lines) + "`")
    assert len(parts) == 4 and "\n".join(map(shown, parts)).split("\n") == lines

    parts = slides_of("## A\n\n| head |\n|--|\n" + "".join(f"| {n} |\n" for n in range(40)))
    words = [shown(part).split() for part in parts]
    assert len(parts) == 3 and all(part[0] == "head" for part in words)
    assert [word for part in words for word in part[1:]] == list(map(str, range(40)))


def test_a_formula_is_typeset():
    (slide,) = slides_of("## A\n\n$$a \\times b$$")
    assert "<math" in slide.blocks[0].html and shown(slide).strip() == "a\N{MULTIPLICATION SIGN}b"


@pytest.fixture(scope="module")
def show(tmp_path_factory):
    """Opens a lesson's deck on a 1280 x 720 screen with no network."""
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1280, "height": 720}, offline=True)
        page.set_default_timeout(180_000)

        def show(lesson):
            path = tmp_path_factory.mktemp("talk") / "día one.html"
            path.write_text(slides.deck(lesson), encoding="utf-8")
            page.goto(path.as_uri())
            page.wait_for_function("Reveal.isReady()")
            return page

        yield show


@pytest.mark.slow
def test_every_slide_fits_the_screen_legibly_and_no_picture_is_stretched(show):
    faults = [
        (lesson.number, slide)
        for lesson in catalog.lessons()
        for slide in show(lesson).evaluate(MEASURE)
        if not (0 < slide["right"] <= 1280 and 0 < slide["bottom"] <= 720)
        or slide["stretch"] > 1.001
        or (slide["text"] and slide["scale"] < 0.75)
    ]
    assert not faults


@pytest.mark.slow
def test_notes_are_in_the_speakers_window_and_never_on_the_screen(show):
    page = show(catalog.lessons(["01"])[0])
    page.keyboard.press("ArrowRight")
    with page.expect_popup() as opened:
        page.keyboard.press("s")
    speaker = opened.value
    speaker.frame_locator("#current-slide iframe").locator(".ready section.present").wait_for()
    page.keyboard.press("ArrowRight")
    note = page.locator(".present .notes p").first.text_content()
    speaker.locator(".speaker-controls-notes").get_by_text(note).wait_for(timeout=180_000)
    assert page.evaluate("Reveal.getIndices().h") == 2
    assert not page.locator(".notes:visible, .speaker-notes:visible").count()
    speaker.close()
