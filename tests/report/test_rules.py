"""Checks, quantifiers and verdicts."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from measurements import make_measured

import semgaps as sg
from semgaps.report import rules


def judge_finding(finding):
    return rules.Claim("X1", "Table 1", "A claim.", lambda: {"bias": finding}).judge()


@pytest.mark.parametrize(
    ("quantifier", "values", "expected"),
    [
        (rules.always, [5, 5, 5], "holds"),
        (rules.always, [5, 5, -1], "holds"),
        (rules.always, [5, 1, -1], "undecided"),
        (rules.always, [5, 5, -5], "partly"),
        (rules.always, [5, -5, -5], "fails"),
        (rules.always, [5, np.nan], "uncovered"),
        (rules.nearly_always, [5, 5, 5, 5, -5], "holds"),
        (rules.nearly_always, [5, 5, 5, -5, -5], "partly"),
        (rules.mostly, [5, 5, -5], "holds"),
        (rules.mostly, [5, -5], "fails"),
        (rules.sometimes, [5, -5, -5], "holds"),
        (rules.sometimes, [1, -5, -5], "undecided"),
        (rules.sometimes, [-5, -5], "fails"),
    ],
)
def test_quantifier_outcome(quantifier, values, expected):
    assert quantifier(rules.above(make_measured(values))).outcome == expected


def test_evidence_has_the_counts_and_the_worst_case():
    finding = rules.always(rules.within(make_measured([1, -13.2, 9.5], 0.9), 10))
    assert finding.evidence == (
        "1 of 3 pass (all should), 1 clearly not, 1 too close to call; worst −13.2 ± 0.9"
    )


@pytest.mark.parametrize(
    ("quantifier", "check", "expected_suffix"),
    [
        (rules.always, rules.within, "worst 14.0 ± 1.0 (N 300, 30% missing, CART)"),
        (rules.sometimes, rules.outside, "clearest 14.0 ± 1.0 (N 300, 30% missing, CART)"),
    ],
)
def test_evidence_prefers_a_significant_case_to_a_noisy_one(quantifier, check, expected_suffix):
    values = make_measured([90, 14, 2], [80, 1, 1])
    values.frame.index = pd.MultiIndex.from_arrays(
        [[300, 300, 600], [0.15, 0.3, 0.3], ["mcar"] * 3, ["rf", "cart", "rf"]],
        names=["n", "missing_rate", "mechanism", "method"],
    )
    assert judge_finding(quantifier(check(values, 10))).evidence.endswith(expected_suffix)


def test_evidence_names_a_parameter_in_words():
    values = make_measured([1, 5], parameter=["f1 ~~ f1", "f2 ~ f1"])
    evidence = judge_finding(rules.always(rules.within(values, 10))).evidence
    assert evidence.endswith("(path from f1 to f2)")


@pytest.mark.parametrize(("last_value", "is_mentioned"), [(10.5, True), (9.5, False)])
def test_evidence_says_when_a_clause_holds_against_a_point_estimate(last_value, is_mentioned):
    finding = rules.always(rules.within(make_measured([1, 2, last_value]), 10))
    assert finding.outcome == "holds"
    assert ("point estimates break the limit in 1" in finding.evidence) == is_mentioned
    assert finding.is_marginal == is_mentioned


def test_median_ignores_an_outlier_and_its_error():
    values = make_measured([1, 5, 900, 2, 4, np.nan], [0.1, 0.2, 800] * 2, n=[1, 2], x=[1, 2, 3])
    medians = rules.median_by(values, "n")
    assert medians.value.tolist() == pytest.approx([5, np.nan], nan_ok=True)
    assert medians.mcse[1] == pytest.approx(0.2)


@pytest.mark.parametrize("correlation", [0, 0.6])
def test_median_has_a_calibrated_error(correlation):
    rng = np.random.default_rng(1)
    shape = (400, 36, 20)  # experiments, cases and batches
    shared = rng.normal(size=(shape[0], 1, shape[2]))
    batches = np.sqrt(correlation) * shared + np.sqrt(1 - correlation) * rng.normal(size=shape)
    means = batches.mean(axis=2, keepdims=True)
    estimates = np.linspace(-1, 1, shape[1])[:, None] + means
    errors = (batches - means) / np.sqrt(20 * 19)
    index = pd.MultiIndex.from_product(map(range, shape[:2]), names=["experiment", "case"])
    frame = pd.DataFrame(np.dstack([estimates, errors]).reshape(len(index), -1), index)
    medians = rules.median_by(sg.Measured(frame), "experiment")
    assert np.sqrt((medians.mcse**2).mean()) == pytest.approx(medians.value.std(), rel=0.15)


@pytest.mark.slow
@settings(derandomize=True, deadline=None)
@given(st.lists(st.floats(-9, 9), min_size=1, max_size=12))
def test_opposite_checks_never_both_hold(values):
    measured = make_measured(values)
    for quantifier in (rules.always, rules.nearly_always, rules.mostly):
        outcomes = [quantifier(check(measured)).outcome for check in (rules.above, rules.below)]
        assert outcomes != ["holds", "holds"]


def test_same_sign_margin_is_the_value_with_the_smaller_z_score():
    check = rules.same_sign(make_measured([9, -2]), make_measured([3, 8]))
    assert check.margin.value.tolist() == [3, -2]


def test_passes_has_a_bernoulli_error():
    scores = rules.passes(rules.above(make_measured([0, 50, -50])))
    assert scores.value.tolist() == [0, 1, 0]
    assert scores.mcse.tolist() == pytest.approx([0.5, 0, 0])


@pytest.mark.parametrize(
    ("outcomes", "expected"),
    [
        (["holds", "holds"], "reproduced"),
        (["holds", "fails"], "partly reproduced"),
        (["partly"], "partly reproduced"),
        (["fails", "undecided"], "not reproduced"),
        (["holds", "undecided"], "undecided"),
        (["holds", "uncovered"], "not testable"),
    ],
)
def test_verdict_combines_the_outcomes_of_the_clauses(outcomes, expected):
    findings = {str(index): rules.Finding(outcome, "") for index, outcome in enumerate(outcomes)}
    assert rules.Claim("X1", "Table 1", "A claim.", lambda: findings).judge().verdict == expected


def test_claim_list_binds_each_rule_to_the_measure_function():
    claims = rules.ClaimList()

    @claims.register("X1", "Table 1", "The bias is small.", headline=True)
    def check_bias(measure):
        return {"bias": rules.always(rules.within(measure("bias_pct"), 10))}

    claims.register_untestable("X2", "Appendix", "A claim.", reason="No data.")
    testable, untestable = claims({"bias_pct": make_measured([2])}.get)
    assert testable.headline
    assert testable.judge()[:2] == ("reproduced", "✓ bias: 2.0 ± 1.0")
    assert untestable.judge()[:2] == ("not testable", "No data.")
