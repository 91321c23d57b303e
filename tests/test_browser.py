"""Every page of the book in Chromium, from disk and with no network."""

import os
import re
import shutil
from pathlib import Path
from urllib.parse import unquote, urlparse

import pytest
from playwright.sync_api import expect, sync_playwright

from loopbias.paths import NOTEBOOKS
from loopbias.publish.book import copy_pages, render

BROWSER = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
pytestmark = pytest.mark.skipif(
    not BROWSER and not os.environ.get("CI"), reason="skipped the browser test: Chromium is not on the path"
)

DESKTOP, PHONE = 1300, 375
HARMLESS = re.compile("THEBE_JS_URL|Cannot set property Package")  # The theme logs these on every page.
FAULTS = r"""async () => {
    if (window.MathJax?.startup) await MathJax.startup.promise;
    const article = document.querySelector("article"), all = query => [...article.querySelectorAll(query)];
    const prose = article.cloneNode(true);
    prose.querySelectorAll("pre, code, .sig, script, mjx-container").forEach(element => element.remove());
    const markup = /\$[^$\s][^$]*\$|\\[a-z(\[]\w*|\*\*\w+/g;
    return [
        ...all("img").filter(image => !image.naturalWidth || !image.alt).map(image => `image ${image.src}`),
        ...all("[data-mjx-error], mjx-container [fill=red]").map(error => `bad TeX ${error.textContent}`),
        ...(prose.textContent.match(markup) || []).map(text => `raw ${text}`),
        ...(document.documentElement.scrollWidth > innerWidth ? ["sideways scrolling"] : []),
    ];
}"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("book")
    copy_pages(folder / "sources")
    shutil.copytree(NOTEBOOKS, folder / "sources" / "notebooks")
    render(folder / "sources", folder / "html")
    return folder / "html"


@pytest.fixture(scope="module")
def pages(site):
    return sorted([*site.glob("book/**/*.html"), *site.glob("notebooks/**/*.html")])


@pytest.fixture(scope="module")
def browser():
    assert BROWSER, "CI must install Chromium"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER, args=["--disable-gpu"])


@pytest.fixture
def open_tab(browser):
    def opened(path, width=DESKTOP, **options):
        tab = browser.new_page(viewport={"width": width, "height": 900}, offline=True, **options)
        tab.goto(path.as_uri())
        return tab

    yield opened
    for context in browser.contexts:
        context.close()


def broken(link):
    address = urlparse(link)
    if address.scheme != "file":
        return False
    target = Path(unquote(address.path))
    anchor = f'id="{unquote(address.fragment)}"' if address.fragment else ""
    return not target.is_file() or anchor not in target.read_text(encoding="utf-8", errors="ignore")


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
def test_every_page_is_whole(site, pages, open_tab, width):
    tab, faults, links = open_tab(site / "search.html", width), [], set()
    tab.on("requestfailed", lambda request: faults.append((tab.url, request.url)))
    tab.on("pageerror", lambda error: HARMLESS.search(str(error)) or faults.append((tab.url, str(error))))
    for path in pages:
        tab.goto(path.as_uri())
        faults += [(path.name, fault) for fault in tab.evaluate(FAULTS)]
        links.update(tab.evaluate("[...document.links].map(link => link.href)"))
    assert len(pages) > 30
    assert faults == []
    assert list(filter(broken, links)) == []


def test_the_page_check_sees_each_kind_of_fault(site, open_tab):
    tab = open_tab(site / "notebooks/selection/metrics.html")
    damage = (
        '<img src="none.png" alt="x"><p style="width: 5000px; position: absolute">$x^2$</p>'
        r'<p class="math">\(\oops\)</p>'
    )
    tab.evaluate("html => document.querySelector('article').insertAdjacentHTML('beforeend', html)", damage)
    tab.evaluate("MathJax.startup.promise.then(() => MathJax.typesetPromise())")
    assert {fault.split()[0] for fault in tab.evaluate(FAULTS)} == {"image", "bad", "raw", "sideways"}


def test_search_finds_a_chapter(site, open_tab):
    tab = open_tab(site / "search.html")
    tab.locator("main input[name=q]").fill("Kruskal")
    tab.keyboard.press("Enter")
    expect(tab.locator("#search-results a[href*='selection/imbalance']").first).to_be_visible(timeout=30_000)


def test_the_contents_open_on_a_phone(site, open_tab):
    tab = open_tab(site / "book/index.html", PHONE)
    link = tab.locator(".bd-sidebar-primary a[href*='scorecard']")
    expect(link).not_to_be_in_viewport()
    tab.locator(".primary-toggle:visible").click()
    link.click()
    expect(tab.locator("article h1")).to_contain_text("Scorecard")


@pytest.mark.parametrize("width", [DESKTOP, PHONE])
@pytest.mark.parametrize("name", ["beyond/lists", "beyond/remedies", "proxy/dissatisfied"])
def test_a_slider_redraws_its_figure(site, open_tab, name, width):
    tab = open_tab(site / f"notebooks/{name}.html", width)
    figure = tab.locator(".lb-slider .scatterlayer").first
    rail = tab.locator(".slider-rail-touch-rect")
    before = figure.inner_html()
    rail.click(position={"x": 0.6 * rail.bounding_box()["width"], "y": 10}, force=True)
    tab.wait_for_function("([layer, old]) => layer.innerHTML !== old", arg=[figure.element_handle(), before])
    assert figure.locator(".trace").count() >= 2


def test_tables_and_captions_are_legible_in_the_dark_theme(site, open_tab):
    tab = open_tab(site / "notebooks/selection/rq1.html", color_scheme="dark")
    brightness = """element => {
        const level = colour => colour.match(/[\\d.]+/g).slice(0, 3).reduce((sum, x) => sum + x / 3, 0);
        let behind = element;
        while (getComputedStyle(behind).backgroundColor.endsWith(", 0)")) behind = behind.parentElement;
        return level(getComputedStyle(element).color) - level(getComputedStyle(behind).backgroundColor);
    }"""
    for query in (".lb-caption", ".lb-table td", ".lb-table th"):
        assert tab.locator(query).first.evaluate(brightness) > 120
