"""The review page, in a real Chromium."""

import contextlib
import functools
import http.server
import shutil
import threading
from pathlib import Path

import pytest
from servers import Server, wait_until
from streams import teach

from wltls_stream import WLTLSClassifier

playwright = pytest.importorskip("playwright.sync_api")
expect = playwright.expect
expect.set_options(timeout=30_000)
MARKUP = '<img src=x onerror="document.title=1">'
TICKETS = [
    ("my card was charged twice", "billing"),
    ("the app crashes on start", "bugs"),
    ("where is my parcel", "post"),
]


@pytest.fixture(scope="module")
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed; on Debian, apt-get install chromium")
    with (
        playwright.sync_playwright() as driver,
        contextlib.closing(driver.chromium.launch(executable_path=program)) as one,
    ):
        yield one


@pytest.fixture
def page(browser):
    """After the test, it checks that no script failed, and that nothing was blocked or loaded from elsewhere."""
    faults, hosts = [], set()
    with contextlib.closing(browser.new_context()) as context:
        opened = context.new_page()
        opened.on("pageerror", faults.append)
        opened.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        opened.on("request", lambda request: hosts.add(request.url.split("/")[2].partition(":")[0]))
        yield opened
    assert not faults and hosts == {"127.0.0.1"}


def ask(server, *texts):
    server.post("/predict", [{"x": text, "id": f"q{n}", "review": True} for n, text in enumerate(texts)])


def decisions(server):
    return [(one["id"], one["label"]) for one in server.get("/review/decisions")["decisions"]]


def shows(page, text):
    """Wait until that item is open, and the page takes keys again."""
    expect(page.locator("#question:visible #example, #empty:visible")).to_contain_text(text)
    expect(page.locator("#queue-view")).to_have_attribute("aria-busy", "false")


def confirm_by_keyboard(page, action):
    expect(page.get_by_role("dialog").get_by_role("button", name=action)).to_be_focused()
    page.wait_for_timeout(600)  # A quicker Enter counts as a slip.
    page.keyboard.press("Enter")


def hold_next(page, route):
    """Hold back the next request to a route, and return a function that lets it go once it has come."""
    held = []
    page.route(f"**/{route}*", lambda request: held.append(request), times=1)

    def release():
        wait_until(lambda: page.wait_for_timeout(10) or held)  # Playwright takes requests only within its own calls.
        held[0].continue_()

    return release


def test_typing_decides_nothing_that_was_not_meant(server, page):
    server.teach([*TICKETS, ("my policy", "insurance")])
    ask(server, "charged", "crashes", "parcel", "last")
    page.goto(server.url)
    shows(page, "charged")
    release = hold_next(page, "review/next")
    page.keyboard.press("Enter")
    expect(page.locator("#status")).to_contain_text("billing")
    page.keyboard.type("insur")  # The next question has not arrived yet.
    release()
    shows(page, "crashes")
    page.keyboard.type("ance\n")
    shows(page, "parcel")
    page.keyboard.type("bugs")
    page.locator("#accept").click()
    shows(page, "last")
    assert decisions(server) == [("q0", "billing"), ("q1", "insurance"), ("q2", "bugs")]


def test_a_decision_whose_reply_was_lost_can_still_be_undone(server, page):
    server.teach(TICKETS)
    ask(server, "charged", "crashes")
    page.goto(server.url)
    shows(page, "charged")
    page.route("**/review/decide", lambda route: (route.fetch(), route.abort()), times=1)
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    shows(page, "charged")
    page.keyboard.press("Enter")
    shows(page, "crashes")
    page.keyboard.press("ArrowLeft")
    shows(page, "charged")
    assert decisions(server) == []


def test_a_new_model_asks_for_its_columns(server, page):
    page.goto(f"{server.url}/review#files")
    expect(page.locator("#files-view")).to_have_attribute("aria-busy", "false")
    page.set_input_files("#file-input", {"name": "new.csv", "mimeType": "text/csv", "buffer": b"Nr,Text\n1,charged\n"})
    page.get_by_label("Text").check()
    page.get_by_role("button", name="Continue").click()
    expect(page.locator("#file-list")).to_contain_text("1 row")
    assert server.get("/review/files")[0]["columns"] == ["text"]


def test_a_queue_is_reviewed_by_keyboard_alone(server, page):
    server.teach(TICKETS)
    ask(server, "charged again", "a poem", "crashes at night", "lost parcel", "a refund", "another refund")
    page.goto(server.url)
    shows(page, "charged again")
    expect(page.locator("#example mark")).to_have_text(["charged"])
    expect(page.locator(".suggestion").first).to_contain_text("billing")
    for key, text in [("Enter", "a poem"), ("0", "crashes at night"), ("ArrowRight", "lost parcel"), ("2", "a refund")]:
        page.keyboard.press(key)
        shows(page, text)
    page.keyboard.press("ArrowLeft")
    shows(page, "lost parcel")
    page.keyboard.type("PO\n")
    shows(page, "a refund")
    page.keyboard.type("/refunds\n")
    expect(page.get_by_role("dialog")).to_contain_text("Create the class")
    page.keyboard.press("Escape")
    expect(page.get_by_role("combobox")).to_be_focused()
    assert server.get("/stats")["classes"] == 3
    page.keyboard.type("refunds\n")
    confirm_by_keyboard(page, "Create")
    shows(page, "another refund")
    expect(page.locator(".suggestion").first).to_contain_text("refunds")
    page.keyboard.press("1")
    shows(page, "You have skipped the last 1 item")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    shows(page, "crashes at night")
    assert decisions(server) == [("q0", "billing"), ("q1", None), ("q3", "post"), ("q4", "refunds"), ("q5", "refunds")]


