"""The second verdict, on a small book whose longer runs are absent, partial or outdated."""

from pathlib import Path

import pandas as pd
import pytest
from bs4 import BeautifulSoup
from command_line import invoke_command
from measurements import make_measured
from toy_book import edit_chapter, write_toy_book

import semgaps as sg
from semgaps import report
from semgaps.report import precision, rules
from semgaps.report.labels import load_labels
from semgaps.report.verdict_list import render_explanations, select_opening_claims
from semgaps.results import PrecisionPlan, PrecisionResults

PLAN = PrecisionPlan(["toy_long"], control="identity")
LONG_STUDY = 'long = sg.Study("toy_long", replicate, {"n": n}, methods, 0, seed, optional=True)'
# At N = 40 the bias has an error of about 3.6 in 60 replications, and of 1 in 800.
CLAIMS = """
from semgaps.report.rules import ClaimList, always, above, within
from semgaps.results import PrecisionPlan

claims = ClaimList()
precision_plan = PrecisionPlan(["toy_long"], control="identity")


def select_bias(measure):
    return measure("bias_pct").at(method="add_noise", parameter="y ~ x", n=40)


@claims.register("T1", "Table 1", "Noise adds <i>little</i> bias.", headline=True)
def check_small_bias(measure):
    return {"bias": always(within(select_bias(measure), 6))}


@claims.register("T2", "Table 1", "Noise doubles the slope.")
def check_large_bias(measure):
    return {"bias": always(above(select_bias(measure), 100))}
"""


@pytest.fixture
def toy_book(tmp_path, monkeypatch):
    write_toy_book(tmp_path)
    monkeypatch.chdir(tmp_path)
    edit_chapter("replications, seed)\n", f"replications, seed)\n{LONG_STUDY}\n")
    Path("book/claims").mkdir()
    Path("book/claims/toy.py").write_text(CLAIMS)
    publish_study("toy")


def publish_study(name, options=""):
    result = invoke_command(f"publish toy --jobs 1 --study {name} {options}")
    assert result.exit_code == 0, result.output


def build_scorecard():
    return report.scorecard(sg.published("toy"), precision=True)


@pytest.mark.slow
@pytest.mark.usefixtures("toy_book")
def test_verdicts_and_counts_follow_what_is_published():
    card = build_scorecard()
    assert card.precision_evidence.tolist() == card.evidence.tolist()
    assert "No cell" in card.attrs["precision"]

    publish_study("toy_long", "--replications 800 --method identity")
    card = build_scorecard()
    assert card.verdict.tolist() == ["undecided", "not reproduced"]
    assert card.precision_verdict.tolist() == ["reproduced", "not reproduced"]
    assert card.discrepancy.tolist() == ["", "contradicted"]
    assert (
        "identity: 800 replications in every cell. add_noise, trim: 60 replications, adjusted"
    ) in card.attrs["precision"]

    # The adjusted estimate predicts that of the longer run far better than the plain one does.
    adjusted = PrecisionResults("toy", PLAN).measure("bias_pct").at(method="add_noise")
    publish_study("toy_long", "--replications 800 --method add_noise")
    long = sg.published("toy_long").measure("bias_pct").at(method="add_noise")
    plain = sg.published("toy").measure("bias_pct").at(method="add_noise")
    assert (adjusted - long).value.std() < 0.4 * (plain - long).value.std()
    assert (abs(adjusted - long).value < 3 * (adjusted - long).mcse).all()
    precise = PrecisionResults("toy", PLAN).measure("bias_pct").at(method="add_noise")
    assert precise.frame.equals(long.frame)


@pytest.mark.slow
@pytest.mark.usefixtures("toy_book")
def test_only_cells_that_extend_the_main_study_are_used():
    edit_chapter("= [40, 80]", "= [40]")
    publish_study("toy_long", "--replications 100 --method identity")
    publish_study("toy_long", "--replications 30 --method trim")
    assert (
        "add_noise, trim: 60 replications, adjusted by a control variate, in 1 of 2 cells; "
        "60 replications in 1 of 2 cells."
    ) in build_scorecard().attrs["precision"]
    for old, new in [("seed: Whole = 1", "seed: Whole = 2"), ("0.5*x", "0.4*x")]:
        edit_chapter(old, new)
        publish_study("toy_long", "--replications 100 --method identity")
        assert not PrecisionResults("toy", PLAN).runs.extended.any()
        edit_chapter(new, old)


@pytest.mark.slow
@pytest.mark.usefixtures("toy_book")
def test_opening_tally_evidence_and_discussion_link_to_each_other():
    card = build_scorecard()
    discussion, explained_ids = render_explanations("- *Smaller* (T2, not T22), T2.", card.id)
    outputs = [
        report.verdicts(card, headlines=True, explained_ids=explained_ids),
        report.verdicts(card, explained_ids=explained_ids),
        discussion,
    ]
    page = BeautifulSoup("".join(output.data for output in outputs), "html.parser")
    ids = [element["id"] for element in page.select("[id]")]
    assert sorted(ids) == ["claim-T1", "claim-T2", "discussion-T2"]
    assert {link["href"][1:] for link in page.select('a[href^="#"]')} == set(ids)
    assert [title.text for title in page.select("header b")][:2] == [
        "Failed, wholly or in part",
        "Open",
    ]
    assert {
        len(summary.select(".sg-verdict")) for summary in page.select(".sg-claims summary")
    } == {2}
    assert not page.select("i")


def test_opening_has_a_contradicted_claim_but_not_one_that_chance_explains():
    card = pd.DataFrame({"discrepancy": [precision.EXPLAINED, precision.CONTRADICTED]}).assign(
        verdict="undecided", precision_verdict="partly reproduced", headline=False, evidence=""
    )
    assert select_opening_claims(card).discrepancy.tolist() == [precision.CONTRADICTED]


@pytest.mark.parametrize(
    ("quantifier", "values", "informal", "expected", "expected_distance"),
    [
        (rules.always, [20, 20, -9], False, precision.EXPLAINED, "1.8"),
        (rules.always, [20, 20, -11], False, precision.CONTRADICTED, "2.2"),
        (rules.always, [20, 20, -11], True, precision.SIZE_UNKNOWN, "2.2"),
        (rules.mostly, [-50, 20, -9], False, precision.EXPLAINED, "1.8"),
        (rules.mostly, [-9, -11, -50], False, precision.CONTRADICTED, "2.2"),
        (rules.sometimes, [-50, -9, -11], False, precision.EXPLAINED, "1.8"),
    ],
)
def test_deciding_case_is_compared_in_combined_errors(
    quantifier, values, informal, expected, expected_distance
):
    def judge_bias(mcse):
        return {"bias": quantifier(rules.above(make_measured(values, mcse)))}

    claim = rules.Claim("X1", "Table 1", "A claim.", judge_bias, informal=informal)
    judgments = claim.judge(mcse=3), claim.judge(mcse=4)  # Their combined error is 5.
    discrepancy, evidence = precision.assess_discrepancy(claim, *judgments, load_labels())
    assert discrepancy == expected
    assert evidence.endswith(f"by {expected_distance} errors")
