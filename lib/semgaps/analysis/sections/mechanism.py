"""The section on what predicts missingness: Little's test, and the search for auxiliaries."""

from collections.abc import Iterator

import pandas as pd
from IPython.display import Markdown

from semgaps.analysis.dataset import Dataset
from semgaps.analysis.missingness import (
    MIN_SCREENING_COUNT,
    rank_auxiliary_candidates,
    rank_missingness_predictors,
)
from semgaps.analysis.sections.elements import (
    SIGNIFICANCE_LEVEL,
    Output,
    format_count,
    format_names,
    render_text,
    render_top_rows,
)
from semgaps.data import code_dummies
from semgaps.diagnostics import little_test
from semgaps.errors import SampleError
from semgaps.estimators import format_pvalue

MIN_AUXILIARY_CORRELATION = 0.4

_MECHANISMS_TEXT = """\
Values are missing *completely at random* (MCAR) if nothing in the data predicts which are missing.
They are missing *at random* (MAR) if only observed values do, and *not at random* (MNAR) if the
unseen values themselves do. Listwise deletion is generally safe only under MCAR. FIML and multiple
imputation need MAR. The data can speak against MCAR, but they cannot tell MAR from MNAR."""

_AUXILIARY_TEXT = """\
An *auxiliary* variable is outside the model, but helps to account for the missing values. The best
ones correlate strongly with an incomplete variable, and also predict where it is missing. Add them
with `--auxiliary`. Give numeric codes for unordered categories to `--categorical` too."""


def render_mechanism(dataset: Dataset) -> Iterator[Output]:
    """Test for MCAR, rank the predictors of missingness, and propose auxiliary variables."""
    data = code_dummies(dataset.model_data)
    if not data.isna().any(axis=None):
        yield render_text("The model's variables are complete, so there is nothing to predict.")
        return
    others = pd.concat([code_dummies(dataset.data[dataset.auxiliary]), dataset.candidates], axis=1)
    predictors = rank_missingness_predictors(data, others)
    candidates = rank_auxiliary_candidates(data, others)

    yield Markdown(_MECHANISMS_TEXT)
    yield _describe_little_test(dataset)
    if not predictors.empty:
        note = (
            "Each variable's strongest correlation (r) with the missingness of a variable that has"
            f" {MIN_SCREENING_COUNT} or more missing values. The p-values allow for the number of"
            " pairs searched (Bonferroni)."
        )
        yield render_top_rows(predictors, "Predictors of missingness", note)
    yield Markdown(_AUXILIARY_TEXT)
    yield _propose_auxiliaries(dataset, predictors, candidates)
    if not candidates.empty:
        note = "The strongest correlations come first."
        yield render_top_rows(candidates, "Columns outside the model", note)


def _describe_little_test(dataset: Dataset) -> Markdown:
    try:
        test = little_test(dataset.data)
    except SampleError as error:
        return render_text(f"Little's test could not be run. {error}")
    if test.df == 0:
        return render_text("Little's test has no missingness patterns to compare.")
    if test.pvalue < SIGNIFICANCE_LEVEL:
        conclusion = "That speaks against MCAR, though the test can overreject nonnormal data."
    else:
        conclusion = "That is no evidence against MCAR, and no proof of it."
    scope = ", auxiliaries included" if dataset.auxiliary else ""
    pvalue = format_pvalue(test.pvalue)
    relation = "" if pvalue.startswith("<") else "="
    return render_text(
        f"Little's test compares the means of the {test.patterns:,} missingness patterns{scope}:",
        f"χ²({test.df}) = {test.statistic:.1f}, p {relation} {pvalue}.",
        conclusion,
    )


def _propose_auxiliaries(
    dataset: Dataset, predictors: pd.DataFrame, candidates: pd.DataFrame
) -> Markdown:
    other_count = dataset.table.data.shape[1] - dataset.data.shape[1]
    if other_count == 0:
        return render_text("The file has no other columns to consider as auxiliaries.")
    screened = dataset.candidates.columns
    sentences = [
        f"The file has {format_count(other_count, 'other column')}, of which",
        f"{len(screened) or 'none'} could be screened as scores.",
    ]
    if dataset.redundant_candidates:
        sentences += [
            "Left out as linear functions of the analysed variables:",
            f"{format_names(dataset.redundant_candidates)}.",
        ]
    if len(screened):
        is_related = predictors.p < SIGNIFICANCE_LEVEL
        is_correlated = candidates.r.abs() >= MIN_AUXILIARY_CORRELATION
        related = [name for name in predictors.index[is_related] if name in screened]
        correlated = [name for name in candidates.index[is_correlated] if name in screened]
        sentences += [
            f"Related to missingness (p < .05): {format_names(related)}.",
            f"Correlated at {MIN_AUXILIARY_CORRELATION} or more with an incomplete variable:",
            f"{format_names(correlated)}.",
        ]
    return render_text(*sentences)