def test_keys_that_follow_a_prompt_do_not_wait_for_its_close_event(server, page):
    """A busy browser delivers keys before that event. Here it never comes."""
    page.add_init_script("addEventListener('close', (event) => event.stopPropagation(), true)")
    server.teach(TICKETS)
    ask(server, "a refund", "last")
    page.goto(server.url)
    shows(page, "a refund")
    page.keyboard.type("refnds\n")
    for dismiss in (lambda: page.keyboard.press("Escape"), page.get_by_role("button", name="Cancel").click):
        expect(page.get_by_role("dialog")).to_contain_text("Create the class")
        dismiss()
        page.keyboard.type("refunds")
        assert page.get_by_role("combobox").input_value() == "refunds"
        page.keyboard.press("Enter")
    confirm_by_keyboard(page, "Create")
    shows(page, "last")
    assert decisions(server) == [("q0", "refunds")]
    page.get_by_role("link", name="Overview").click()
    page.get_by_role("button", name="Merge refunds").click()
    page.keyboard.type("bill\n")
    confirm_by_keyboard(page, "Merge")
    expect(page.locator("#class-status")).to_contain_text("Merged")


def test_stray_keys_around_a_prompt_decide_nothing(server, page):
    page.add_init_script("window.now = 0; performance.now = () => now")  # The page's clock moves only when told to.
    server.teach(TICKETS)
    ask(server, "a refund", "last")
    page.goto(server.url)
    shows(page, "a refund")
    release = hold_next(page, "review/classes")
    page.keyboard.type("refunds\n\n")
    release()
    expect(page.get_by_role("dialog")).to_contain_text("Create the class")
    for key in " a \n":
        page.evaluate("now += 400")
        page.keyboard.type(key)
    assert page.locator("dialog").count() == 1
    page.evaluate("now += 1000")
    page.keyboard.press("Enter")
    shows(page, "last")
    page.keyboard.press("Enter")
    shows(page, "last")
    assert decisions(server) == [("q0", "refunds")]


def test_a_confirmed_edit_waits_for_the_one_before(server, page):
    server.teach(TICKETS)
    page.goto(f"{server.url}/review#overview")
    release = hold_next(page, "classes/rename")
    for old, new in [("bugs", "defects"), ("post", "mail")]:
        page.get_by_role("button", name=f"Rename {old}").click()
        page.keyboard.type(f"{new}\n")
    release()
    expect(page.locator("#class-rows th")).to_have_text(["billing", "defects", "mail"])


def test_a_held_key_or_a_double_click_decides_one_item(server, page):
    server.teach(TICKETS)
    ask(server, "first", "second", "third", "fourth")
    page.goto(f"{server.url}/review")
    shows(page, "first")
    for _ in range(3):
        page.keyboard.down("Enter")
        shows(page, "second")
    page.keyboard.up("Enter")
    page.locator("#accept").dblclick(delay=200)
    shows(page, "third")
    assert len(decisions(server)) == 2


def test_an_empty_queue_fills_by_itself_and_a_lost_race_is_told(server, page):
    page.goto(f"{server.url}/review")
    shows(page, "Nothing is waiting")
    ask(server, "first", "second")
    shows(page, "first")
    expect(page.locator("#no-suggestions")).to_be_visible()
    server.post("/review/decide", {"id": "q0", "label": "theirs", "allow_new": True})
    page.keyboard.press("0")
    shows(page, "second")
    expect(page.locator("#status")).to_contain_text("your choice was not saved")
    assert decisions(server) == [("q0", "theirs")]
    server.kill()
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("The server does not answer")
    shows(page, "second")


def test_the_search_finds_one_of_100_000_classes(path, page):
    model = WLTLSClassifier(columns="auto")
    model.learn_many([f"part {n}" for n in range(100_000)], [f"Part {n:05}" for n in range(100_000)])
    model.save(path)
    with Server(path) as server:
        ask(server, "unknown")
        page.goto(f"{server.url}/review")
        shows(page, "unknown")
        page.keyboard.type("/part 8765")
        expect(page.get_by_role("option").nth(1)).to_have_text("Part 87651")
        page.keyboard.press("ArrowDown")
        page.keyboard.press("Enter")
        shows(page, "Nothing is waiting")
        assert decisions(server) == [("q0", "Part 87651")]


