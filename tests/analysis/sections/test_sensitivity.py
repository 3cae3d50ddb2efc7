"""The sensitivity section of the report, and its table."""

import numpy as np
import pytest
import vl_convert
from analyses import parse_outputs, read_download, run_comparison, save_and_read

import semgaps as sg
from semgaps import analysis
from semgaps.report import ORANGE

MODEL = "y ~ x"
PLS_MODEL = "f =~ x; g =~ y; g ~ f"


@pytest.fixture
def dataset(tmp_path):
    complete = sg.generate(sg.Population("y ~ 0.3*x + 0.2*a"), 300, seed=1)
    data = sg.mcar(sg.mar_quantile(complete, {"y": "x"}, 0.3, seed=1), ["a"], 0.1, seed=1)
    return save_and_read(data, tmp_path, MODEL, ["a"])


@pytest.mark.parametrize(("model", "pls"), [(MODEL, False), (PLS_MODEL, True)])
def test_zero_shift_reproduces_the_first_imputation_method(dataset, model, pls):
    comparison = run_comparison(dataset, model, ["listwise", "norm", "pmm"], pls=pls)
    table = analysis.run_sensitivity_analyses(comparison, ["y"]).table
    rows = table[table.delta == 0].merge(comparison.estimates, on=["method", "parameter"])
    assert set(rows.method) == {"norm"}
    np.testing.assert_allclose(rows[["est_x", "se_x"]], rows[["est_y", "se_y"]])


@pytest.mark.slow
def test_text_and_tables_give_the_same_tipping_point(dataset):
    comparison = run_comparison(dataset, MODEL, ["rfiml"])
    results = analysis.run_sensitivity_analyses(comparison, ["y"])
    page = parse_outputs(analysis.render_sensitivity(results))
    (point,) = read_download(page, "Tipping points for y").to_dict("records")
    assert "by PMM" in page.text
    change = f"from positive to not significant, at a shift of {point['In SDs']:.2f}"
    assert f"the path from x to y, {change}" in page.text
    paths = results.table.query("parameter == @MODEL")
    np.testing.assert_allclose(paths.tipping_delta_above, point["Shift"], rtol=1e-3)
    assert paths.tipping_delta_below.isna().all()


@pytest.mark.parametrize(
    ("name", "message"),
    [("x", "'x' has no missing values"), ("a", "sensitivity='a' is not valid"), ("Y", "mean 'y'")],
)
def test_only_incomplete_model_variables_can_be_shifted(dataset, name, message):
    with pytest.raises(sg.InputError, match=message):
        analysis.select_sensitivity_variables(dataset, [name])


@pytest.mark.slow
def test_chart_draws_one_rule_for_each_tipping_point(dataset):
    imputations = sg.impute(dataset.data, "norm", 3, seed=1)
    sensitivity = sg.analyze_sensitivity("y ~ x + a", imputations, "y")
    svg = vl_convert.vegalite_to_svg(analysis.chart_sensitivity(sensitivity).to_dict())
    assert svg.count(f'stroke="{ORANGE}"') == len(sensitivity.tipping_points) > 0
