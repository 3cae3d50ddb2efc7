"""The verdicts of the book's claims depend on the results, and on the run's design."""

import re

import pandas as pd
import pytest
from bs4 import BeautifulSoup

import semgaps as sg
from semgaps import project, report
from semgaps.results import Publication
from semgaps.simulation.variance_reduction import apply_control_variate

pytestmark = pytest.mark.slow

SIDE_STUDIES = {
    "nonnormal_mi": ["nonnormal_shapes", "nonnormal_sizes", "nonnormal_forests"],
    "inclusive_cfa": [],
    "pls_imputation": ["pls_precision"],
}


def build_scorecard(chapter, modify_results=None, precision=False):
    runs = [sg.published(name) for name in [chapter, *SIDE_STUDIES[chapter]]]
    if modify_results:
        for results in runs:
            modify_results(results)
    return report.scorecard(*runs, precision=precision).set_index("id")


@pytest.fixture(scope="module")
def scorecards():
    return {chapter: build_scorecard(chapter, precision=True) for chapter in SIDE_STUDIES}


def test_all_86_claims_have_both_verdicts(scorecards):
    assert [len(scorecard) for scorecard in scorecards.values()] == [45, 25, 16]
    claims = pd.concat(scorecards.values())
    for verdicts in (claims.verdict, claims.precision_verdict):
        assert set(verdicts) <= set(report.VERDICTS)
        assert verdicts.index[verdicts == "not testable"].tolist() == ["J44", "J45"]
    has_failed = claims.precision_verdict.isin(["partly reproduced", "not reproduced"])
    assert claims.discrepancy.ne("").tolist() == has_failed.tolist()
    sensitivity_ids = claims.index[claims.sensitivity_verdict != ""].tolist()
    assert sensitivity_ids == ["J15", "J16", "J32", "J37", "J39"]


def test_marginal_claims_are_those_whose_evidence_says_so(scorecards):
    for scorecard in scorecards.values():
        is_broken = scorecard.precision_evidence.str.contains("point estimates break")
        expected_ids = scorecard.index[is_broken & (scorecard.precision_verdict == "reproduced")]
        tally = BeautifulSoup(report.tabulate_verdicts(scorecard.reset_index()).data, "html.parser")
        links = tally.select("p:-soup-contains('although a point estimate') a")
        assert [link.text for link in links] == expected_ids.tolist()


def test_readme_has_both_tallies(scorecards):
    readme = (project.find_book_directory() / "README.md").read_text(encoding="utf-8")
    rows = [
        f"| `{chapter}` | {report.summarize_verdicts(scorecard)} "
        f"| {report.count_verdicts(scorecard.precision_verdict)}. |"
        for chapter, scorecard in scorecards.items()
    ]
    outdated_rows = [row for row in rows if row not in readme]
    assert not outdated_rows, "\n".join(["Update these rows of the README:", *outdated_rows])


@pytest.mark.parametrize("name", ["bias_pct", "se_bias_pct", "coverage"])
def test_adjusted_estimates_predict_the_longer_run_within_their_errors(name):
    if len(Publication("nonnormal_precision").units) < 8:
        pytest.skip("nonnormal_precision has fewer than four published cells.")
    short = sg.published("nonnormal_mi").measure(name)
    long = sg.published("nonnormal_precision").measure(name)
    cases = long.at(method="rfiml").frame.index.intersection(long.at(method="complete").frame.index)

    def select_cases(values, method):
        return sg.Measured(values.at(method=method).frame.loc[cases])

    adjusted = apply_control_variate(
        select_cases(short, "rfiml"),
        select_cases(short, "complete"),
        select_cases(long, "complete"),
    )
    errors = adjusted - select_cases(long, "rfiml")
    plain_errors = select_cases(short, "rfiml") - select_cases(long, "rfiml")
    assert (errors.value.abs() < 2 * errors.mcse).mean() > 0.85
    assert errors.value.abs().median() < plain_errors.value.abs().median()


def test_evidence_names_its_measure_and_has_no_identifier(scorecards):
    claims = pd.concat(scorecards.values()).query("verdict != 'not testable'")
    measures = "bias|coverage|SE|MAE|AVE|reliability|kurtosis|skewness|fits|rows|rejection"
    for line in "\n".join([*claims.evidence, *claims.precision_evidence]).splitlines():
        assert re.search(measures, line.partition(":")[0]), line
        assert not re.search("[_~]|mcar|mnar", line), line


@pytest.mark.parametrize(
    ("chapter", "claim"),
    [("nonnormal_mi", "J1"), ("inclusive_cfa", "Y6"), ("pls_imputation", "A1")],
)
def test_reproduced_claim_fails_on_corrupted_results(scorecards, chapter, claim):
    def corrupt_results(results):
        results.rows["bias_pct"] = 50.0
        results.rows["mean"] = 0.1

    assert scorecards[chapter].verdict[claim] == "reproduced"
    verdict = build_scorecard(chapter, corrupt_results).verdict[claim]
    assert verdict in ("not reproduced", "partly reproduced")


@pytest.mark.parametrize("chapter", SIDE_STUDIES)
def test_run_with_few_replications_decides_no_claim(chapter):
    def reduce_replications(results):
        results.runs["replications"] = 20

    verdicts = build_scorecard(chapter, reduce_replications).verdict
    assert set(verdicts) <= {"undecided", "not testable"}


def test_claim_is_not_testable_with_other_settings():
    def mark_rf_as_nonstandard(results):
        results.runs["standard"] = results.runs.method != "rf"

    verdicts = build_scorecard("nonnormal_mi", mark_rf_as_nonstandard).verdict
    assert verdicts["J3"] == "not testable"
    assert verdicts["J1"] != "not testable"


def test_claim_is_not_testable_without_its_cells():
    def drop_mar_tail(results):
        results.rows = results.rows.query("mechanism != 'mar_tail'")

    verdicts = build_scorecard("nonnormal_mi", drop_mar_tail).verdict
    assert verdicts["J5"] == "not testable"
    assert verdicts["J1"] != "not testable"
