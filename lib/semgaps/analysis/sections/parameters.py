"""The section that compares the methods' estimates."""

from collections.abc import Iterator
from html import escape

import altair as alt
import numpy as np
import pandas as pd
from IPython.display import HTML, Markdown

from semgaps.analysis.comparison import Comparison
from semgaps.analysis.estimates import format_parameter_phrases, qualify_parameters
from semgaps.analysis.fitters import PlsFitter
from semgaps.analysis.methods import MAR_BIASED_METHODS, describe_method
from semgaps.analysis.sections.elements import (
    Output,
    build_faceted_chart,
    format_methods,
    format_names,
    render_text,
    render_top_rows,
)
from semgaps.estimators import choose_digits
from semgaps.imputers import MULTIPLE_METHOD_NAMES
from semgaps.report import ParameterNames, colours, format_number, label, wrap_table

TITLE_BY_KIND = {  # in the order of display
    "path": "Paths",
    "defined": "Defined parameters",
    "covariance": "Covariances",
    "loading": "Loadings",
    "weight": "Weights",
    "variance": "Variances",
    "intercept": "Intercepts",
}
MAX_PANEL_COUNT = 6
MIN_STANDARD_ERROR = 1e-10  # A smaller one is the rounding error of a constant.
AGREEMENT_THRESHOLD = 0.1  # in standard errors

_AGREEMENT_TEXT = """\
If the methods agree, the choice among them matters little. That does not prove them right: all can
be biased in the same way under MNAR. If they disagree, report it."""

_MISSING_INFORMATION_TEXT = """\
The *fraction of missing information* says how much the missing values cost each estimate. As a rule
of thumb, a fraction of 0.30 calls for 30 imputations or more, which `--imputations` sets."""


def render_estimates(comparison: Comparison) -> Iterator[Output]:
    """Describe the methods that were run, and show their estimates side by side."""
    yield _list_methods(comparison)
    yield _describe_settings(comparison)
    yield from _describe_failures(comparison)
    names = ParameterNames(comparison.estimates.parameter)
    estimates = comparison.estimates[comparison.estimates.free]
    estimates = estimates.assign(parameter=qualify_parameters(estimates))
    charted = estimates[estimates.kind != "intercept"]
    comparable = charted[charted.se > MIN_STANDARD_ERROR]
    is_compared = comparable.parameter.duplicated().any()
    if is_compared:
        yield describe_disagreement(comparable, names)
    if not charted.empty:
        yield _chart_intervals(charted, names)
    for index, (title, rows) in enumerate(_group_by_kind(estimates)):
        yield _tabulate_estimates(rows, title, names, folded=index > 0)
    if is_compared:
        yield Markdown(_AGREEMENT_TEXT)
    if estimates.fmi.notna().any():
        yield Markdown(_MISSING_INFORMATION_TEXT)
        yield _tabulate_missing_information(estimates, names)


def _list_methods(comparison: Comparison) -> Markdown:
    lines = [f"- **{label(method)}** {describe_method(method)}" for method in comparison.results]
    return Markdown("\n".join(lines))


def _describe_settings(comparison: Comparison) -> Markdown:
    fitter = comparison.fitter
    imputation_methods = [
        method for method in comparison.results if method in MULTIPLE_METHOD_NAMES
    ]
    if isinstance(fitter, PlsFitter):
        sentences = [
            f"The model is fitted by PLS, with standard errors from {fitter.resample_count:,}",
            "bootstrap resamples of each data set.",
        ]
    else:
        sentences = [
            "The model is fitted by maximum likelihood, with robust (MLR) standard errors."
        ]
    if comparison.dataset.dummy_names:
        sentences.append("Categorical predictors are dummy coded, and all else is continuous.")
    else:
        sentences.append("All variables are treated as continuous.")
    if imputation_methods:
        sentences += [
            f"Multiple imputation ({format_methods(imputation_methods)}) completes the data",
            f"{comparison.imputation_count:,} times, fits the model to each copy, and pools the",
            "fits by Rubin's rules.",
        ]
    if imputation_methods and fitter.group is not None:
        sentences.append("Each group is imputed separately, which keeps their differences.")
    if imputation_methods or isinstance(fitter, PlsFitter):
        sentences.append(f"The seed is {comparison.seed}.")
    return render_text(*sentences)


def _describe_failures(comparison: Comparison) -> Iterator[Markdown]:
    """Name each method that has no estimates, or has failed or improper fits."""
    estimates = comparison.estimates
    undefined = estimates[estimates.free & estimates.est.isna()]
    messages = []
    for method, result in comparison.results.items():
        name = label(method)
        if result.error_message:
            messages.append(f"{name} gave no estimates. {result.error_message}")
        elif result.failed_count:
            fraction = f"{result.failed_count} of {result.fit_count}"
            messages.append(f"{name}: {fraction} fits failed and were left out.")
        parameters = format_parameter_phrases(undefined[undefined.method == method], estimates)
        if not parameters.empty:
            messages.append(f"{name} has no estimate of {format_names(parameters)}.")
        if result.improper_count:
            messages.append(f"{name} gave an improper solution, so read its estimates with care.")
    yield from map(render_text, messages or ["Every fit reached a proper solution."])


