"""`semgaps analyze`, from a data file to the report."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from analyses import TWO_FACTOR_MODEL, find_table, read_download
from bs4 import BeautifulSoup
from cases import load_data
from click.testing import CliRunner
from playwright.sync_api import sync_playwright

import semgaps as sg
from semgaps.commands import main

MARKUP = "<em id=injected>*a* $b$</em></script>"
GROWTH_MODEL = "i =~ 1*x4 + 1*x5 + 1*x6; s =~ 0*x4 + 1*x5 + 2*x6"
FACTOR_MODEL = "visual =~ x1 + x2 + x3; textual =~ x4 + x5 + x6"
FAST_OPTIONS = "--method norm --imputations 2"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("model.txt").write_text(TWO_FACTOR_MODEL, encoding="utf-16")
    load_data("mimic.csv").to_csv("data.csv", index=False)


def run_analyze(data_file, options, *arguments):
    command = ["analyze", data_file, "--model", "model.txt", "--out", "out"]
    command += [*options.split(), *arguments]
    return CliRunner().invoke(main, command, catch_exceptions=False)


def parse_report():
    page = BeautifulSoup(Path("out/report.html").read_text(encoding="utf-8"), "html.parser")
    assert not page.select("[src], link[rel=stylesheet]")
    return page.main


def get_counts(page, method):
    table = find_table(page, "Rows used, and failed and improper fits")
    return [cell.text for cell in table.find("td", string=method).find_next_siblings()]


def read_outputs(directory="out"):
    paths = Path(directory).glob("[!.]*")
    return {path.name: path.read_bytes() for path in paths if path.is_file()}


@pytest.mark.slow
def test_spss_file_gives_report_estimates_and_imputations(tmp_path):
    data = load_data("mimic.csv").assign(id=np.arange(1001.0, 1302), town="Ely")
    data.loc[0, "x1":"age"] = np.nan
    pyreadstat.write_sav(data.fillna({"x1": -9}), "data.sav", missing_ranges={"x1": [-9]})
    original_content = Path("data.sav").read_bytes()
    assert run_analyze("data.sav", "--auxiliary age --imputations 3 --export pmm").exit_code == 0
    assert Path("data.sav").read_bytes() == original_content

    estimates = pd.read_csv("out/estimates.csv")
    assert estimates.columns.tolist() == [
        *["method", "parameter", "est", "se", "ci_lower", "ci_upper", "pvalue"],
        *["std_all", "df", "fmi", "kind", "free", "std_all_se"],
    ]
    methods = ["listwise", "rfiml", "norm", "mcmc", "pmm", "cart", "rf"]
    assert estimates.method.unique().tolist() == methods
    exported = pd.read_csv("out/imputed_pmm.csv", dtype={"id": str})
    assert exported.id.tolist() == [str(number) for number in range(1001, 1302)] * 4
    imputations = [rows for number, rows in exported.groupby(".imp") if number > 0]
    fits = {
        "pmm": sg.fit_sem(TWO_FACTOR_MODEL, imputations, "MLR"),
        "rfiml": sg.fit_sem(TWO_FACTOR_MODEL, data, "MLR", auxiliary=["age"]),
    }
    paths = estimates.query("parameter == 'textual ~ visual'").set_index("method")[["est", "se"]]
    for method, fit in fits.items():
        expected = fit.parameters.query("op == '~'")[["est", "se"]].iloc[0]
        np.testing.assert_allclose(paths.loc[method], expected, rtol=1e-6)

    page = parse_report()
    complete_count = len(data.dropna())
    assert get_counts(page, "Listwise")[:2] == [str(complete_count), str(301 - complete_count)]
    assert get_counts(page, "RFIML")[:2] == ["300", "1"]
    assert get_counts(page, "RF") == ["301", "0", "3", "0", "0"]
    assert len(page.select(".sg-chart svg")) == 3
    for text in ("Little's test compares", "D3", "estimates.csv", "imputed_pmm.csv"):
        assert text in page.text
    for text in ("bfi", "Holzinger", "simulation", str(tmp_path)):
        assert text not in page.text


@pytest.mark.slow
def test_pls_simulation_keeps_markup_in_column_names_as_text():
    data = load_data("mimic.csv")
    data[MARKUP] = data.age.mask(data.index < 90)
    Path("data.csv").write_text("A title\n" + data.to_csv(index=False) + ",,,,,,,,,\n")
    options = "--pls --bootstrap 20 --imputations 2 --simulate --replications 3 --jobs 1"
    methods = "--method listwise --method pmm"
    assert run_analyze("data.csv", f"{options} {methods}", "--auxiliary", MARKUP).exit_code == 0

    paths = pd.read_csv("out/estimates.csv").query("kind == 'path'").set_index("method")
    expected = sg.fit_pls(TWO_FACTOR_MODEL, data, missing="listwise").paths.est.item()
    assert paths.est["listwise"] == pytest.approx(expected)
    assert (paths.se > 0).all()
    assert paths.fmi.notna().tolist() == [False, True]
    simulation = pd.read_csv("out/simulation.csv")
    assert len(simulation) == 4 * 3
    assert (simulation.replications == 3).all()
    page = parse_report()
    assert f"Auxiliary variables: {MARKUP}." in page.text
    assert not page.select("#injected")
    assert "empty row(s) left out" in page.text
    assert "cannot reveal which mechanism is true" in page.text


@pytest.mark.slow
def test_failing_method_is_reported_and_others_continue():
    data = load_data("holzinger.csv").iloc[:, :6]
    data.mask(np.arange(301)[:, None] % 6 == np.arange(6)).to_csv("data.csv", index=False)
    assert run_analyze("data.csv", "--method listwise --method rfiml").exit_code == 0
    assert set(pd.read_csv("out/estimates.csv").method) == {"rfiml"}
    assert "Listwise gave no estimates. Too few rows: 0 after dropping" in parse_report().text


def test_too_few_rows_give_a_report_with_the_cause_and_exit_code_1():
    load_data("holzinger.csv").head(5).to_csv("data.csv", index=False)
    result = run_analyze("data.csv", "--imputations 2 --simulate")
    assert result.exit_code == 1
    assert "No method gave estimates" in result.output
    text = parse_report().text
    assert text.count("gave no estimates. Too few rows") == 7
    assert "simulation was not run" in text


def test_undeclared_missing_code_stops_the_run():
    load_data("mimic.csv").fillna(-99).to_csv("data.csv", index=False)
    result = run_analyze("data.csv", "")
    assert result.exit_code == 1
    assert "--missing -99" in result.output
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--replications 5", "requires --simulate"),
        ("--bootstrap 5", "requires --pls"),
        ("--method mean", "requires --pls"),
        ("--group-equal loadings", "requires --group"),
        ("--group grant --group-equal slopes", "group_equal='slopes' is not valid"),
        ("--group x1", "is also a model variable"),
        ("--pls --group grant", "--group is not valid with --pls"),
        ("--pls --method rfiml", "no likelihood"),
    ],
)
def test_incompatible_options_are_rejected(options, message):
    result = run_analyze("data.csv", options)
    assert result.exit_code == 1
    assert message in result.output


@pytest.mark.parametrize("data_file", ["data.csv", "out/estimates.csv"])
def test_unrelated_file_with_an_output_name_is_not_overwritten(data_file):
    Path("out").mkdir()
    content = Path("data.csv").read_bytes()
    Path("out/estimates.csv").write_bytes(content)
    result = run_analyze(data_file, "")
    assert result.exit_code == 1
    assert "would be overwritten" in result.output
    assert read_outputs() == {"estimates.csv": content}


@pytest.mark.slow
def test_second_run_removes_earlier_outputs_but_no_inputs_or_unrelated_files():
    simulation = "--simulate --replications 2 --jobs 1"
    assert run_analyze("data.csv", f"{FAST_OPTIONS} --export norm {simulation}").exit_code == 0
    Path("out/results.csv").write_text("unrelated")
    first_outputs = read_outputs()
    assert {"imputed_norm.csv", "simulation.csv"} < set(first_outputs)

    result = run_analyze("out/imputed_norm.csv", FAST_OPTIONS)
    assert result.exit_code == 1
    assert "is an input" in result.output
    assert read_outputs() == first_outputs

    assert run_analyze("data.csv", "--method listwise").exit_code == 0
    assert set(read_outputs()) == {"report.html", "estimates.csv", "results.csv"}
    assert set(pd.read_csv("out/estimates.csv").method) == {"listwise"}
    assert Path("out/results.csv").read_text() == "unrelated"


@pytest.mark.slow
def test_locked_estimates_file_loses_neither_run(monkeypatch):
    assert run_analyze("data.csv", "--method listwise").exit_code == 0
    first_outputs = read_outputs()
    locked_path = Path("out/estimates.csv").resolve()
    replace_file = os.replace

    def replace_unless_locked(source, target):
        if locked_path in (Path(source).resolve(), Path(target).resolve()):
            raise PermissionError(13, "Permission denied", str(locked_path))
        replace_file(source, target)

    monkeypatch.setattr(os, "replace", replace_unless_locked)
    result = run_analyze("data.csv", "--method rfiml")
    assert result.exit_code == 1
    assert "estimates.csv" in result.output
    assert read_outputs() == first_outputs
    assert set(read_outputs("out/new-1")) == {"report.html", "estimates.csv"}
    assert set(pd.read_csv("out/new-1/estimates.csv").method) == {"rfiml"}


@pytest.mark.slow
def test_report_does_not_depend_on_the_enclosing_book():
    Path("params/your_data").mkdir(parents=True)
    Path("book").mkdir()
    Path("_toc.yml").touch()
    Path("book/your_data.py").write_text("raise RuntimeError")
    assert run_analyze("data.csv", "--method listwise").exit_code == 0
    assert "The model under each method" in parse_report().text


@pytest.mark.slow
def test_pls_defaults_to_em_and_runs_mean_replacement_only_on_request():
    assert run_analyze("data.csv", "--pls --bootstrap 5 --imputations 2").exit_code == 0
    paths = pd.read_csv("out/estimates.csv").query("kind == 'path'").set_index("method").est
    assert paths.index.tolist() == ["listwise", "em", "norm", "mcmc", "pmm", "cart", "rf"]
    assert run_analyze("data.csv", "--pls --bootstrap 5 --method mean").exit_code == 0
    paths["mean"] = pd.read_csv("out/estimates.csv").query("kind == 'path'").est.item()
    for method in ("em", "mean"):
        fit = sg.fit_pls(TWO_FACTOR_MODEL, load_data("mimic.csv"), missing=method)
        assert paths[method] == pytest.approx(fit.paths.est.item())


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs ulimit -v")
def test_address_space_limit_keeps_the_tables_and_names_the_cause():
    command = [sys.executable, "-c", "from semgaps.commands import main; main()", "analyze"]
    command += ["data.csv", "--model", "model.txt", "--out", "out", "--method", "rfiml"]
    subprocess.run(["sh", "-c", 'ulimit -v 8000000 && exec "$@"', "sh", *command], check=True)
    assert set(pd.read_csv("out/estimates.csv").method) == {"rfiml"}
    page = parse_report()
    assert "ulimit -v" in page.text
    assert find_table(page, "Paths").select("td")


@pytest.mark.slow
def test_comparison_chart_resizes_to_show_all_panels_of_an_option():
    assert run_analyze("data.csv", "--method listwise --method rfiml").exit_code == 0
    with sync_playwright() as playwright:
        executable = shutil.which(os.environ.get("CHROMIUM", "chromium"))
        browser = playwright.chromium.launch(
            executable_path=executable, args=["--disable-background-networking"]
        )
        page = browser.new_page()
        page.goto(Path("out/report.html").resolve().as_uri())
        chart = page.locator(".sg-live")
        chart.locator("select").select_option("Loadings")
        last_panel = chart.locator("svg").get_by_text("Loading of x6")
        last_panel.wait_for()
        panel_box = last_panel.bounding_box()
        image_box = chart.locator("svg").bounding_box()
    assert panel_box["x"] + panel_box["width"] < image_box["x"] + image_box["width"]
    assert panel_box["y"] + panel_box["height"] < image_box["y"] + image_box["height"]


@pytest.mark.slow
def test_sensitivity_adds_a_section_and_a_table_that_the_next_run_removes():
    assert run_analyze("data.csv", FAST_OPTIONS, "--sensitivity", "x4,x1").exit_code == 0
    assert "The imputations of x4 by NORM were shifted" in parse_report().text
    table = pd.read_csv("out/sensitivity.csv").query("parameter == 'textual ~ visual'")
    assert table.variable.tolist() == ["x4"] * 17 + ["x1"] * 17
    np.testing.assert_allclose(table.delta_sd, np.tile(np.linspace(-2, 2, 17), 2))
    assert run_analyze("data.csv", FAST_OPTIONS).exit_code == 0
    assert not Path("out/sensitivity.csv").exists()


@pytest.mark.slow
def test_labeled_groups_are_imputed_separately_and_tested_for_invariance():
    data = load_data("mimic.csv")
    data["grant"] = data.grant.mask(data.index.isin([5, 200]))
    labels = {"grant": {0: "Pasteur", 1: MARKUP}}
    pyreadstat.write_sav(data, "data.sav", variable_value_labels=labels)
    options = "--group grant --group-equal loadings,intercepts --sensitivity x5 --simulate"
    assert run_analyze("data.sav", f"{options} {FAST_OPTIONS} --export norm").exit_code == 0

    exported = pd.read_csv("out/imputed_norm.csv")
    imputations = [rows for number, rows in exported.groupby(".imp") if number > 0]
    constraints = ["loadings", "intercepts"]
    fit = sg.fit_sem(TWO_FACTOR_MODEL, imputations, "MLR", group="grant", group_equal=constraints)
    paths = pd.read_csv("out/estimates.csv").query("kind == 'path'")
    assert paths.group.tolist() == ["Pasteur", MARKUP]
    np.testing.assert_allclose(paths.est, fit.parameters.query("op == '~'").est, rtol=1e-6)

    page = parse_report()
    invariance = read_download(page, "Measurement invariance (NORM)")
    expected = sg.assess_invariance(TWO_FACTOR_MODEL, imputations, "MLR", group="grant")
    np.testing.assert_allclose(invariance.chisq_diff, expected.chisq_diff, rtol=1e-5)
    assert get_counts(page, "NORM")[:2] == ["299", "2"]
    for text in ("301 rows", "excluded 2 cases", "in each group separately", "generates one group"):
        assert text in page.text
    assert len(page.select(".sg-diagram")) == 2
    assert not page.select("#injected")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("model", "flags", "options"),
    [
        (GROWTH_MODEL, "--defaults growth", {"defaults": "growth"}),
        (FACTOR_MODEL, "--std-lv --orthogonal", {"std_lv": True, "orthogonal": True}),
    ],
)
def test_model_options_are_passed_to_the_fit(model, flags, options):
    Path("model.txt").write_text(model)
    assert run_analyze("data.csv", f"--method rfiml {flags}").exit_code == 0
    expected = sg.fit_sem(model, load_data("mimic.csv"), "MLR", **options).parameters
    np.testing.assert_allclose(pd.read_csv("out/estimates.csv").est, expected.est, rtol=1e-6)


@pytest.mark.slow
def test_growth_model_without_defaults_gets_a_note_that_names_the_flag():
    Path("model.txt").write_text(GROWTH_MODEL)
    assert run_analyze("data.csv", "--method rfiml").exit_code == 0
    assert "Pass --defaults growth" in parse_report().text
