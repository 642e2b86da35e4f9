"""The review page in a real browser: `make test-browser`. It needs Chromium, on PATH or from Playwright."""

import shutil
import threading
from contextlib import ExitStack
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import uvicorn
from helpers import words, write_rows
from playwright.sync_api import expect, sync_playwright
from serving_helpers import CLAIM, OTHER, PICTURES, REPOST, heic, until

from newsfuse import Detector, KnownPosts
from newsfuse.serving.access import Access
from newsfuse.serving.app import create_app
from newsfuse.serving.run import bind
from newsfuse.serving.service import Service

MARKUP = "<img src=x onerror=alert(1)><b>bold</b> هذا خبر كاذب 这是谣言"
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium") or shutil.which("chromium-browser"))


@pytest.fixture
def visit(browser, tmp_path):
    """Start a service and open its page. A script error or a request to anywhere else fails the test."""
    (tmp_path / "pictures").mkdir()
    for name, content in PICTURES.items():
        (tmp_path / "pictures" / name).write_bytes(content)
    faults = []

    def visit(view, model=None, width=1280, token=""):
        service = Service(Detector(model, known=tmp_path / "known"))
        stack.callback(service.close)
        listener = stack.enter_context(bind("127.0.0.1", 0))
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/"
        server = uvicorn.Server(uvicorn.Config(create_app(service, Access(token=token)), log_level="error", ws="none"))
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        until(lambda: server.started)

        page = stack.enter_context(browser.new_page(viewport={"width": width, "height": 800}))
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page.on("request", lambda request: address not in request.url and faults.append(request.url))
        page.goto(f"{address}#/{view}")
        return page

    with ExitStack() as stack:
        yield visit
    assert faults == []


def press(page, name):
    page.get_by_role("button", name=name, exact=True).last.click()


def send_picture(page, event, name):
    """As the browser does when a file is dropped or pasted."""
    script = """([event, bytes]) => {
        const data = new DataTransfer();
        data.items.add(new File([new Uint8Array(bytes)], "picture.jpg", { type: "image/jpeg" }));
        const options = { dataTransfer: data, clipboardData: data, bubbles: true, cancelable: true };
        document.body.dispatchEvent(new (event === "drop" ? DragEvent : ClipboardEvent)(event, options));
    }"""
    page.evaluate(script, [event, list(PICTURES[name])])


def upload_table(page, folder, text_column="text"):
    posts = [("first", CLAIM, "photo.jpg"), ("repost", REPOST, "copy.jpg"), ("recaptioned", OTHER, "copy.jpg")]
    posts += [("markup", MARKUP + "x" * 300, "other.jpg"), ("last", words(1), "")]
    write_rows(folder / "posts.csv", [{"id": id, text_column: text, "image": image} for id, text, image in posts])
    press(page, "Upload a table")
    page.get_by_label("The table").set_input_files(folder / "posts.csv")
    page.get_by_label("A folder of pictures").set_input_files(folder / "pictures")
    press(page, "Upload and score")


def expect_post(page, id):
    expect(page.locator(".post .id").first).to_have_text(id)
    expect(page.locator("body")).not_to_have_class("busy")


def test_a_phones_heic_picture_is_shown_and_a_broken_one_is_named(visit, tmp_path):
    (tmp_path / "phone.heic").write_bytes(heic((400, 200)))
    (tmp_path / "broken.jpg").write_text("<html>")
    page = visit("check")
    page.locator("input[type=file]").set_input_files([tmp_path / "phone.heic", tmp_path / "broken.jpg"])
    expect(page.locator(".chosen img")).to_have_js_property("naturalWidth", 400)
    expect(page.locator(".chosen .missing")).to_have_text("broken.jpg")


def test_a_post_is_checked_and_decided_and_then_its_copy_is_caught(trained, visit):
    page = visit("check", Path("models/fuse").absolute())
    expect(page.get_by_text("No post checked yet")).to_be_visible()
    page.get_by_label("Text").fill(CLAIM)
    send_picture(page, "drop", "photo.jpg")
    press(page, "Check")
    p_fake = Detector("models/fuse").predict(CLAIM, "../pictures/photo.jpg").p_fake
    expect(page.locator(".score")).to_contain_text(f"{min(99, max(1, round(100 * p_fake)))}%")
    expect(page.locator(".score")).to_contain_text("a lead for a fact-checker, not a finding")
    expect(page.get_by_text("What moved the score")).to_be_visible()
    page.get_by_label("Note").fill("A montage, see https://example.org/shark.")
    press(page, "Fake picture")
    expect(page.locator(".score h2")).to_have_text("Known fake")

    press(page, "Clear")
    page.get_by_label("Text").fill(OTHER)
    send_picture(page, "paste", "copy.jpg")
    press(page, "Check")
    expect(page.locator(".score h2")).to_have_text("Known fake")
    expect(page.locator(".earlier")).to_contain_text(CLAIM)
    expect(page.locator(".earlier img")).to_have_js_property("naturalWidth", 320)
    expect(page.locator(".earlier a")).to_have_attribute("href", "https://example.org/shark")
    page.keyboard.press("u")
    expect(page.locator(".result .post")).to_have_count(1)


