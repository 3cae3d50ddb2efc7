"""The opening sections of the report."""

import base64
import io

import docx
import numpy as np
import pandas as pd
import pytest
from analyses import (
    TWO_FACTOR_MODEL,
    find_table,
    parse_outputs,
    read_download,
    run_comparison,
    save_and_read,
)
from cases import load_data

import semgaps as sg
from semgaps import analysis
from semgaps.analysis.conclusions import find_changed_conclusions

MEDIATION_MODEL = "x1 ~ a*age; x5 ~ b*x1 + age; indirect := a*b"


def render_page(data, directory, model, methods, **options):
    comparison = run_comparison(save_and_read(data, directory, model), model, methods, **options)
    return parse_outputs(analysis.render_answer(comparison))


def read_rows(page, title):
    rows = find_table(page, title).select("tbody tr")
    return [[cell.text for cell in row.select("td")] for row in rows]


def read_document(page, name):
    link = page.select_one(f'a[download="{name}"]')
    return base64.b64decode(link["href"].partition(",")[2])


def test_primary_results_are_shown_and_downloadable(tmp_path):
    data = load_data("mimic.csv")
    page = render_page(data, tmp_path, TWO_FACTOR_MODEL, ["listwise", "rfiml"])
    assert "(RFIML)" in page.p.text
    fit = sg.fit_sem(TWO_FACTOR_MODEL, data, "MLR")
    path = fit.parameters.query("op == '~'").iloc[0]
    expected = [
        *["Path from visual to textual", f"{path.est:.3f}", f"{path.se:.3f}"],
        f"[{path.ci_lower:.3f}, {path.ci_upper:.3f}]",
        *["< .001", f"{path.std_all:.3f}", f"{path.std_all_se:.3f}"],
    ]
    assert read_rows(page, "Structural parameters (RFIML)") == [expected]
    assert f"{fit.measures['cfi_robust']:.3f}" in read_rows(page, "Model fit (RFIML)")[0]
    assert f"{round(path.std_all, 2):g}" in page.select_one(".sg-diagram").text

    paragraph = page.find("h3", string="Methods paragraph").find_next("p").text
    complete_count = len(data.loc[:, "x1":"x6"].dropna())
    for fact in ("301 cases", f"was {complete_count} ", "missing at random", "no auxiliary"):
        assert fact in paragraph
    document = docx.Document(io.BytesIO(read_document(page, "results.docx")))
    assert document.paragraphs[0].text == paragraph
    assert [cell.text for cell in document.tables[0].rows[1].cells] == expected
    latex = read_document(page, "results.tex").decode()
    assert latex.count(r"\begin{tabular}") == len(document.tables)
    assert f"{path.est:.3f}" in latex


def test_conclusion_that_listwise_deletion_loses_is_named(tmp_path):
    data = sg.generate(sg.Population("y ~ 0.15*x + 0.5*z"), 1000, seed=1)
    data.loc[40:, "z"] = np.nan
    page = render_page(data, tmp_path, "y ~ x; z ~ y", ["listwise", "rfiml"])
    changes = [item.text for item in page.select("li")]
    assert changes == ["Path from x to y: positive under RFIML, but includes 0 under Listwise."]
    assert "conclusion about the path from x to y changed under listwise deletion" in page.text


def test_conclusions_are_compared_within_a_group():
    conclusions = pd.DataFrame(
        {
            "method": ["pmm", "pmm", "rf", "rf"],
            "parameter": "y ~ x",
            "group": ["a", "b", "a", "b"],
            "conclusion": ["positive", "negative", "positive", "positive"],
        }
    )
    assert find_changed_conclusions(conclusions, "pmm").group.tolist() == ["b"]


def test_defined_parameter_has_a_monte_carlo_interval(tmp_path):
    data = load_data("mimic.csv")
    page = render_page(data, tmp_path, MEDIATION_MODEL, ["rfiml"])
    expected = sg.fit_sem(MEDIATION_MODEL, data, "MLR").compute_monte_carlo_intervals()
    actual = read_download(page, "Structural parameters (RFIML)").iloc[-1]
    assert actual.ci_lower == pytest.approx(expected.ci_lower.item())
    assert actual.ci_upper == pytest.approx(expected.ci_upper.item())


def test_definition_that_is_undefined_at_some_draws_is_marked(tmp_path):
    model = "x5 ~ a*x1; root := sqrt(a - 0.2)"
    page = render_page(load_data("mimic.csv"), tmp_path, model, ["rfiml"])
    assert "has a Wald interval instead" in page.text


def test_undetermined_parameter_is_named_and_has_no_estimate(tmp_path):
    data = load_data("holzinger.csv")
    data = data.assign(x1=data.x1.mask(data.index < 150), x2=data.x2.mask(data.index >= 150))
    page = render_page(data, tmp_path, "x1 ~~ x2 + x3; x2 ~~ x3", ["rfiml"])
    assert "cannot determine the covariance of x1 and x2" in page.text
    first_row, *_ = read_rows(page, "Structural parameters (RFIML)")
    assert first_row[:2] == ["Covariance of x1 and x2", "no estimate"]


def test_feedback_loop_gives_tables_without_a_diagram(tmp_path):
    page = render_page(
        load_data("holzinger.csv"), tmp_path, "x1 ~ x4 + x3; x4 ~ x1 + x5", ["rfiml"]
    )
    assert "feedback loop" in page.text
    assert "No method for missing data is needed" in page.text
    assert len(read_rows(page, "Structural parameters")) == 4


def test_unsuitable_method_is_marked_when_it_is_the_only_one(tmp_path):
    data = load_data("mimic.csv")
    page = render_page(data, tmp_path, TWO_FACTOR_MODEL, ["listwise"], pls=True)
    assert "was not run" in page.text
    assert "It can be biased" in page.text
    dropped_count = len(data) - len(data.loc[:, "x1":"x6"].dropna())
    assert f"Left out for missing values: {dropped_count} rows." in page.text
    assert "partial least squares" in page.text
