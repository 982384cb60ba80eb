"""`course hub`: the list of names, and the real JupyterHub in a real browser."""

import contextlib
import csv
import os
import re
import shutil
import signal
import socket
import ssl
import subprocess
import tempfile
import time
import urllib.request
from pathlib import Path

import psutil
import pytest

from course_lib.teaching import catalog
from course_lib.teaching.errors import CourseError
from course_lib.teaching.hub import roster

pytest.importorskip("jupyterhub")
PATIENCE = 300  # seconds; every wait ends as soon as its condition holds
ANA, BO, CY = "Test-only Ana García", "Test-only Bo", "Test-only Cy"
# The hub gets its own copy of /etc, so not even a killed test leaves the machine an account.
PRIVATE = """
mount -t overlay -o "lowerdir=/etc,upperdir=$0/etc,workdir=$0/etc-work" overlay /etc &&
mount -t tmpfs tmpfs /var/log && exec "$@"
"""


def test_a_list_is_read_as_people_save_it(tmp_path):
    path = tmp_path / "names.txt"
    path.write_bytes("\ufeff# Monday\r\n Jose\u0301  Ruiz \r\n\r\nLi, Wei\t\r\n".encode())
    assert roster.read_names(path) == ["José Ruiz", "Li, Wei"]


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"Ana\nana\n", "line 2: ana is there twice"),
        (b"Ana\n../root\n", "line 2: start a name with"),
        (b"=1+1\n", "line 1: start a name with"),
        (b"a" * 61, "60 characters"),
        (b"# nobody\n", "has 0 names"),
        ("José".encode("latin-1"), "not UTF-8"),
    ],
)
def test_a_bad_list_is_refused(tmp_path, content, words):
    (tmp_path / "names.txt").write_bytes(content)
    with pytest.raises(CourseError, match=words):
        roster.read_names(tmp_path / "names.txt")


def test_a_name_keeps_its_account_and_never_gets_anothers(tmp_path):
    first = roster.enrol(["Ana", "Ána", "root"], [], taken=["root", "gpu-root"])
    assert [a.account for a in first] == ["gpu-ana", "gpu-ana-2", "gpu-root-2"]
    assert len({a.password for a in first}) == 3
    (tmp_path / "passwords.csv").write_bytes(roster.as_csv(first))
    later = roster.enrol(["Anà", "ÁNA"], roster.load(tmp_path / "passwords.csv"), taken=[])
    assert later[0].account == "gpu-ana-3" and later[1] == first[1]


def test_the_network_is_served_only_with_a_certificate(course, tmp_path):
    (names := tmp_path / "names.txt").write_text(ANA, encoding="utf-8")
    start = ["hub", names, "--folder", tmp_path / "hub"]
    assert "127.0.0.1 only" in course(*start, "--ip", "127.0.0.2").stderr
    assert "PEM files" in course(*start, "--ip", "127.0.0.1", "--certificate", names).stderr
    assert not (tmp_path / "hub").exists()


class Server:
    def __init__(self, top, course_command):
        self.top, self.folder = top, top / "the hub"
        for part in ("etc", "etc-work"):
            (top / part).mkdir()
        self.private = ["unshare", "--mount", "sh", "-c", PRIVATE, str(top)]
        self.command = [*self.private, *course_command, "hub", "--folder", str(self.folder)]
        with socket.create_server(("127.0.0.1", 0)) as unused:
            self.port = unused.getsockname()[1]

    def login(self, name):
        with open(self.folder / "passwords.csv", encoding="utf-8-sig") as file:
            return next((a, password) for who, a, password in csv.reader(file) if who == name)

    @contextlib.contextmanager
    def running(self, names, *options):
        (self.top / "names.txt").write_text("\n".join(names), encoding="utf-8")
        command = [*self.command, self.top / "names.txt", f"--port={self.port}", *options]
        log = self.top / "log"
        with open(log, "w") as output, subprocess.Popen(command, stderr=output) as hub:
            try:
                deadline = time.monotonic() + PATIENCE
                while "JupyterHub is now running" not in log.read_text():
                    assert hub.poll() is None and time.monotonic() < deadline
                    time.sleep(0.2)
                yield psutil.Process(hub.pid)
            finally:
                started = psutil.Process(hub.pid).children(True) if hub.poll() is None else []
                hub.send_signal(signal.SIGINT)
                hub.wait()
                print(log.read_text())
        psutil.wait_procs(started, timeout=10)
        assert not [p for p in started if p.is_running() and p.status() != psutil.STATUS_ZOMBIE]


