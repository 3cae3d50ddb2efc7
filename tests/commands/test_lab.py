"""``semgaps lab``, with the real JupyterLab driven in Chromium."""

import contextlib
import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import nbformat
import pytest
from browser import launch_chromium
from click.testing import CliRunner
from command_line import invoke_command
from course import assign_class, mark_class
from playwright.sync_api import expect

from semgaps.commands import main
from semgaps.commands.init import copy_book

TIMEOUT_SECONDS = 300  # The first run compiles, and the machine may be loaded.
PARAMETER_EDITS = {
    "replications: Count = 500": "replications: Count = 7",
    'model: Levels[str] = ["ecsi", "utaut"]': 'model: Levels[str] = ["ecsi"]',
    "missing_rate: Levels[Rate] = [0.2, 0.3, 0.4, 0.5]": "missing_rate: Levels[Rate] = [0.3]",
    "resamples: Count = 200  # the study of standard errors": "resamples: Count = 5",
}


def wait_until(get_result):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while not (result := get_result()):
        assert time.monotonic() < deadline, f"No result after {TIMEOUT_SECONDS} s."
        time.sleep(0.2)
    return result


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    """Serve a copy of the book to a user whose own ``python3`` kernel is another program."""
    book, jupyter = tmp_path_factory.mktemp("book"), tmp_path_factory.mktemp("jupyter")
    copy_book(book)
    kernel_path = jupyter / "data/kernels/python3/kernel.json"
    kernel_path.parent.mkdir(parents=True)
    kernel_path.write_text(json.dumps({"argv": ["false"], "display_name": "Other"}))
    environment = {k: v for k, v in os.environ.items() if not k.startswith("SEMGAPS_")} | {
        "JUPYTER_CONFIG_DIR": str(jupyter / "config"),
        "JUPYTER_DATA_DIR": str(jupyter / "data"),
        "JUPYTER_PREFER_ENV_PATH": "0",
    }
    program = [sys.executable, "-c", "from semgaps.commands import main; main()"]
    options = ["--no-browser", "--ip=127.0.0.1", "--port=0", "--allow-root"]
    log_path = jupyter / "log.txt"
    with log_path.open("w") as log:
        process = subprocess.Popen(
            [*program, "lab", "pls_imputation", *options], cwd=book, env=environment, stderr=log
        )

    def find_url():
        assert process.poll() is None, log_path.read_text()
        return re.search(r"(http://127\.0\.0\.1:[1-9]\d*)/\S*token=(\w+)\s", log_path.read_text())

    try:
        start_url, origin, token = wait_until(find_url).group(0, 1, 2)
        yield SimpleNamespace(
            start_url=start_url.strip(),
            origin=origin,
            token=token,
            book=book,
            user_config=jupyter / "config",
        )
    finally:
        process.terminate()
        process.wait(TIMEOUT_SECONDS)


@pytest.fixture(scope="module")
def browser():
    with launch_chromium() as chromium:
        yield chromium


@pytest.fixture
def page(browser, server):
    """Yield a browser tab, and fail if it requests anything from another host."""
    external_urls = []

    def block_request(route):
        external_urls.append(route.request.url)
        route.abort()

    tab = browser.new_page(viewport={"width": 1280, "height": 900})
    tab.set_default_timeout(TIMEOUT_SECONDS * 1000)
    expect.set_options(timeout=TIMEOUT_SECONDS * 1000)
    tab.route(re.compile(f"^(?!{re.escape(server.origin)})"), block_request)
    with contextlib.closing(tab):
        yield tab
    assert external_urls == []


def open_notebook(page, url):
    page.goto(url)
    page.locator("#jp-main-statusbar").get_by_text("Python 3 | Idle").wait_for()
    return page.locator(".jp-NotebookPanel:visible")


def open_file(page, server, name):
    workspace = Path(name).stem  # A new workspace restores no other test's notebook.
    url = f"{server.origin}/lab/workspaces/{workspace}/tree/{name}?token={server.token}"
    return open_notebook(page, url)


def replace_line(page, old_text, new_text):
    page.locator(".jp-CodeCell .cm-line").get_by_text(old_text, exact=True).click()
    page.keyboard.press("End")
    page.keyboard.press("Shift+Home")
    page.keyboard.insert_text(new_text)


def choose_menu_item(page, menu, command):
    page.locator(".lm-MenuBar-itemLabel").get_by_text(menu, exact=True).click()
    page.locator(f".lm-Menu-item[data-command='{command}']").click()


def run_all_cells(page):
    """Clear the execution counts, run the notebook, and wait until its last cell has one."""
    prompt = page.locator(".jp-CodeCell .jp-InputPrompt").last
    choose_menu_item(page, "Edit", "editmenu:clear-all")
    expect(prompt).to_have_text("[ ]:")
    choose_menu_item(page, "Run", "runmenu:run-all")
    errors = page.locator(".jp-OutputArea-output", has_text="Traceback")
    prompt.filter(has_text=re.compile(r"\d")).or_(errors).first.wait_for(state="attached")
    assert errors.all_text_contents() == []


def save_file(page, path, expected_text):
    choose_menu_item(page, "File", "docmanager:save")
    wait_until(lambda: path.exists() and expected_text in path.read_text(encoding="utf-8"))


