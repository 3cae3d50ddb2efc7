"""Evaluate a chapter's claims on the results of a run."""

import functools
import runpy
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from semgaps import project
from semgaps.report.labels import Labels, load_labels
from semgaps.report.precision import assess_discrepancy, describe_precision
from semgaps.report.rules import Claim, Judgment, median_by
from semgaps.results import PrecisionResults, published
from semgaps.simulation import Measured, Results

MIN_REPLICATIONS = 50  # With fewer, the Monte Carlo errors are too imprecise to decide a case.


def scorecard(results: Results, *side_studies: Results, precision: bool = False) -> pd.DataFrame:
    """Give each claim in ``book/claims/<chapter>.py`` its verdict and evidence.

    The claims are about the published design. Other cells, and cells that were run with other
    settings, are no evidence for or against them.

    Parameters
    ----------
    results, *side_studies : Results
    precision : bool
        Whether to judge each claim again on the published precision run. That adds the columns
        ``precision_verdict``, ``discrepancy`` and ``sensitivity_verdict``, each with its evidence,
        and ``marginal``, which marks a claim that is reproduced although a point estimate breaks
        it. The run's replication counts are in ``attrs["precision"]``.
    """
    results_by_study = {run.name: run for run in (results, *side_studies)}
    load_published = functools.cache(published)

    @functools.cache
    def get_measure(name: str, study: str = results.name) -> Measured:
        published_values = load_published(study).measure(name)
        run = results_by_study.get(study)
        # A run that is entirely the reader's gets no verdicts from the published side studies.
        if run is None or (run.runs.published.all() and not results.runs.published.any()):
            return published_values * np.nan
        return _align_with_published(run, name, published_values)

    path = project.find_book_directory() / "book" / "claims" / f"{results.name}.py"
    definitions = runpy.run_path(str(path))
    labels = load_labels(results.name, results.rows.parameter.unique())
    claims = definitions["claims"](get_measure)
    judgments = [claim.judge(labels) for claim in claims]
    card = pd.DataFrame(map(_build_row, claims, judgments, strict=True))
    if not precision:
        return card

    plan = definitions.get("precision_plan")
    precise_results = plan and PrecisionResults(results.name, plan)
    precise_claims = claims
    precise_judgments = judgments
    if precise_results and precise_results.runs.extended.any():
        precise_claims = definitions["claims"](_bind_measure(precise_results, get_measure))
        precise_judgments = [claim.judge(labels) for claim in precise_claims]
    rows = [
        _build_precision_row(*items, labels)
        for items in zip(precise_claims, precise_judgments, judgments, strict=True)
    ]
    card = card.join(pd.DataFrame(rows))
    card.attrs["precision"] = describe_precision(precise_results, labels)
    return card


def _bind_measure(
    results: PrecisionResults, get_original_measure: Callable[..., Measured]
) -> Callable[..., Measured]:
    """Return the rules' ``measure`` for the precision run, which extends no side study."""

    @functools.cache
    def get_measure(name: str, study: str = results.name) -> Measured:
        return results.measure(name) if study == results.name else get_original_measure(name, study)

    return get_measure


def _build_row(claim: Claim, judgment: Judgment) -> dict[str, Any]:
    return {
        "id": claim.id,
        "claim": claim.wording,
        "place": claim.place,
        "verdict": judgment.verdict,
        "evidence": judgment.evidence,
        "headline": claim.headline,
        "calibration": claim.calibration,
    }


def _build_precision_row(
    claim: Claim, precise: Judgment, original: Judgment, labels: Labels
) -> dict[str, Any]:
    discrepancy, discrepancy_evidence = assess_discrepancy(claim, precise, original, labels)
    robust = claim.judge(labels, average=median_by) if claim.sensitivity else Judgment("", "", {})
    is_marginal = any(finding.is_marginal for finding in precise.findings.values())
    return {
        "precision_verdict": precise.verdict,
        "marginal": precise.verdict == "reproduced" and is_marginal,
        "precision_evidence": precise.evidence,
        "discrepancy": discrepancy,
        "discrepancy_evidence": discrepancy_evidence,
        "sensitivity_verdict": robust.verdict,
        "sensitivity_evidence": robust.evidence,
    }


def _align_with_published(run: Results, name: str, published_values: Measured) -> Measured:
    """Return the measure `name` of `run` on the published cases, with NaN where not comparable."""
    keys = [*run.factors, "method"]
    cases = published_values.frame.index
    if cases.names[: len(keys)] != keys or name not in run.measures:
        return published_values * np.nan
    frame = run.measure(name).frame.reindex(cases)
    units = cases.to_frame(index=False)[keys].merge(run.runs, how="left")
    is_standard = units.standard.eq(True).to_numpy()  # NaN where the run lacks the case
    is_too_short = (units.replications < MIN_REPLICATIONS).to_numpy()
    frame.loc[~is_standard] = np.nan
    frame.loc[is_too_short, frame.columns[1:]] = np.nan  # An unknown error decides no case.
    return Measured(frame)
