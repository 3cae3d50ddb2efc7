"""Build the whole book from a fresh copy, and read it in Chromium."""

import csv
import functools
import http.server
import threading
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import pytest
from browser import launch_chromium
from bs4 import BeautifulSoup
from command_line import run_command_in_subprocess
from playwright.sync_api import expect

import semgaps as sg

pytestmark = pytest.mark.slow

ALL_CHARTS_DRAWN = "!document.querySelector('.sg-chart:not(.sg-live)')"
OPEN_ALL_SECTIONS = "document.querySelectorAll('article details').forEach(each => each.open = true)"
LAYOUT_CHECKS_PATH = Path(__file__).with_name("layout_checks.js")
CHAPTERS = ("nonnormal_mi", "inclusive_cfa", "pls_imputation")
MAX_PAGE_BYTES = 2_500_000
COUNT_LOADED_BYTES = (
    "performance.getEntries().reduce((total, entry) => total + (entry.decodedBodySize ?? 0), 0)"
)
PHONE = {"viewport": {"width": 390, "height": 800}, "has_touch": True}


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    book = tmp_path_factory.mktemp("book")
    for command in ("init .", "build"):
        process = run_command_in_subprocess(command, cwd=book)
        assert process.returncode == 0 and "warning" not in process.stderr.lower(), process.stderr
        assert "no longer match" not in process.stderr  # A kernel has the fingerprints of a script.
    return book / "_build/html"


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as chromium:
        yield chromium


