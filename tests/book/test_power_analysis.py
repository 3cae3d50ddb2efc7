"""The power chapter, against theory and lavaan, and with models that are not its own."""

import html
import re
from functools import partial

import numpy as np
import pandas as pd
import pytest
from cases import load_data
from command_line import invoke_command
from course import assign_class
from scipy import stats

import semgaps as sg
from semgaps import power, report

MAX_Z_SCORE = 3.5
REGRESSION = {"population": "y ~ 0.2*x", "model": "y ~ x", "incomplete": "y"}
CFA = {
    "population": "f =~ .7*x1 + .7*x2 + .7*x3; g =~ .7*x4 + .7*x5 + .7*x6; f ~~ .3*g",
    "model": "f =~ x1 + x2 + x3; g =~ x4 + x5 + x6",
    "incomplete": ["x4", "x5"],
}
SLOPES = "i =~ 1*y1 + 1*y2 + 1*y3; s =~ 0*y1 + 1*y2 + 2*y3"
GROWTH = {
    "population": f"{SLOPES}; s ~ .1*1; i ~~ .5*i; s ~~ .1*s",
    "model": SLOPES,
    "incomplete": ["y2", "y3"],
}

load_chapter = partial(sg.load_chapter, "power_analysis")


def compute_chi_square_power(noncentrality):
    return stats.ncx2.sf(stats.chi2.isf(0.05, 1), 1, noncentrality)


def render_sections(**parameters):
    """Return the text of every section that depends on the parameters."""
    chapter = load_chapter(**{"replications": 10, "n": [100, 300]} | parameters)
    recommendation = power.recommend_sample_size(chapter.approximation, chapter.study.run(jobs=1))
    check = recommendation.build_check(chapter.study).run(jobs=1)
    outputs = [
        *power.render_plan(chapter.approximation),
        *power.render_approximation(chapter.approximation),
        *power.render_required_n(recommendation),
        *power.render_check(recommendation, check),
        *power.render_cost(recommendation),
        power.render_preregistration(recommendation, check, chapter.imputations),
    ]
    body = report.render_page(outputs, "").partition("<main>")[2]
    return html.unescape(re.sub("<[^>]+>", " ", body))


def test_approximation_is_the_noncentral_chi_square():
    table = load_chapter(**REGRESSION, n=150, mechanism="mcar").approximation.table
    complete, fiml = table.itertuples()
    noncentrality = 150 * 0.2**2 / (1 - 0.2**2)
    assert complete.power == pytest.approx(compute_chi_square_power(noncentrality), abs=1e-6)
    assert complete.approximate_n == 189
    # Rows without an outcome say nothing about a slope.
    assert fiml.power == pytest.approx(compute_chi_square_power(0.7 * noncentrality), abs=0.015)


@pytest.mark.slow
def test_simulated_power_on_complete_data_matches_the_noncentral_chi_square():
    study = load_chapter(**REGRESSION, n=[100, 200, 300], methods="complete").study
    results = study.run(jobs=1)
    rows = results.table.query("parameter == 'y ~ x'")
    # The likelihood ratio's noncentrality is N times the discrepancy of the model without the path.
    expected = compute_chi_square_power(-rows.n * np.log(1 - 0.2**2))
    assert (np.abs(rows.power - expected) < MAX_Z_SCORE * rows.power_mcse).all()
    required = power.find_required_n(results, 0.8, ["y ~ x"]).iloc[0]
    assert required.ci_lower <= 193 <= required.ci_upper


@pytest.mark.slow
def test_simulated_power_with_dropout_matches_lavaan():
    reference = load_data("lavaan_power.csv")
    study = load_chapter(n=175, methods="fiml", replications=1000).study
    table = study.run(jobs=1).table.query("method == 'fiml'")
    rows = reference.merge(table, on=["n", "parameter"], suffixes=("_r", ""))
    assert len(rows) == 4
    variances_r = {
        "power": rows.power_r * (1 - rows.power_r),
        "mean": rows.sd**2,
        "mean_se": rows.sd_se**2,
    }
    for name, variance_r in variances_r.items():
        error = np.sqrt(rows[f"{name}_mcse"] ** 2 + variance_r / rows.replications_r)
        assert (np.abs(rows[name] - rows[f"{name}_r"]) < MAX_Z_SCORE * error).all(), name


