"""A learner's first minutes, in real JupyterLab in a real browser."""

import json
import os
import re
import shutil
import socket
import subprocess
import sys
import time
import urllib.error
import urllib.request

import pytest

from course_lib.teaching import catalog

playwright = pytest.importorskip("playwright.sync_api")
BROWSER = shutil.which("chromium") or shutil.which("chromium-browser")
PATIENCE = 180  # seconds; every wait ends as soon as its condition holds
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not BROWSER, reason="needs chromium on PATH")]


@pytest.fixture
def server(workspace, course_command, tmp_path, monkeypatch):
    """`course lab`, with settings of its own. Yields what Jupyter says about the server."""
    for name in ("JUPYTER_RUNTIME_DIR", "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "IPYTHONDIR"):
        monkeypatch.setenv(name, str(tmp_path / name))
    # Have cells that are scrolled out of sight in the page too, so that they can be found.
    settings = tmp_path / "JUPYTER_CONFIG_DIR/lab/user-settings/@jupyterlab/notebook-extension"
    settings.mkdir(parents=True)
    (settings / "tracker.jupyterlab-settings").write_text('{"windowingMode": "none"}')
    with socket.create_server(("localhost", 0)) as unused:
        port = unused.getsockname()[1]

    log = tmp_path / "lab.log"
    command = [*course_command, "lab", "--no-browser", f"--port={port}"]
    with open(log, "w") as output, subprocess.Popen(command, stderr=output) as lab:
        try:
            deadline = time.monotonic() + PATIENCE
            while "is running at" not in log.read_text():
                assert lab.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield json.loads(next(tmp_path.glob("*/jpserver-*.json")).read_text())
        finally:
            lab.terminate()


@pytest.fixture
def page(server):
    with playwright.sync_playwright() as driver:
        browser = driver.chromium.launch(executable_path=BROWSER, args=["--disable-quic"])
        page = browser.new_page(viewport={"width": 1300, "height": 900})
        page.set_default_timeout(PATIENCE * 1000)
        playwright.expect.set_options(timeout=PATIENCE * 1000)
        yield page
        browser.close()


def lesson(page, title):
    """The open notebook with this title, once it is in sight."""
    panel = page.locator(".jp-NotebookPanel").filter(has=page.locator("h1", has_text=title))
    playwright.expect(panel).to_be_visible()
    playwright.expect(panel.locator(".jp-Notebook-ExecutionIndicator")).to_have_attribute(
        "data-status", "idle"
    )
    return panel


def run_all(page, panel):
    """Run All. JupyterLab can drop the run while its kernel is starting, leaving blank prompts."""
    prompt = panel.locator(".jp-CodeCell .jp-InputPrompt").last
    for _ in range(3):
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu-itemLabel").get_by_text("Run All Cells", exact=True).click()
        playwright.expect(prompt).not_to_have_text(re.compile(r"\d"))  # the stored count has gone
        page.wait_for_timeout(500)  # a prompt is blank for a moment before it shows a star
        playwright.expect(prompt).not_to_contain_text("*")
        if re.search(r"\d", prompt.inner_text()):
            return
    pytest.fail("Run All never reached the last cell")


def test_a_lesson_is_run_an_exercise_is_mended_and_a_slider_moves(server, page, save):
    exercise = catalog.find("best_index")
    path = save("best_index", "def best_index(scores):\n    return 0\n")

    assert server["hostname"] == "localhost" and server["token"]
    with pytest.raises(urllib.error.HTTPError, match="403"):
        urllib.request.urlopen(f"{server['url']}api/contents")

    page.goto(f"{server['url']}?token={server['token']}")
    first = lesson(page, "Start here")
    run_all(page, first)
    cell = first.locator(".jp-CodeCell").filter(has_text='check("best_index")')
    playwright.expect(cell).to_contain_text("failed: best_index")
    playwright.expect(cell.locator("img")).to_be_visible()
    playwright.expect(first.locator(".jp-CodeCell").last).to_contain_text("1 failed")

    cell.get_by_role("link", name="open best_index.py").click()
    page.locator(".jp-FileEditor .cm-content").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(exercise.solution())
    with page.expect_response(lambda r: r.request.method == "PUT" and path.name in r.url):
        page.keyboard.press("ControlOrMeta+s")
    page.get_by_role("tab", name=re.compile("00_start_here")).click()
    cell.locator(".cm-content").click()
    page.keyboard.press("ControlOrMeta+Enter")
    playwright.expect(cell).to_contain_text("passed: best_index")

    first.get_by_role("link", name=re.compile("01 · ")).click()
    second = lesson(page, "Shapes and strides")
    run_all(page, second)
    widget = second.locator(".widget-vbox").first
    before = widget.locator("img").get_attribute("src")
    widget.get_by_role("slider").first.press("ArrowRight")
    playwright.expect(widget.locator("img")).not_to_have_attribute("src", before)
    assert not page.get_by_text("Jupyter news").count()

    # An exercise's file says to run `hint`, which this lesson does not import.
    last = second.locator(".jp-CodeCell").last
    last.locator(".cm-content").click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text('hint("stretch")')
    page.keyboard.press("ControlOrMeta+Enter")
    playwright.expect(last).to_contain_text("Hint 1 of 3")


def listing_style(page):
    listing = page.locator(".jp-RenderedMarkdown pre code").first
    return listing.evaluate("element => getComputedStyle(element).whiteSpace")


def test_listings_do_not_wrap_before_any_cell_has_run(server, page):
    page.goto(f"{server['url']}?token={server['token']}")
    lesson(page, "Start here")
    assert listing_style(page) == "pre"


def test_setup_unwraps_listings_where_the_server_has_no_stylesheet(server, page):
    page.route("**/custom/custom.css", lambda request: request.abort())
    page.goto(f"{server['url']}?token={server['token']}")
    panel = lesson(page, "Start here")
    assert listing_style(page) == "pre-wrap"
    run_all(page, panel)
    assert listing_style(page) == "pre"


def test_a_saved_lesson_keeps_its_still_picture_and_links_to_the_manual(server, page, workspace):
    address = (
        f"{server['url']}lab/tree/notebooks/01_shapes_and_strides.ipynb?token={server['token']}"
    )
    page.goto(address)
    panel = lesson(page, "Shapes and strides")
    run_all(page, panel)
    playwright.expect(panel.locator(".widget-vbox").first).to_be_visible()
    with page.expect_response(lambda r: r.request.method == "PUT" and "01_shapes" in r.url):
        page.keyboard.press("ControlOrMeta+s")

    headers = {"Authorization": f"token {server['token']}"}
    for session in page.request.get(f"{server['url']}api/sessions", headers=headers).json():
        page.request.delete(f"{server['url']}api/sessions/{session['id']}", headers=headers)
    page.goto(address)
    panel = lesson(page, "Shapes and strides")
    cell = panel.locator(".jp-CodeCell").filter(has_text="explore_strides(").first
    playwright.expect(cell.locator(".jp-RenderedImage img")).to_be_visible()
    assert not page.get_by_text("Error displaying widget").count()

    panel.locator("a[href*='layouts.md']").first.click()
    playwright.expect(page.locator(".jp-MarkdownViewer h1")).to_contain_text("Layouts")

    page.get_by_role("menuitem", name="File", exact=True).click()
    page.locator(".lm-Menu-itemLabel").get_by_text("New", exact=True).click()
    page.locator(".lm-Menu-itemLabel").get_by_text("Terminal", exact=True).click()
    page.locator(".jp-Terminal .xterm-screen").click()
    found = workspace.root / "path"
    for _ in range(PATIENCE):  # keys that are typed before the shell is ready are lost
        page.keyboard.type(f'echo $PATH > "{found}"\n')
        page.wait_for_timeout(1000)
        if found.exists() and found.read_text():
            break
    assert os.path.dirname(sys.executable) in found.read_text().strip().split(os.pathsep)