def test_a_queue_is_worked_through_by_keyboard(visit, tmp_path):
    page = visit("queues")
    upload_table(page, tmp_path)
    expect(page.locator(".items li")).to_have_count(3)
    expect(page.locator(".items li").first).to_contain_text("3 posts")
    expect_post(page, "first")
    page.keyboard.press("n")
    page.keyboard.type("for sure")  # Each of f, r, s and u is a key outside the note.
    page.keyboard.press("Enter")
    page.keyboard.press("f")
    expect(page.locator("#toast")).to_contain_text("Marked as fake: 2 posts")
    expect_post(page, "recaptioned")
    expect(page.locator(".earlier")).to_contain_text("for sure")
    page.keyboard.press("r")
    expect_post(page, "markup")
    page.keyboard.press("u")
    expect_post(page, "recaptioned")
    page.keyboard.press("j")
    expect_post(page, "markup")
    expect(page.locator(".post .text").first).to_contain_text(MARKUP)
    assert page.locator("main b, main img[src=x]").count() == 0

    for key, following in [("p", "last"), ("s", "recaptioned")]:
        page.keyboard.press(key)
        expect_post(page, following)
    page.keyboard.press("r")
    expect(page.get_by_text("Nothing left to review")).to_be_visible()
    page.reload()
    expect(page.locator(".tabs button")).to_have_text(["To review0", "Fake2", "Real1", "Skipped1"])
    decided = [(post.id, post.label, post.picture_is_fake) for post in KnownPosts(tmp_path / "known").search().posts]
    assert decided == [("recaptioned", "real", False), ("markup", "fake", True), ("first", "fake", False)]


def test_known_posts_are_searched_corrected_exported_and_removed_behind_a_token(visit, tmp_path):
    known = KnownPosts(tmp_path / "known")
    known.add(CLAIM, tmp_path / "pictures/photo.jpg", label="fake", id="a/1?", note="javascript:alert(1)")
    known.add(MARKUP, label="real")
    page = visit("known", token="a-token-of-some-length")
    for token, answer in [("wrong", "That token was not accepted"), ("a-token-of-some-length", "2 posts")]:
        page.get_by_label("Token").fill(token)
        press(page, "Sign in")
        expect(page.get_by_text(answer)).to_be_visible()
    expect(page.locator(".known img")).to_be_visible()
    assert page.locator(".known a, .known b").count() == 0

    page.get_by_label("Search").fill("SHARK")
    expect(page.locator(".known li")).to_have_count(1)
    press(page, "Correct")
    page.get_by_label("Real").check()
    page.get_by_label("Note or link").fill("Confirmed")
    press(page, "Save")
    expect(page.locator(".known .badge")).to_have_text("Real")
    press(page, "Export for training")
    with page.expect_download() as download:
        press(page, "Download")
    assert pq.read_table(download.value.path())["note"].to_pylist() == ["", "Confirmed"]

    press(page, "Remove")
    press(page, "Remove")
    expect(page.get_by_text("Nothing found")).to_be_visible()
    assert known.get("a/1?") is None


def test_on_a_phone_nothing_overflows_and_failures_can_be_retried(visit, tmp_path):
    def assert_fits():
        assert page.evaluate("document.documentElement.scrollWidth") <= 360

    page = visit("queues", width=360)
    upload_table(page, tmp_path, text_column="wording")
    expect(page.get_by_text("This queue has not started")).to_be_visible()
    assert_fits()
    page.get_by_label("Text column").fill("wording")
    press(page, "Start")
    expect(page.locator(".items li")).to_have_count(3)
    assert_fits()
    page.locator(".item").nth(1).click()
    expect_post(page, "markup")
    expect(page.get_by_role("button", name="Skip", exact=True)).to_be_in_viewport()
    assert_fits()

    page.route("**/decision", lambda route: route.abort(), times=1)
    press(page, "Real")
    expect(page.locator("#toast")).to_contain_text("does not answer")
    press(page, "Real")
    expect_post(page, "last")

    page.route("**/known?*", lambda route: route.abort(), times=1)
    page.get_by_role("link", name="Known posts").click()
    press(page, "Try again")
    expect(page.locator(".known li")).to_have_count(1)
    assert_fits()