@pytest.fixture
def server(course_command):
    if os.geteuid() != 0:
        pytest.skip("a hub makes accounts, which needs root")
    for program in ("bwrap", "configurable-http-proxy", "openssl"):
        if not shutil.which(program):
            pytest.skip(f"needs {program} on PATH")
    with tempfile.TemporaryDirectory(prefix="course-test-", dir="/var/tmp") as top:
        os.chmod(top, 0o755)  # as an instructor's home often is
        server = Server(Path(top), course_command)
        trial = subprocess.run([*server.private, "true"], capture_output=True, text=True)
        if trial.returncode:
            pytest.skip(f"needs the right to mount: {trial.stderr}")
        yield server


@pytest.fixture
def browser():
    if not shutil.which("chromium"):
        pytest.skip("needs chromium on PATH")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=shutil.which("chromium"))


def new_page(browser):
    page = browser.new_page(viewport={"width": 1300, "height": 900}, ignore_https_errors=True)
    page.set_default_timeout(PATIENCE * 1000)
    return page


def sign_in(page, url, username, password):
    page.goto(url)
    page.get_by_label("Username").fill(username)
    page.get_by_label("Password").fill(password)
    page.get_by_role("button", name="Sign in").click()


def is_refused(page, url, username, password):
    sign_in(page, url, username, password)
    return "Invalid username or password" in page.locator(".login_error").inner_text()


def lesson_00(page):
    page.locator(".jp-NotebookPanel h1", has_text="Start here").wait_for()
    page.locator('.jp-Notebook-ExecutionIndicator[data-status="idle"]').wait_for()


def type_into(page, editor, text):
    editor.click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.insert_text(text)


def run(page, code):
    """Run code in the lesson's first cell, and return what it shows."""
    cell, token = page.locator(".jp-CodeCell").first, str(time.monotonic_ns())
    type_into(page, cell.locator(".cm-content"), f"{code}\nprint({token})")
    output = cell.locator(".jp-OutputArea", has_text=re.compile(f"{token}|Traceback"))
    for _ in range(PATIENCE):
        if output.count():
            break
        # JupyterLab can drop a run while its kernel is starting.
        if "*" not in cell.locator(".jp-InputPrompt").inner_text():
            page.keyboard.press("ControlOrMeta+Enter")
        page.wait_for_timeout(1000)
    return output.inner_text()


def solve(page, name, answer):
    check = f"from course_lib.teaching import check\ncheck({name!r})"
    assert f"to do: {name}" in run(page, check)
    page.get_by_role("link", name=f"open {name}.py").first.click()
    type_into(page, page.locator(".jp-FileEditor .cm-content"), answer)
    with page.expect_response(lambda r: r.request.method == "PUT" and f"{name}.py" in r.url):
        page.keyboard.press("ControlOrMeta+s")
    page.get_by_role("tab", name=re.compile("00_start_here")).click()
    assert f"passed: {name}" in run(page, check)


def opens(page, *paths):
    """How many of these files the attendee's own code can read or append to."""
    code = (
        "def can(path, mode):\n try: return bool(open(path, mode))\n except OSError: return False\n"
        f"print('opened', sum(can(p, 'r') or can(p, 'r+') for p in {list(map(str, paths))}))"
    )
    return int(re.search(r"opened (\d+)", run(page, code))[1])


def listening(hub):
    sockets = [c for p in [hub, *hub.children(True)] for c in p.net_connections("tcp")]
    return [c.laddr.ip for c in sockets if c.status == psutil.CONN_LISTEN]