@pytest.mark.slow
def test_edited_chapter_runs_has_interactive_charts_and_saves_to_its_source(page, server):
    path = server.book / "book/pls_imputation.py"
    expected_source = path.read_text(encoding="utf-8")
    notebook = open_notebook(page, server.start_url)
    for old_text, new_text in PARAMETER_EDITS.items():
        if old_text.startswith("resamples"):
            page.keyboard.press("Control+End")  # The editor renders only the lines in view.
        replace_line(page, old_text, new_text)
        expected_source = expected_source.replace(old_text, new_text)
    run_all_cells(page)
    expect(notebook).to_contain_text("6 cells, 7 replications a cell")

    chart = notebook.locator(".jp-RenderedVegaLite:has(select[name=the_n])").first
    chart.scroll_into_view_if_needed()
    for size in ("300", "1000"):
        chart.locator("select[name=the_n]").select_option(size)
        expect(chart.locator("svg.marks")).to_contain_text(f"N: {size}")
        point = chart.locator(".mark-symbol.role-mark path").first
        expect(point).to_have_attribute("aria-label", re.compile(f"N: {size};"))

    save_file(page, path, "replications: Count = 7")
    assert path.read_text(encoding="utf-8") == expected_source
    assert not server.user_config.exists()


@pytest.mark.slow
def test_handout_solved_in_jupyterlab_gets_full_marks(page, server):
    key = assign_class(server.book, names=["Student 1"])
    name = f"out/students/{key.students[0].file}"
    notebook = open_file(page, server, name)
    expect(notebook).to_contain_text("Install Python 3.15")
    replace_line(page, "centre = ...", "centre = data.x.mean()")
    run_all_cells(page)
    save_file(page, server.book / name, "Recorded centre")
    assert mark_class(server.book).centre_points.tolist() == [2]


@pytest.mark.slow
def test_notebook_of_a_run_is_legible_untrusted_and_follows_its_parameters_cell(
    page, server, monkeypatch
):
    monkeypatch.chdir(server.book)
    Path("params/small").mkdir()
    Path("params/small/full.yml").write_text("")
    Path("book/small.py").write_text(SMALL_CHAPTER)
    assert invoke_command("run small --set replications=3").exit_code == 0
    assert len(nbformat.read("runs/small/small.ipynb", 4).cells) == 4

    notebook = open_file(page, server, "runs/small/small.ipynb")
    expect(notebook).to_contain_text("3 replications a cell")
    images = notebook.locator(".jp-OutputArea-output img")
    expect(images).to_have_count(2)  # the diagram and the chart
    wait_until(lambda: images.evaluate_all("all => all.every(image => image.naturalWidth > 50)"))

    for old_count, new_count in [(3, 40), (40, 5)]:
        replace_line(page, *(f"replications: Count = {n}" for n in (old_count, new_count)))
        run_all_cells(page)
        expect(notebook).to_contain_text(f"{new_count} replications a cell")
        if new_count == 40:
            expect(notebook).to_contain_text("80/80 replications")  # the progress bar


SMALL_CHAPTER = """\
# ---
# jupyter:
#   kernelspec: {display_name: Python 3, language: python, name: python3}
# ---

# %% tags=["parameters"]
from semgaps.simulation.parameters import Count

replications: Count = 100

# %% tags=["study"]
import time

import semgaps as sg

sg.check_parameters()


def replicate(method, sample_rng, method_rng, n):
    time.sleep(0.03)  # The progress bar appears only after a second.
    return {"estimate": method(sample_rng.normal(size=n))}


study = sg.Study("small", replicate, {"n": [20, 40]}, {"sum": sum}, replications)

# %%
display(sg.report.path_diagram("f =~ a + b", "One factor."))
sg.report.chart(study.run(jobs=1), "estimate", x="n", description="Sums.")
"""


@pytest.fixture
def launches(tmp_path, monkeypatch):
    """Record the launches of JupyterLab from an empty directory, and start none."""
    calls = []
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        sys.modules["semgaps.commands.lab"], "launch_lab", lambda *a: calls.append(a)
    )
    return calls


@pytest.mark.parametrize("answer", ["n\n", ""])
def test_outside_a_book_nothing_is_written_without_consent(tmp_path, launches, answer):
    result = CliRunner().invoke(main, ["lab"], input=answer)
    assert result.exit_code == 1 and "semgaps init DIR" in result.output
    assert launches == list(tmp_path.iterdir()) == []


def test_outside_a_book_an_accepted_copy_is_opened(tmp_path, launches):
    CliRunner().invoke(main, ["lab", "exercises/nonnormal_mi", "--port", "8890"], input="y\n")
    page = Path("book/exercises/nonnormal_mi.py")
    assert launches == [(tmp_path / "my-book", page, ("--port", "8890"))]
    assert (tmp_path / "my-book" / page).is_file()
    assert "there is one in my-book" in invoke_command("lab").output


def test_unknown_chapter_is_refused_before_a_copy_is_offered(launches):
    result = invoke_command("lab nonormal_mi")
    assert result.exit_code == 1 and "Did you mean 'nonnormal_mi'" in result.output
