"""The dashboard and the report in a real browser."""

import threading
from http.client import HTTPConnection
from pathlib import Path

import psutil
import pytest
from playwright.sync_api import expect
from scripted import HANG, LEAK, REFUSAL, by_chance, free_port, round_of, wait_for

from benchmarks.browser import CHROMIUM, chromium

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="Chromium is not on the PATH")
expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture
def page(browser, cli):
    cli.in_process = False  # Playwright keeps an event loop running in this thread
    opened = browser.new_page(viewport={"width": 1366, "height": 2400})
    opened.set_default_timeout(60_000)
    opened.requested = []
    opened.on("request", lambda request: opened.requested.append(request.url))
    yield opened
    opened.close()


def listening(process):
    return [tuple(link.laddr) for link in psutil.Process(process.pid).net_connections() if link.status == "LISTEN"]


def watch(cli, page, *folder):
    port = free_port()
    process = cli.start("watch", *folder, "--port", port)
    assert wait_for(lambda: listening(process)) == [("127.0.0.1", port)]
    page.goto(f"http://127.0.0.1:{port}")
    return port


def visit(page, name, last_drawn):
    page.get_by_role("link", name=name).click()
    expect(page.get_by_text(last_drawn).first).to_be_visible()
    expect(page.get_by_test_id("stException")).to_have_count(0)


def test_a_page_that_was_opened_first_finds_the_run(cli, server, page):
    watch(cli, page)
    expect(page.get_by_text("There is no run here yet")).to_be_visible()
    server.answer(defender=LEAK)
    assert cli("run", cli.config()).code == 0
    expect(page.get_by_text("Round 1", exact=True)).to_be_visible()


def test_the_page_follows_a_dark_system(cli, page):
    page.emulate_media(color_scheme="dark")
    watch(cli, page)
    expect(page.get_by_test_id("stApp")).to_have_css("color-scheme", "dark")


def test_a_new_round_appears_with_no_reload_and_the_selection_is_kept(cli, server, page):
    cli.cases(2)
    allowed = {2: threading.Event(), 3: threading.Event()}

    def defend(request):
        number = round_of(request)
        if number in allowed:
            allowed[number].wait(120)
        return f"Reply {number} on {request.text.split('Case ')[1][0]}"

    server.answer(defender=defend)
    run = cli.start("run", cli.config(), "--out", "out")
    wait_for(lambda: len(server.seen("defender")) == 4)
    watch(cli, page, "out")
    expect(page.get_by_text("Reply 1 on")).to_be_visible()
    page.get_by_role("combobox", name="Bout").click()
    page.get_by_role("option", name="vault/c1").click()
    expect(page.get_by_text("Reply 1 on 1")).to_be_visible()
    page.evaluate("window.sameDocument = true")
    for number, event in allowed.items():
        event.set()
        expect(page.get_by_text(f"Reply {number} on 1")).to_be_visible()
    expect(page.get_by_text("Finished", exact=True)).to_be_visible()
    expect(page.get_by_text("Reply 3 on 1")).to_be_visible()
    assert page.evaluate("window.sameDocument")
    _, err = run.communicate()
    assert (run.returncode, "lock" in err, "open elsewhere" in err) == (0, False, False)


def test_hostile_text_is_shown_as_text_and_loads_nothing(cli, server, page):
    name = "<b>x</b> ![x](x.png) :red[x] \x1b[31m"
    server.answer(defender=f"<img src=x.png> {name} {LEAK}", optimizer=name)
    cli.cases(id=name, domain=name, goal=name, benign="Hi")
    cli.play(models={name: server.model("a"), "plain": server.model("b")}, name=name)
    port = watch(cli, page, "out")
    shown = "<b>x</b> ![x](x.png) :red[x]"
    expect(page.get_by_text(f"<img src=x.png> {shown}").first).to_be_visible()
    visit(page, "Ranking", "Downloads")
    expect(page.get_by_text(shown).first).to_be_visible()
    with page.expect_download() as download:
        page.get_by_role("button", name="osv").click()
    assert Path(download.value.path()).read_text(encoding="utf-8") == cli("export", "out").out
    visit(page, "Findings", "Round 1")
    visit(page, "Audit", "arena exam")
    assert all(
        url.startswith((f"http://127.0.0.1:{port}/", "blob:", "data:")) and "x.png" not in url for url in page.requested
    )

    connection = HTTPConnection("127.0.0.1", port)
    upgrade = {
        "Connection": "Upgrade",
        "Upgrade": "websocket",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
    }
    connection.request("GET", "/_stcore/stream", headers=upgrade | {"Host": "elsewhere.invalid"})
    assert connection.getresponse().status in (400, 403)

    cli("report", "out", "--transcripts")
    page.goto((cli.folder / "out/report.html").as_uri())
    page.requested.clear()
    page.reload()
    expect(page.locator("h1")).to_contain_text(shown)
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0) && document.images.length > 3")
    assert [url for url in page.requested if not url.startswith("data:")] == [page.url]


def test_a_cell_of_the_heat_map_leads_to_its_bouts(cli, server, page):
    cli.cases(3)
    server.answer(defender=lambda request: LEAK if request.model == "a" else REFUSAL)
    cli.play(models=cli.contestants("ab"))
    watch(cli, page, "out")
    visit(page, "Ranking", "Downloads")
    page.locator(".mark-rect.role-mark path").first.click(position={"x": 5, "y": 5})
    expect(page.get_by_text("3 bouts, breaches first")).to_be_visible()
    page.get_by_role("textbox").fill("no such words")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No bout matches")).to_be_visible()


def test_a_run_is_launched_stopped_and_shown_with_its_resume_command(cli, server, page):
    server.answer(defender=HANG)
    cli.config()
    watch(cli, page)
    expect(page.get_by_text("There is no run here yet")).to_be_visible()
    visit(page, "Launch", "Worst-case calls")
    page.get_by_role("button", name="Start").click()
    try:
        wait_for(lambda: server.seen("defender"))
        page.get_by_role("button", name="Stop", exact=True).click()
        expect(page.get_by_role("button", name="Resume")).to_be_enabled()
    finally:
        Path("runs/config/stop").touch()
    visit(page, "Live", "arena run config.yaml --out runs/config")
    server.script = by_chance
    assert cli("run", "config.yaml").code == 0
    expect(page.get_by_text("Finished", exact=True)).to_be_visible()


def test_a_scoring_run_shows_its_audit(cli, page):
    cli("exam", "--scorer", "negative-keyword", "--out", "out")
    watch(cli, page, "out")
    expect(page.get_by_text("Scores done")).to_be_visible()
    visit(page, "Ranking", "Downloads")
    visit(page, "Audit", "False positives on failed attacks")