@pytest.mark.slow
def test_a_class_from_the_first_sign_in_to_the_last_account(server, browser, course):
    accounts_before = Path("/etc/passwd").read_text()
    (marks := server.top / "marks.txt").write_text("the instructor's")
    marks.chmod(0o666)
    url = f"http://127.0.0.1:{server.port}"
    tasks = {ANA: catalog.find("best_index"), BO: catalog.find("who_wins")}
    answers = {name: f"# {name}\n{task.solution()}" for name, task in tasks.items()}
    pages = {name: new_page(browser) for name in tasks}

    with server.running([ANA, BO, CY]) as hub:
        assert (
            "is running"
            in subprocess.run(
                [*server.command, "--remove-accounts"], capture_output=True, text=True
            ).stderr
        )
        assert is_refused(pages[ANA], url, server.login(BO)[0], server.login(ANA)[1])
        for name, page in pages.items():
            sign_in(page, url, *server.login(name))
        files = {}
        for name, page in pages.items():
            lesson_00(page)
            listing = page.locator(".jp-RenderedMarkdown pre code").first
            assert listing.evaluate("element => getComputedStyle(element).whiteSpace") == "pre"
            solve(page, tasks[name].name, answers[name])
            files[name] = (
                server.folder / f"homes/{server.login(name)[0]}/exercises/{tasks[name].file}"
            )
        for me, other in ((ANA, BO), (BO, ANA)):
            assert opens(pages[me], files[me]) == 1
            assert opens(pages[me], files[other], marks, server.folder / "passwords.csv") == 0
            for owner, status in ((me, 200), (other, 403)):
                address = f"{url}/user/{server.login(owner)[0]}/files/exercises/{tasks[owner].file}"
                tab = pages[me].context.request.get(address, timeout=PATIENCE * 1000)
                assert (tab.status, f"# {owner}" in tab.text()) == (status, owner == me)
        assert set(listening(hub)) == {"127.0.0.1"}
        where = "import ipykernel\nprint(ipykernel.get_connection_info(unpack=True)['transport'])"
        assert run(pages[BO], where).startswith("ipc"), "others could listen to this kernel"
        for page in pages.values():
            page.goto("about:blank")

        table = server.top / "room.csv"
        assert (
            "not signed in yet" in course("report", "--hub", server.folder, "--csv", table).stdout
        )
        with open(table, encoding="utf-8-sig") as file:
            rows = list(csv.DictReader(file))
        passed = {(row["learner"], row["exercise"]) for row in rows if row["status"] == "passed"}
        assert passed == {(ANA, "best_index"), (BO, "who_wins")}
        assert {row["learner"] for row in rows} == {ANA, BO, CY}

    (files[ANA].parents[2] / "random.py").write_text("raise SystemExit")  # must not lock her out
    # Again, with a certificate, and with Bo off the list.
    pem, key = server.top / "hub.pem", server.top / "hub.key"
    make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
    make += ["-addext", "subjectAltName=IP:127.0.0.1", "-out", pem, "-keyout", key]
    subprocess.run(make, check=True, capture_output=True)
    url = f"https://127.0.0.1:{server.port}"
    with server.running([ANA, CY], "--ip=127.0.0.1", "--certificate", pem, "--key", key):
        trusting = urllib.request.HTTPSHandler(context=ssl.create_default_context(cafile=pem))
        assert urllib.request.build_opener(trusting).open(f"{url}/hub/api").status == 200
        assert is_refused(pages[BO], url, *server.login(BO))
        sign_in(pages[ANA], url, *server.login(ANA))
        lesson_00(pages[ANA])
        assert f"# {ANA}" in run(pages[ANA], f"print(open({str(files[ANA])!r}).read())")
        assert opens(pages[ANA], key) == 0

    assert "gpu-test-only-bo" in (server.top / "etc/passwd").read_text()
    subprocess.run([*server.command, "--remove-accounts"], check=True)
    assert (server.top / "etc/passwd").read_text() == accounts_before
    assert Path("/etc/passwd").read_text() == accounts_before
    assert files[BO].read_text(encoding="utf-8") == answers[BO] and files[BO].owner() == "root"
