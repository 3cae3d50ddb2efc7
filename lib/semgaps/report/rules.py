"""Express a paper's claim as a rule that results can pass or fail.

A *check* compares results with a limit, case by case. A case passes or fails only if it is more
than two Monte Carlo errors from the limit; otherwise it is too close to call. A *quantifier* then
sets the share of the cases that must pass.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from semgaps.report.formatting import format_estimate
from semgaps.report.labels import Labels, load_labels
from semgaps.simulation import Measured

type Outcome = Literal["holds", "partly", "fails", "undecided", "uncovered"]
type Rule = Callable[..., Mapping[str, Finding]]

VERDICTS = ["reproduced", "partly reproduced", "not reproduced", "undecided", "not testable"]
OUTCOME_SYMBOLS = {"holds": "✓", "partly": "≈", "fails": "✗", "undecided": "?"}
UNCOVERED_MESSAGE = "This run does not cover the claim's cells at the paper's settings."
EPSILON = 1e-9  # turns "at least this share" into "more than this share"


class Check(NamedTuple):
    """Values, and the margin of each from its limit, which is positive on the passing side."""

    values: Measured
    margin: Measured


class Finding(NamedTuple):
    """The outcome of one clause of a claim, with its evidence.

    Attributes
    ----------
    outcome : str
    evidence : str
    check : Check, optional
    required_share : float
        The share of the cases of `check` that must pass.
    case_index : int
        The position of the case that `evidence` quotes.
    is_marginal : bool
        Whether the clause holds although the point estimates alone would break it.
    """

    outcome: Outcome
    evidence: str
    check: Check | None = None
    required_share: float = 1.0
    case_index: int = 0
    is_marginal: bool = False


def above(values: Measured, limit: float = 0) -> Check:
    """Check that `values` exceed `limit`."""
    return Check(values, values - limit)


def below(values: Measured, limit: float = 0) -> Check:
    """Check that `values` are less than `limit`."""
    return Check(values, -(values - limit))


def within(values: Measured, radius: float, centre: float = 0) -> Check:
    """Check that `values` are within `radius` of `centre`."""
    return Check(values, -(abs(values - centre) - radius))


def outside(values: Measured, radius: float, centre: float = 0) -> Check:
    """Check that `values` are more than `radius` from `centre`."""
    return Check(values, abs(values - centre) - radius)


def same_sign(first: Measured, second: Measured) -> Check:
    """Check that two values have the same sign. The one with the smaller z score decides."""
    is_first_clearer = (first.value / first.mcse).abs() > (second.value / second.mcse).abs()
    deciding = Measured(first.frame.mask(is_first_clearer, second.frame, axis=0))
    margin = abs(deciding).frame.mul(np.sign(first.value * second.value), axis=0)
    return Check(deciding, Measured(margin))


def passes(check: Check) -> Measured:
    """Score each case 1 or 0, with the error of that score, so that passes can be counted.

    The error is that of a Bernoulli variable, sqrt(p (1 - p)), with p = Phi(margin / mcse).
    """
    margin = check.margin
    probability = ndtr(margin.value / margin.mcse)
    scale = np.sqrt(probability * (1 - probability)) / margin.mcse.mask(margin.mcse == 0, 1)
    scores = margin.frame.mul(scale, axis=0)
    scores.iloc[:, 0] = (margin.value > 0).astype(float).mask(margin.value.isna())
    return Measured(scores)


def median_by(values: Measured, *factors: str) -> Measured:
    """Take the median over all but the named factors, as `Measured.by` takes the mean.

    The error is a bootstrap with one resample for each of the k batches. That resample adds sqrt(k)
    times the batch's errors to the values, which is noise of the size of their Monte Carlo errors.
    """

    def compute_median(group: pd.DataFrame) -> pd.Series:
        estimates, errors = np.hsplit(group.to_numpy(), [1])
        scale = np.sqrt(errors.shape[1])
        median = np.median(estimates)
        resampled_medians = np.median(estimates + scale * errors, axis=0)
        return pd.Series([median, *(resampled_medians - median) / scale])

    keys = [values.frame.index.get_level_values(name) for name in factors]
    groups = values.frame.groupby(keys or np.zeros(len(values.frame)), sort=False)
    return Measured(groups.apply(compute_median))


def always(check: Check) -> Finding:
    """Require every case: none clearly fails, and at least half clearly pass."""
    return _evaluate_check(check, 1.0, "all")


def nearly_always(check: Check) -> Finding:
    """Require at least 80% of the cases."""
    return _evaluate_check(check, 0.8, "80%")


def mostly(check: Check) -> Finding:
    """Require more than half of the cases."""
    return _evaluate_check(check, 0.5 + EPSILON, "most")


def sometimes(check: Check) -> Finding:
    """Require at least one case."""
    return _evaluate_check(check, EPSILON, "one")


class _CaseCounts(NamedTuple):
    """The number of cases on each side of a limit."""

    total: int
    passed: int  # by more than two Monte Carlo errors
    failed: int  # likewise
    positive: int  # whose point estimate passes


def _evaluate_check(check: Check, required_share: float, requirement: str) -> Finding:
    margin = check.margin.value.to_numpy()
    if len(margin) == 0 or np.isnan(margin).any():
        return Finding("uncovered", "")
    tolerance = 2 * check.margin.mcse.to_numpy()
    sides = np.select([margin > tolerance, margin < -tolerance], [1, -1], default=0)
    counts = _CaseCounts(
        total=len(margin),
        passed=int((sides > 0).sum()),
        failed=int((sides < 0).sum()),
        positive=int((margin > 0).sum()),
    )
    outcome = _decide_outcome(counts, required_share)
    is_marginal = outcome == "holds" and counts.positive < required_share * counts.total

    # Sorting by side first selects a case that decides the clause, not one that is merely noisy.
    order = np.lexsort((margin, sides))
    needs_one_case = required_share < 0.5
    index = order[-1] if needs_one_case else order[0]
    estimate = format_estimate(check.values.value.iloc[index], check.values.mcse.iloc[index])
    evidence = estimate
    if counts.total > 1:
        evidence = _describe_counts(counts, requirement)
        if is_marginal:
            broken_count = counts.total - counts.positive
            evidence += f", of which our point estimates break the limit in {broken_count}"
        evidence += f"; {'clearest' if needs_one_case else 'worst'} {estimate}"
    return Finding(outcome, evidence, check, required_share, int(index), is_marginal)


def _decide_outcome(counts: _CaseCounts, required_share: float) -> Outcome:
    required_count = required_share * counts.total
    failure: Outcome = "partly" if counts.passed > counts.total / 2 else "fails"
    if counts.passed >= required_count:
        return "holds"
    if counts.total - counts.failed < required_count:  # even if every close case passes
        return failure

    # The close cases could go either way. The clause is decided only if at least half of the cases
    # are clear, and the point estimates of all cases agree with the clear ones.
    clear_count = counts.passed + counts.failed
    if 2 * clear_count < counts.total:
        return "undecided"
    clear_cases_pass = counts.passed >= required_share * clear_count
    estimates_pass = counts.positive >= required_count
    if clear_cases_pass and (estimates_pass or required_share == 1):
        return "holds"
    if not clear_cases_pass and not estimates_pass and required_share > 0.5:
        return failure
    return "undecided"


def _describe_counts(counts: _CaseCounts, requirement: str) -> str:
    parts = [f"{counts.passed} of {counts.total} pass ({requirement} should)"]
    close_count = counts.total - counts.passed - counts.failed
    if counts.failed:
        parts.append(f"{counts.failed} clearly not")
    if close_count:
        parts.append(f"{close_count} too close to call")
    return ", ".join(parts)


def describe_case(values: Measured, index: int, labels: Labels) -> str:
    """Name the case at `index`, in parentheses, by the factors that vary between the cases."""
    cases = values.frame.index
    names = []
    for factor in filter(None, cases.names):
        levels = cases.get_level_values(factor)
        if (levels == levels[index]).all():
            continue
        name = labels.format_name(levels[index], str(factor))
        if factor == "parameter":
            name = name[:1].lower() + name[1:]
        elif factor == "missing_rate":
            name += " missing"
        elif name.replace(".", "").isdigit():  # A number does not identify its factor.
            name = f"{labels.format_name(factor)} {name}"
        names.append(name)
    return f" ({', '.join(names)})" if names else ""


class Judgment(NamedTuple):
    """The verdict on a claim, its evidence with a line for each clause, and their findings."""

    verdict: str
    evidence: str
    findings: Mapping[str, Finding]


@dataclass
class Claim:
    """A finding that a paper states, in our words, with the rule that tests it.

    Attributes
    ----------
    id : str
    place : str
        The section, table or figure of the paper that states it.
    wording : str
    rule : callable or str
        Returns a finding for each named clause. A string says why the claim cannot be tested.
    headline : bool
        Whether the chapter opens with it.
    calibration : bool
        Whether it was used to choose a reading of the paper, and so is no independent test.
    informal : bool
        Whether it rests on a trial or an illustration whose size the paper does not state.
    sensitivity : bool
        Whether it is judged once more with `median_by`, which `rule` must accept as ``average``.
    """

    id: str
    place: str
    wording: str
    rule: Rule | str
    headline: bool = False
    calibration: bool = False
    informal: bool = False
    sensitivity: bool = False

    def judge(self, labels: Labels | None = None, **options: object) -> Judgment:
        """Call the rule with `options`. The evidence names its cases by `labels`."""
        if isinstance(self.rule, str):
            return Judgment("not testable", self.rule, {})
        findings = self.rule(**options)
        outcomes = {finding.outcome for finding in findings.values()}
        if "uncovered" in outcomes:
            return Judgment("not testable", UNCOVERED_MESSAGE, {})
        labels = labels or load_labels()
        lines = [_describe_finding(*item, labels) for item in findings.items()]
        return Judgment(_decide_verdict(outcomes), "\n".join(lines), findings)


def _describe_finding(clause: str, finding: Finding, labels: Labels) -> str:
    case = describe_case(finding.check.values, finding.case_index, labels) if finding.check else ""
    return f"{OUTCOME_SYMBOLS[finding.outcome]} {clause}: {finding.evidence}{case}"


class ClaimList:
    """The claims of one paper. A claims file assigns one to the name ``claims``.

    Each rule receives ``measure(name, study=...)``, which returns a measure of the chapter's main
    study, or of the named side study, on the published cells.

    Examples
    --------
    >>> claims = ClaimList()
    >>> @claims.register("X1", "Table 1", "No estimate is biased.", headline=True)
    ... def check_bias(measure):
    ...     return {"within 10%": always(within(measure("bias_pct"), 10))}
    """

    def __init__(self) -> None:
        self._claims: list[Claim] = []

    def register(self, id: str, place: str, wording: str, **flags: bool) -> Callable[[Rule], Rule]:
        """Return a decorator that adds a claim with its rule. The arguments are as for `Claim`."""

        def add_rule(rule: Rule) -> Rule:
            self._claims.append(Claim(id, place, wording, rule, **flags))
            return rule

        return add_rule

    def register_untestable(self, id: str, place: str, wording: str, reason: str) -> None:
        """Add a claim that has no rule, with the `reason` why it cannot be tested."""
        self._claims.append(Claim(id, place, wording, reason))

    def __call__(self, measure: Callable[..., Measured]) -> list[Claim]:
        """Return the claims, with their rules bound to `measure`."""
        return [
            replace(claim, rule=partial(claim.rule, measure)) if callable(claim.rule) else claim
            for claim in self._claims
        ]


def _decide_verdict(outcomes: set[Outcome]) -> str:
    if "partly" in outcomes or {"holds", "fails"} <= outcomes:
        return "partly reproduced"
    if "fails" in outcomes:
        return "not reproduced"
    return "undecided" if "undecided" in outcomes else "reproduced"