def describe_disagreement(estimates: pd.DataFrame, names: ParameterNames) -> Markdown:
    """Name the parameter and the two methods whose estimates are furthest apart.

    A difference is divided by the larger standard error of its own two estimates, so it does not
    depend on which other methods were run.

    Parameters
    ----------
    estimates : DataFrame
        ``method``, ``parameter``, ``est`` and ``se``, with at least two methods for a parameter.
    names : ParameterNames
    """
    pairs = estimates.merge(estimates, on="parameter", suffixes=("_a", "_b"))
    pairs = pairs[pairs.method_a != pairs.method_b]
    pairs["distance"] = (pairs.est_a - pairs.est_b).abs() / np.maximum(pairs.se_a, pairs.se_b)
    sentences = [f"The methods {_describe_widest_pair(pairs, names)}."]

    is_biased = pairs.method_a.isin(MAR_BIASED_METHODS) | pairs.method_b.isin(MAR_BIASED_METHODS)
    disagrees = pairs.distance.max() >= AGREEMENT_THRESHOLD
    if disagrees and pairs.distance[~is_biased].max() < pairs.distance.max():
        excluded = [method for method in estimates.method.unique() if method in MAR_BIASED_METHODS]
        description = _describe_widest_pair(pairs[~is_biased], names)
        sentences.append(f"Without {format_methods(excluded)}, they {description}.")
    return render_text(*sentences)


def _describe_widest_pair(pairs: pd.DataFrame, names: ParameterNames) -> str:
    pair = pairs.loc[pairs.distance.idxmax()]
    if pair.distance < AGREEMENT_THRESHOLD:
        return f"agree on every parameter to within {AGREEMENT_THRESHOLD} standard errors"
    digits = choose_digits(min(pair.se_a, pair.se_b))
    return (
        f"differ most on {names.format_phrase(pair.parameter)}:"
        f" {label(pair.method_a)} gives {format_number(pair.est_a, digits)} and"
        f" {label(pair.method_b)} {format_number(pair.est_b, digits)}, which differ by"
        f" {pair.distance:.1f} times the larger of their standard errors"
    )


def _group_by_kind(estimates: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    for kind, title in TITLE_BY_KIND.items():
        rows = estimates[estimates.kind == kind]
        if not rows.empty:
            yield title, rows


def _chart_intervals(estimates: pd.DataFrame, names: ParameterNames) -> alt.FacetChart:
    """Draw each method's estimate and 95% interval, in one panel for each parameter."""
    rows = pd.concat(page.assign(option=title) for title, page in paginate_estimates(estimates))
    methods = estimates.method.unique()
    labels = {method: label(method) for method in methods}
    data = rows[["option", "est", "se", "ci_lower", "ci_upper"]].assign(
        panel=rows.parameter.map(names.format_label), method=rows.method.map(labels)
    )
    base = alt.Chart().encode(
        alt.Y("method:N", sort=list(labels.values()), title=None),
        alt.Color("method:N", scale=colours(methods), legend=None),
    )
    axis = alt.Axis(tickCount=3, labelFlush=False, labelSeparation=6)
    intervals = base.mark_rule(strokeWidth=2, aria=False).encode(x="ci_lower:Q", x2="ci_upper:Q")
    points = base.mark_point(filled=True, size=55, opacity=1).encode(
        alt.X("est:Q", title=None, scale=alt.Scale(zero=False), axis=axis),
        tooltip=["method:N", "est:Q", "se:Q"],
    )
    chart = build_faceted_chart(
        alt.layer(intervals, points),
        data,
        menu_title="Show",
        caption="Each method's estimate and 95% interval. Every panel has its own scale.",
        height=16 * len(methods) + 10,
    )
    return chart.resolve_scale(x="independent")


def paginate_estimates(estimates: pd.DataFrame) -> Iterator[tuple[str, pd.DataFrame]]:
    """Yield a title and the rows of at most `MAX_PANEL_COUNT` parameters of one kind."""
    for title, rows in _group_by_kind(estimates):
        pages = rows.groupby(pd.factorize(rows.parameter)[0] // MAX_PANEL_COUNT)
        for index, page in pages:
            yield title if len(pages) == 1 else f"{title}, {index + 1} of {len(pages)}", page


def _tabulate_estimates(
    rows: pd.DataFrame, title: str, names: ParameterNames, *, folded: bool
) -> HTML:
    """Put each method's estimates and standard errors in a column."""
    min_errors = rows.se.where(rows.se > 0).groupby(rows.parameter).transform("min").fillna(1)
    cells = list(map(_format_cell, rows.est, rows.se, min_errors, strict=True))
    grid = _pivot_by_method(rows.assign(cell=cells), "cell", names).rename(
        index=escape, columns=escape
    )
    body = grid.rename_axis(None).to_html(escape=False, border=0, na_rep="")
    scale = "Unstandardised estimates" if rows.std_all.notna().any() else "Estimates"
    return wrap_table(body, title, f"{scale}, above their standard errors.", rows, folded)


def _format_cell(estimate: float, standard_error: float, min_standard_error: float) -> str:
    if np.isnan(estimate):
        return ""
    digits = choose_digits(min_standard_error)
    text = format_number(estimate, digits)
    if np.isfinite(standard_error):
        text += f"<br><small>({standard_error:.{digits}f})</small>"
    return text


def _tabulate_missing_information(estimates: pd.DataFrame, names: ParameterNames) -> HTML:
    grid = _pivot_by_method(estimates[estimates.fmi.notna()], "fmi", names)
    order = grid.mean(axis=1).sort_values(ascending=False).index
    note = "The share of a parameter's sampling variance that is due to missing values."
    return render_top_rows(grid.loc[order], "Fraction of missing information", note)


def _pivot_by_method(rows: pd.DataFrame, column: str, names: ParameterNames) -> pd.DataFrame:
    grid = rows.pivot(index="parameter", columns="method", values=column)
    grid = grid.reindex(index=rows.parameter.unique(), columns=rows.method.unique())
    grid = grid.rename(index=names.format_label, columns=label)
    return grid.rename_axis(index="Parameter", columns=None)