@pytest.mark.parametrize(
    ("parameters", "expected"),
    [
        ({}, ["ab := a*b"]),
        ({"focal": ["b", "m~x", "ab"]}, ["y ~ m", "m ~ x", "ab := a*b"]),
        (CFA, ["f ~~ g"]),
        (CFA | {"focal": "g ~~ f"}, ["f ~~ g"]),
        (GROWTH, ["s ~ 1"]),
        (GROWTH | {"model": f"{SLOPES}; i + s ~ 1"}, ["s ~ 1"]),
        (GROWTH | {"model": f"{SLOPES}; i + s ~ 1; y1 + y2 + y3 ~ 0*1"}, ["s ~ 1"]),
        (GROWTH | {"defaults": "sem"}, ["i ~~ i", "s ~~ s"]),
        (REGRESSION | {"population": "y ~ 0.2*x + 0*z", "model": "y ~ z + x"}, ["y ~ x"]),
    ],
)
def test_focal_parameters_follow_the_model(parameters, expected):
    assert load_chapter(**parameters).approximation.focal == expected


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"skewness": 3, "kurtosis": 1}, "Infeasible moments"),
        ({"thresholds": {"x": [1, 0]}}, "out of order"),
        ({"forms": [["m"], ["y"]]}, "'m' and 'y' are never observed together"),
        (CFA | {"forms": [["x1"], ["x6"]], "methods": "pmm"}, "'pmm' needs every covariance"),
        ({"target_power": 0.9, "n": [50, 80]}, "does not reach target_power=0.9 for ab"),
        ({"population": "m ~ 0.3*x; y ~ 0*m", "focal": "ab"}, "no sample size gives it power"),
        ({"focal": "abb"}, "focal='abb' is not valid"),
        ({"population": "y ~ 0.3*x"}, "model names 'm'"),
    ],
)
def test_invalid_plan_is_refused_before_any_replication(parameters, message):
    with pytest.raises(sg.InputError, match=message):
        load_chapter(**parameters)


def test_unobserved_pair_is_accepted_if_the_model_does_not_need_it():
    chapter = load_chapter(**CFA, forms=[["x1"], ["x6"]], missing_rate=0)
    assert chapter.approximation.table.approximate_n.notna().all()


def test_range_that_reaches_the_target_is_accepted_although_a_product_is_approximated_badly():
    # Simulated power passes 0.8 before N = 210, while the Wald approximation asks for 233.
    assert load_chapter(n=210, target_power=0.8).approximation.describe_shortfall() == ""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("parameters", "expected", "unexpected"),
    [
        (CFA | {"mechanism": "mar"}, "more often where x1 is high", "delta method"),
        (GROWTH | {"methods": "two_stage"}, "the waves are y1, then y2, then y3", "Listwise"),
        (REGRESSION | {"missing_rate": 0, "incomplete": "m"}, "no cost to show", "Under"),
        (REGRESSION | {"population": "y ~ 0*x"}, "rejection rates are not power", "reaches"),
        (REGRESSION | {"population": "y ~ 0.9*x"}, "even at the smallest N", "interval 1"),
        (REGRESSION | {"population": "y ~ 0.02*x"}, "was not shown to reach", "reaches"),
        (REGRESSION | {"missing_rate": [0.1, 0.8]}, "condition (MAR dropout, 80%)", "MNAR"),
        (REGRESSION | {"population": "y ~ .2*x + .3*z", "cause": "z"}, "this is MNAR", "forms"),
        (CFA | {"forms": [["x1"], ["x2"], ["x3"]]}, "x1; x2; x3", "imputations"),
    ],
)
def test_sections_describe_the_given_study(parameters, expected, unexpected):
    text = render_sections(**parameters)
    assert expected in text
    assert unexpected not in text
    assert not re.search(r"\b(nan|NaN|inf|None|ab)\b|<NA>", text)


@pytest.mark.slow
def test_command_writes_results_and_required_n_for_another_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = invoke_command(
        "run power_analysis --profile smoke --jobs 1 --out out --set 'population=y ~ 0.2*x' "
        "--set 'model=y ~ x' --set incomplete=y --set mechanism=mcar --set methods=fiml"
    )
    assert result.exit_code == 0, result.output
    results = pd.read_csv("out/results.csv")
    assert {"n", "missing_rate", "mechanism", "method", "power", "power_mcse"} < set(results)
    required = pd.read_csv("out/required_n.csv")
    assert required[["method", "parameter"]].to_numpy().tolist() == [
        ["complete", "y ~ x"],
        ["fiml", "y ~ x"],
    ]
    page = (tmp_path / "out" / "power_analysis.html").read_text(encoding="utf-8")
    assert "y loses 30% of its values, completely at random" in page


@pytest.mark.slow
def test_tasks_give_each_student_other_answers(tmp_path):
    first, second = assign_class(tmp_path, "power_analysis", ids=["007", "b2"]).students
    assert len(first.answers) == 6
    assert all(first.answers[name] != second.answers[name] for name in first.answers)
    assert first.answers["approximate_n"] == pytest.approx(
        300 * (2.8 * first.answers["predicted_se"] / 0.1) ** 2
    )