@pytest.fixture(scope="module")
def base_url(site):
    """Serve the site under a sub-path."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=site.parents[1])
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/_build/html/"
        server.shutdown()


def list_pages(site):
    return sorted([*(site / "book").rglob("*.html"), *(site / "docs").glob("*.html")])


def open_all_sections(page):
    page.evaluate(OPEN_ALL_SECTIONS)
    page.evaluate(
        "document.querySelectorAll('.toggle-hidden .toggle-button').forEach(b => b.click())"
    )
    page.wait_for_function(ALL_CHARTS_DRAWN, timeout=120_000)


def test_pages_have_no_warning_or_local_path_and_chapters_use_published_results(site):
    notebooks = list((site.parents[1] / "book").rglob("*.ipynb"))
    assert len(notebooks) >= 10
    for path in notebooks:
        outputs = [o for cell in nbformat.read(path, 4).cells for o in cell.get("outputs", [])]
        assert not [o.text for o in outputs if o.get("name") == "stderr"], path
        assert str(site.parents[1]) not in path.read_text(encoding="utf-8"), path
        assert "run has no values" not in path.read_text(encoding="utf-8"), path
    for chapter in CHAPTERS:
        page = (site / f"book/{chapter}.html").read_text(encoding="utf-8")
        assert "s published run" in page and "as this run differs" not in page
        assert "The study has not run yet" not in page


def test_no_link_is_broken(site):
    pages = {
        path: BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")
        for path in list_pages(site)
    }
    ids = {path: {tag["id"] for tag in soup.select("[id]")} for path, soup in pages.items()}
    broken = []
    for path, soup in pages.items():
        for tag in soup.select("a[href], link[href], script[src], img[src]"):
            url = urlsplit(tag.get("href") or tag.get("src") or "")
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            is_anchor_missing = (
                url.fragment and target in ids and unquote(url.fragment) not in ids[target]
            )
            if not url.scheme and (is_anchor_missing or not target.exists()):
                broken.append((path.name, url.geturl()))
    assert broken == []
    assert not any(soup.select("article a.download") for soup in pages.values())


def test_every_reference_page_is_on_the_site(site):
    sources = {path.stem for path in (site.parents[1] / "docs").glob("*.md")}
    assert "analyze" in sources
    assert {path.stem for path in (site / "docs").glob("*.html")} == sources


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_chapter_links_each_term_to_the_glossary_once(site, chapter):
    page = BeautifulSoup((site / f"book/{chapter}.html").read_bytes(), "html.parser")
    targets = [link["href"] for link in page.select("a.sg-term")]
    assert "glossary.html#term-MCAR" in targets
    assert len(set(targets)) == len(targets)


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_chapter_discusses_every_claim_that_fails_in_either_run(site, chapter):
    page = BeautifulSoup((site / f"book/{chapter}.html").read_bytes(), "html.parser")
    failed_claims = page.select(
        "summary:has(.sg-partly-reproduced, .sg-not-reproduced) + [id^=claim-]"
    )
    expected_ids = {claim["id"].replace("claim-", "discussion-") for claim in failed_claims}
    assert expected_ids
    assert expected_ids - {link["id"] for link in page.select(".sg-discussion a[id]")} == set()


def test_tables_code_and_diagrams_fit_the_text_column_at_1280_px(site, browser):
    page = browser.new_page(viewport={"width": 1280, "height": 800})
    page.add_init_script(path=LAYOUT_CHECKS_PATH)
    page.route("**/semgaps.js*", lambda route: route.abort())  # The charts take most of the time.
    faults = []
    table_count = 0
    for path in list_pages(site):
        page.goto(path.as_uri())
        page.evaluate(OPEN_ALL_SECTIONS)
        page.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
        table_count += page.evaluate("layoutChecks.listTables().length")
        for check in ["findWideTables", "findClippedCodeAndDiagrams"]:
            faults += [(path.name, fault) for fault in page.evaluate(f"layoutChecks.{check}()")]
    assert faults == [] and table_count > 60


def test_pages_render_at_390_px_in_dark_mode_offline(site, browser, base_url):
    page = browser.new_page(**PHONE, color_scheme="dark")
    page.add_init_script(path=LAYOUT_CHECKS_PATH)
    failures = []
    chart_count = 0

    def filter_request(route):
        if route.request.url.startswith(base_url):
            return route.continue_()
        failures.append(route.request.url)
        return route.abort()

    page.route("**/*", filter_request)
    page.on("response", lambda response: response.ok or failures.append(response.url))
    page.on("pageerror", lambda error: failures.append(error.message))
    for path in list_pages(site):
        page.goto(base_url + path.relative_to(site).as_posix())
        open_all_sections(page)
        # Routing disables the cache, so this counts the files that pages share too.
        byte_count = page.evaluate(COUNT_LOADED_BYTES)
        if byte_count > MAX_PAGE_BYTES:
            failures.append((path.name, byte_count))
        for chart in page.locator(".sg-chart").all():
            chart_count += 1
            assert chart.locator("svg .role-mark > *").count() > 1, path
            assert len(chart.locator(".sg-view").get_attribute("aria-label")) > 15, path
            assert chart.locator(".sg-save a[download$='.csv']").count() == 1, path
        if page.evaluate("document.documentElement.scrollWidth") > 390:
            failures.append((path.name, "The page scrolls sideways."))
        for check in [
            "findTablesWithHiddenLabels",
            "findSmallDiagramTexts",
            "findIncompletePanels",
        ]:
            faults = page.evaluate(f"layoutChecks.{check}()")
            failures += [(path.name, check, fault) for fault in faults]
    assert failures == [], failures
    assert chart_count > 25


def test_tap_beside_a_point_shows_its_tooltip_until_the_next_tap(site, browser):
    page = browser.new_page(**PHONE)
    page.goto((site / "book/primer.html").as_uri())
    point = page.locator(".sg-live:has(select) .mark-symbol.role-mark path").last
    point.evaluate("point => point.scrollIntoView({block: 'center', behavior: 'instant'})")
    box = point.bounding_box()
    page.touchscreen.tap(box["x"] + box["width"] + 8, box["y"])
    tooltip = page.locator("#vg-tooltip-element")
    expect(tooltip).to_contain_text("Multiple imputation")
    expect(tooltip).to_be_visible()
    expect(tooltip).to_be_in_viewport(ratio=1)
    page.locator(".sg-live:has(select) figcaption").last.tap()
    expect(tooltip).to_be_hidden()


def test_menus_csv_mathml_and_back_work_from_a_file_url(site, browser):
    page = browser.new_page()
    page.goto((site / "book/nonnormal_mi.html").as_uri())
    page.wait_for_function(ALL_CHARTS_DRAWN, timeout=120_000)
    chart = page.locator(".sg-chart:has(select[name=the_parameter])").first
    point = "svg .mark-symbol.role-mark path[aria-label*='Parameter: {}']"
    assert chart.locator(point.format("Variance of f1")).count() == 3 * 3 * 6
    chart.locator("select[name=the_parameter]").select_option("Path from f2 to f3")
    chart.locator(point.format("Path from f2 to f3")).first.wait_for()
    assert chart.locator(point.format("Variance of f1")).count() == 0

    with page.expect_download() as download:
        chart.get_by_text("Numbers as CSV").click()
    assert download.value.suggested_filename == "nonnormal_mi_bias_of_the_estimates.csv"
    rows = list(csv.DictReader(download.value.path().read_text("utf-8-sig").splitlines()))
    expected = sg.published("nonnormal_mi").table
    assert [float(row["Bias (%)"]) for row in rows] == pytest.approx(
        expected.bias_pct.tolist(), 1e-3
    )
    assert [rows[0][name] for name in ["Missing", "Parameter"]] == ["15%", "Loading of x2 on f1"]

    page.goto((site / "book/primer.html").as_uri())
    above, below = (
        part.bounding_box() for part in page.locator("math mfrac").first.locator("> *").all()
    )
    assert above["y"] + above["height"] <= below["y"] + 1

    page.go_back()
    expect(chart.locator("select[name=the_parameter]")).to_have_value(
        "Path from f2 to f3", timeout=120_000
    )


def test_search_finds_a_reference_page(site, browser):
    page = browser.new_page()
    page.goto((site / "book/glossary.html").as_uri())
    page.keyboard.press("Control+k")
    page.keyboard.type("SLURM\n")
    expect(page.locator("#search-results a", has_text="Long runs").first).to_be_visible()


def test_downloads_are_standalone_notebooks(site):
    page = BeautifulSoup((site / "book/exercises/pls_imputation.html").read_bytes(), "html.parser")
    links = {link.text.strip(): link["href"] for link in page.select(".btn-download-source-button")}
    assert list(links) == ["Without solutions", "With solutions"]
    texts = [(site / "book/exercises" / url).read_text(encoding="utf-8") for url in links.values()]
    assert ["#### Solution" in text for text in texts] == [False, True]
    assert not page.select(".dropdown-launch-buttons")  # No repository is set.
    for path in (site / "_sources").rglob("*.ipynb"):
        text = path.read_text(encoding="utf-8")
        assert "Python 3.15" in text, path
        assert not any(part in text for part in ["```{", "injected-parameters", "sg-chart"]), path


def test_every_part_of_a_solutions_title_toggles_that_solution(site, browser):
    page = browser.new_page()
    errors = []
    page.on("pageerror", lambda error: errors.append(error.message))
    page.goto((site / "book/exercises/pls_imputation.html").as_uri())
    solution = page.locator(".solution").nth(1)
    open_solutions = page.locator(".solution:not(.toggle-hidden)")
    for selector in ["a", ".toggle-button svg"]:
        target = solution.locator(f"> .admonition-title {selector}").first
        target.click()
        expect(open_solutions).to_have_id(solution.get_attribute("id"))
        target.click()
        expect(open_solutions).to_have_count(0)
    assert errors == []


@pytest.mark.parametrize(("name", "prompt"), [("api", ">>> "), ("rerunning", "$ ")])
def test_copy_button_copies_only_the_commands(site, browser, base_url, name, prompt):
    page = browser.new_page(permissions=["clipboard-read", "clipboard-write"])
    page.goto(f"{base_url}book/{name}.html")
    block = page.locator("div.highlight", has_text=prompt).first
    lines = block.locator("pre").text_content().splitlines()
    block.hover()
    block.locator(".copybtn").click()
    copied_lines = page.evaluate("navigator.clipboard.readText()").splitlines()
    assert copied_lines[0] == lines[0].removeprefix(prompt)
    assert not any(line.startswith(prompt) for line in copied_lines)
    if prompt == ">>> ":
        assert lines[-1] not in copied_lines  # printed output
