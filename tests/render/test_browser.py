"""The page in real headless Chromium."""

import os
import shutil

import pytest
from helpers import skipping

import heldout
from heldout.render.html import framed

FLAGS = ["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"]
# Chart labels that stick out of their picture.
CLIPPED = """() => [...document.querySelectorAll('svg text')].filter(text => {
    const inner = text.getBoundingClientRect(), outer = text.closest('svg').getBoundingClientRect();
    return inner.left < outer.left - 2 || inner.right > outer.right + 2 || inner.bottom > outer.bottom + 2;
}).map(text => text.textContent)"""
SMALLEST_CHART_TEXT = """() => Math.min(...[...document.querySelectorAll('svg text')].map(text =>
    parseFloat(getComputedStyle(text).fontSize) * Math.hypot(text.getScreenCTM().a, text.getScreenCTM().b)))"""
SCROLLING = (
    "() => [...document.querySelectorAll('.scroll')].filter(box => box.scrollWidth > box.clientWidth).length"
)
BROKEN_FLAGS = """() => [...document.querySelectorAll('code')].filter(flag =>
    flag.getClientRects().length > 1 || flag.offsetHeight > 1.9 * parseFloat(getComputedStyle(flag).fontSize)
).map(flag => flag.textContent)"""
BARS = """() => [...document.querySelectorAll('.mark')].map(mark =>
    [mark.classList[1], mark.querySelector('b').textContent, mark.querySelector('i').offsetWidth])"""
PARKINSONS = {"target": "total_UPDRS", "drop": "motor_UPDRS"}
# Each with its answer to "can I trust it?", and the kinds of its bars.
PAGES = {
    "parkinsons": (
        "parkinsons_updrs.data",
        {**PARKINSONS, "model": "boosting"},
        "no",
        "honest baseline flattered",
    ),
    "bikes": ("bike-day.csv", {"target": "cnt"}, "no", "honest baseline flattered"),
    "insurance": (
        "insurance.csv",
        {"target": "charges", "cost": "abs(actual - predicted)"},
        "yes",
        "model baseline",
    ),
    "ames": ("ames-train.csv", {"target": "SalePrice", "unit": "$"}, "partly", "model baseline"),
    "comparison": (
        "parkinsons_updrs.data",
        {**PARKINSONS, "champion": "linear", "challenger": "boosting"},
        "no",
        "honest honest baseline flattered flattered",
    ),
}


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


@pytest.mark.parametrize("width", [320, 1280])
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
    assert page.evaluate(SMALLEST_CHART_TEXT) >= 11


def follow_every_link(page, report):
    """Each lands in view, and that of an alarm on the finding itself."""
    findings = {f"#finding-{finding.rule}": finding for finding in report.findings}
    first_screen = page.locator("header a").evaluate_all("links => links.map(link => link.hash)")
    assert sorted(first_screen) == sorted(anchor for anchor, finding in findings.items() if finding.is_alarm)
    for anchor in dict.fromkeys(page.locator("a").evaluate_all("links => links.map(link => link.hash)")):
        page.locator(f'a[href="{anchor}"]').first.evaluate("link => link.click()")
        top, text = page.locator(anchor).evaluate(
            "part => [part.getBoundingClientRect().top, part.innerText]"
        )
        assert -1 <= top < page.viewport_size["height"] - 40
        assert anchor not in findings or findings[anchor].summary in text


@pytest.mark.parametrize("name", PAGES)
def test_a_real_page_tells_the_honest_score_and_its_links_land(browser, public_data, tmp_path, name):
    file, settings, answer, bars = PAGES[name]
    with skipping("floor", "challenge", "rematches", "confirmation", "exposure", "champion_exposure"):
        is_audit = "champion" not in settings
        report = (heldout.audit if is_audit else heldout.compare)(
            public_data / file, **settings, **({"repeats": 1} if is_audit else {})
        )
    report.save(tmp_path / "page.html")
    page = browser.new_page(viewport={"width": 390, "height": 664})
    page.goto((tmp_path / "page.html").as_uri())
    assert page.locator(f".trust.{answer}").count() == 1
    for part in page.locator("h1, .trust, .steps li:first-child").all():
        assert part.evaluate("part => part.getBoundingClientRect().bottom") <= 664
    drawn = page.evaluate(BARS)
    assert " ".join(kind for kind, *_ in drawn) == bars
    if answer == "no":
        reported = [float(text) for kind, text, _ in drawn if kind == "flattered"][-1]
        assert reported == pytest.approx(report.metrics["rmse"].value, rel=0.01, abs=1e-9)
    if name == "parkinsons":
        assert "does worse than guessing" in page.locator("h1").inner_text()
        assert drawn[0][2] > drawn[1][2] > drawn[2][2]
    follow_every_link(page, report)
    page.locator("details").evaluate_all("folds => folds.forEach(fold => fold.open = true)")
    assert (page.evaluate(SCROLLING), page.evaluate(BROKEN_FLAGS), page.evaluate(CLIPPED)) == (0, [], [])
    assert page.evaluate(SMALLEST_CHART_TEXT) >= 11


def test_links_stay_within_the_frame_of_a_notebook(browser, cars_report, tmp_path):
    (tmp_path / "notebook.html").write_text(framed(cars_report.to_html()), encoding="utf-8")
    page = browser.new_page()
    page.goto((tmp_path / "notebook.html").as_uri())
    page.frame_locator("iframe").locator("header a").first.click()
    assert page.frames[1].url == "about:srcdoc#finding-drift"


def test_it_reads_with_scripts_off_and_in_the_dark(browser, cars_report):
    page = browser.new_page(
        java_script_enabled=False, color_scheme="dark", viewport={"width": 1280, "height": 720}
    )
    page.set_content(cars_report.to_html())
    header = page.locator("header").bounding_box()
    assert header["y"] + header["height"] <= 720
    assert page.get_by_role("heading", name="Did it learn the right things?").is_visible()
    assert page.get_by_role("img", name="R² lost when shuffled").is_visible()
    assert (
        page.locator("svg text").first.evaluate("text => getComputedStyle(text).fill") == "rgb(230, 234, 239)"
    )
