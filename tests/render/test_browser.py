"""The page in real headless Chromium."""

import os
import shutil

import pytest

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# Chart labels that stick out of their picture.
CLIPPED = """() => [...document.querySelectorAll('svg text')].filter(text => {
    const inner = text.getBoundingClientRect(), outer = text.closest('svg').getBoundingClientRect();
    return inner.left < outer.left - 2 || inner.right > outer.right + 2 || inner.bottom > outer.bottom + 2;
}).map(text => text.textContent)"""


@pytest.fixture(scope="module")
def browser():
    playwright = pytest.importorskip("playwright.sync_api")
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if path is None:
        pytest.skip("Chromium is not installed")
    with playwright.sync_playwright() as running:
        launched = running.chromium.launch(
            executable_path=path, args=FLAGS, chromium_sandbox=os.geteuid() != 0
        )
        yield launched
        launched.close()


@pytest.mark.parametrize("width", [390, 1280])
@pytest.mark.parametrize("name", ["cars_report", "awkward_report"])
def test_no_error_request_or_sideways_overflow(browser, request, tmp_path, name, width):
    path = tmp_path / "page.html"
    request.getfixturevalue(name).save(path)
    page = browser.new_page(viewport={"width": width, "height": 800})
    messages, requests = [], []
    page.on("console", lambda message: messages.append(message.text))
    page.on("pageerror", lambda error: messages.append(error))
    page.on("request", lambda sent: requests.append(sent.url))
    page.goto(path.as_uri())
    assert (messages, requests) == ([], [path.as_uri()])
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate(CLIPPED) == []


def test_it_reads_with_scripts_off_and_in_the_dark(browser, cars_report):
    page = browser.new_page(
        java_script_enabled=False, color_scheme="dark", viewport={"width": 1280, "height": 720}
    )
    page.set_content(cars_report.to_html())
    header = page.locator("header").bounding_box()
    assert header["y"] + header["height"] <= 720
    assert page.get_by_text("Did it learn the right things?").is_visible()
    assert page.get_by_role("img", name="R² lost when shuffled").is_visible()
    assert (
        page.locator("svg text").first.evaluate("text => getComputedStyle(text).fill") == "rgb(230, 234, 239)"
    )