def test_tags_are_switched_and_then_accepted(path, page):
    with Server(path, "--tags") as server:
        server.teach([("bread dough", ["bread", "dough"])])
        ask(server, "bread dough oven")
        page.goto(f"{server.url}/review")
        shows(page, "oven")
        kept = page.locator(".suggestion .label").first.inner_text()
        page.locator(".suggestion").nth(1).click()
        page.keyboard.type("ovens\n")
        page.get_by_role("button", name="Create").click()
        expect(page.locator('[aria-pressed="true"] .label')).to_have_text([kept, "ovens"])
        page.keyboard.press("Enter")
        shows(page, "Nothing is waiting")
        assert decisions(server) == [("q0", [kept, "ovens"])]


def test_it_asks_for_the_token_until_it_is_right(path, page):
    with Server(path, env={"WLTLS_TOKEN": "clé", "WLTLS_PREDICT_TOKEN": "ask"}) as server:
        page.goto(f"{server.url}/review")
        for token, text in [("wrong", "needs its token"), ("ask", "does not allow"), ("clé", "does not allow")]:
            expect(page.get_by_role("dialog")).to_contain_text(text)
            expect(page.locator("dialog input")).to_have_value("")
            page.keyboard.type(f"{token}\n")
        shows(page, "Nothing is waiting")
        page.reload()
        shows(page, "Nothing is waiting")


def test_a_file_is_uploaded_reviewed_and_downloaded(server, page):
    server.teach(TICKETS)
    page.goto(f"{server.url}/review#files")
    expect(page.locator("#files-view")).to_have_attribute("aria-busy", "false")
    page.set_input_files("#file-input", {"name": "empty.csv", "mimeType": "text/csv", "buffer": b""})
    expect(page.get_by_role("alert")).to_contain_text("the file is empty")
    page.set_input_files("#file-input", {"name": "new.csv", "mimeType": "text/csv", "buffer": b"Nr,Text\n1,charged\n"})
    expect(page.locator("#file-list")).to_contain_text("1 row, 1 to review")
    page.locator("#file-list").get_by_role("link", name="Review").click()
    shows(page, "charged")
    page.keyboard.press("Enter")
    shows(page, "Nothing is waiting")
    page.get_by_role("link", name="Files", exact=True).click()
    expect(page.locator("#file-list")).to_contain_text("nothing left")
    with page.expect_download() as started:
        page.get_by_role("button", name="Download").click()
    assert started.value.suggested_filename == "new labelled.csv"
    assert Path(started.value.path()).read_text().splitlines()[1] == '"1","charged","billing","person",""'
    page.get_by_role("button", name="Remove").click()
    page.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(page.locator("#file-list li")).to_have_count(0)


def test_classes_are_renamed_and_merged(server, page):
    server.teach(TICKETS)
    page.goto(f"{server.url}/review#overview")
    for name, part, text in [("billing", "#error", "already has"), ("defects", "#class-status", "Renamed")]:
        page.get_by_role("button", name="Rename bugs").click()
        page.keyboard.type(f"{name}\n")
        expect(page.locator(part)).to_contain_text(text)
    page.get_by_role("button", name="Merge defects").click()
    page.keyboard.type("bill\n")
    confirm_by_keyboard(page, "Merge")
    expect(page.locator("#class-rows th")).to_have_text(["billing", "post"])
    page.get_by_role("searchbox").fill("po")
    expect(page.locator("#class-rows th")).to_have_text(["post"])


def test_users_text_stays_text_and_fits_a_narrow_screen(path, page):
    long = MARKUP + "w" * 300
    teach(WLTLSClassifier(columns="auto"), [({long: f"a (b* {long}"}, long), ({long: "c"}, "other")]).save(path)
    page.set_viewport_size({"width": 320, "height": 640})
    with Server(path) as server:
        server.post("/predict", {"x": {long: f"(b* {long}", "n": 1}, "id": MARKUP, "review": True})
        server.upload(f"{MARKUP}.csv", f"{long}\n{long}\n")
        for view, part in [("queue", "#example"), ("files", "#file-list"), ("overview", "#class-rows")]:
            page.goto(f"{server.url}/review#{view}")
            expect(page.locator(part)).to_contain_text(MARKUP)
            assert (
                page.locator("main img").count() == 0 and page.evaluate("document.documentElement.scrollWidth") == 320
            )


def test_another_site_cannot_teach(server, page, tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as site:
        threading.Thread(target=site.serve_forever).start()
        page.goto(f"http://127.0.0.1:{site.server_port}/")
        site.shutdown()
    script = """([url, mode]) => fetch(url, {
        method: "POST", mode, headers: {"Content-Type": "application/json"}, body: '{"x": "a", "y": "b"}'
    }).then((response) => response.type, () => "refused")"""
    outcomes = [page.evaluate(script, [f"{server.url}/learn", mode]) for mode in ("cors", "no-cors")]
    assert outcomes == ["refused", "opaque"] and server.examples() == 0
    assert 'route="/learn",status="403"' in server.client.get("/metrics").text
