"""The tables of a power analysis, each with the sentences that interpret it."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd
from IPython.display import HTML

from semgaps.analysis import Output, render_text
from semgaps.power.approximation import CONDITION_FACTORS, Approximation
from semgaps.power.curves import CRITICAL_Z, count_rejections
from semgaps.power.description import describe_required_n
from semgaps.power.recommendation import Recommendation
from semgaps.power.wording import (
    describe_method,
    format_condition,
    format_percent,
    format_required_n,
)
from semgaps.report import (
    BANDS,
    describe_replications,
    format_list,
    format_number,
    label,
    wrap_table,
)
from semgaps.simulation import Results


def render_approximation(approximation: Approximation) -> Iterator[Output]:
    """Show the true values and the approximate sample sizes, and any shortfall of ``n``."""
    noun = "parameter is" if len(approximation.focal) == 1 else "parameters are"
    focal = format_list(map(approximation.names.format_phrase, approximation.focal))
    yield render_text(
        f"The focal {noun} {focal}, and the target power is",
        f"{format_percent(approximation.target_power)}.",
        approximation.describe_shortfall(),
    )
    table = approximation.table
    cells = [f"{n:,.0f}" if np.isfinite(n) else "no effect" for n in table.approximate_n]
    note = "From the information in one large sample, without simulation."
    if approximation.method not in ("complete", "listwise", "fiml", "rfiml"):
        note += f" FIML stands in for {label(approximation.method)}."
    yield _render_by_method(table, cells, approximation, "Approximate N for the target power", note)


def render_required_n(recommendation: Recommendation) -> Iterator[Output]:
    """Show the required N of each parameter by each method."""
    approximation = recommendation.approximation
    table = recommendation.table
    yield render_text(describe_required_n(recommendation))
    cells = [format_required_n(row, approximation.design) for _, row in table.iterrows()]
    cells = [cell.replace(", ", ",\N{NO-BREAK SPACE}") for cell in cells]  # within an interval
    note = "Brackets hold 95% Monte Carlo intervals."
    if (table.status == "extrapolated").any():
        note += " An asterisk marks an extrapolation beyond the simulated sizes."
    yield _render_by_method(
        table,
        cells,
        approximation,
        f"N for {format_percent(approximation.target_power)} power",
        f"{note} {describe_replications(recommendation.results)}",
    )


def render_check(recommendation: Recommendation, check: Results) -> Iterator[Output]:
    """Show the power, bias, coverage and failures of the focal parameters in the study `check`."""
    approximation = recommendation.approximation
    table = _tabulate_check(approximation, check)
    condition = format_condition(recommendation.limiting, approximation.design)
    planned = table[table.method == approximation.method]
    yield render_text(
        f"These are new samples of N = {recommendation.n:,}"
        + (f", in the most demanding condition ({condition})." if condition else "."),
        *_describe_problems(planned, approximation),
    )
    shown = pd.DataFrame(
        {
            "Parameter": table.parameter.map(approximation.names.format_label),
            "Method": table.method.map(label),
            "Power (%)": _format_with_errors(100 * table.power, 100 * table.power_mcse),
            "Bias (%)": _format_with_errors(table.bias_pct, table.bias_pct_mcse),
            "Coverage (%)": _format_with_errors(100 * table.coverage, 100 * table.coverage_mcse),
            "Failed (%)": _format_with_errors(100 * table.failed, 100 * table.failed_mcse),
            "Improper (%)": _format_with_errors(100 * table.improper, 100 * table.improper_mcse),
        }
    )
    note = (
        "Bias and coverage are those of the fits that did not fail. Monte Carlo errors follow the "
        f"±. {describe_replications(check)}"
    )
    yield _render_table(shown, f"Performance at N = {recommendation.n:,}", note, table)


def _tabulate_check(approximation: Approximation, check: Results) -> pd.DataFrame:
    """Return one row for each focal parameter and method."""
    table = count_rejections(check, approximation.focal)
    measures = ["bias_pct", "bias_pct_mcse", "coverage", "coverage_mcse"]
    table = table.merge(check.table[["method", "parameter", *measures]], how="left")
    for name in ("failed", "improper"):
        rates = check.statistics[check.statistics.statistic == name].set_index("method")
        table[name] = table.method.map(rates["mean"])
        table[f"{name}_mcse"] = table.method.map(rates.mean_mcse)
    table.loc[table.parameter.isin(approximation.null), ["bias_pct", "bias_pct_mcse"]] = np.nan
    return _sort_by_parameter(table, approximation)


def _describe_problems(rows: pd.DataFrame, approximation: Approximation) -> Iterator[str]:
    """Name the results of the planned method that are unacceptable beyond Monte Carlo error."""
    problems = {
        "power is below the target": (
            rows.power + CRITICAL_Z * rows.power_mcse < approximation.target_power
        )
        & ~rows.parameter.isin(approximation.null),
        f"the bias exceeds {BANDS['bias_pct'][1]:g}%": (
            rows.bias_pct.abs() - CRITICAL_Z * rows.bias_pct_mcse > BANDS["bias_pct"][1]
        ),
        f"coverage is below {BANDS['coverage'][0]:g}%": (
            100 * (rows.coverage + CRITICAL_Z * rows.coverage_mcse) < BANDS["coverage"][0]
        ),
    }
    method = describe_method(approximation.method)
    for problem, has_problem in problems.items():
        if has_problem.any():
            parameters = rows.parameter[has_problem].map(approximation.names.format_phrase)
            yield f"With {method}, {problem} for {format_list(parameters)}."


def render_cost(recommendation: Recommendation) -> Iterator[Output]:
    """Show how many more rows each method needs than complete data do."""
    approximation = recommendation.approximation
    has_deletion = any(approximation.design["missing_rate"]) or approximation.plan.omitted_variables
    if approximation.method == "complete" or not has_deletion:
        yield render_text("This run analyses no incomplete data, so there is no cost to show.")
        return
    table = _tabulate_cost(recommendation.table)
    if table.extra_pct.isna().all():
        yield render_text(
            "No parameter has a required N both with complete and with incomplete data, so the",
            "cost cannot be given in participants. Choose values of n at which power is neither",
            "near 0 nor near 100%.",
        )
        return
    table = table[table.groupby("parameter").extra_pct.transform("count") > 0]
    limiting = recommendation.limiting
    parameter = approximation.names.format_phrase(limiting.parameter)
    keys = [*CONDITION_FACTORS, "method", "parameter"]
    for row in table[table[keys].eq(limiting[keys]).all(axis=1)].dropna().itertuples():
        condition = format_condition(limiting, approximation.design)
        yield render_text(
            f"For {parameter}, complete data would need N = {row.complete_n:,}. With the",
            f"missing values ({condition})," if condition else "missing values,",
            f"{describe_method(approximation.method)} needs N = {row.required_n:,}.",
        )
    if limiting.parameter not in set(table.parameter):
        yield render_text(f"The simulated sizes give no estimate of the cost for {parameter}.")
    note = (
        "Monte Carlo errors follow the ±. They ignore that the methods share their samples, and so "
        "tend to be too large. There is no figure where either N has no estimate."
    )
    cells = _format_with_errors(table.extra_pct, table.extra_pct_mcse, digits=0)
    title = "Extra participants needed, against complete data (%)"
    yield _render_by_method(table, cells, approximation, title, note)


def _tabulate_cost(required: pd.DataFrame) -> pd.DataFrame:
    """Compare each required N with that of complete data, by the delta method on its logarithm."""
    keys = [*CONDITION_FACTORS, "parameter"]
    margins = (required.ci_upper - required.ci_lower) / 2
    table = required[[*keys, "method", "true", "required_n"]].assign(
        relative_error=(margins / CRITICAL_Z / required.required_n).astype(float)
    )
    is_complete = table.method == "complete"
    complete = table.loc[is_complete, [*keys, "required_n", "relative_error"]]
    complete = complete.set_axis([*keys, "complete_n", "complete_error"], axis=1)
    table = table[~is_complete].merge(complete)
    ratios = (table.required_n / table.complete_n).astype(float)
    relative_errors = np.hypot(table.pop("relative_error"), table.pop("complete_error"))
    return table.assign(extra_pct=100 * (ratios - 1), extra_pct_mcse=100 * ratios * relative_errors)


def _render_by_method(
    table: pd.DataFrame, cells: Sequence[str], approximation: Approximation, title: str, note: str
) -> HTML:
    """Lay out `cells`, one for each row of `table`, with a column for each method."""
    labeled = table.assign(
        cell=cells,
        Parameter=table.parameter.map(approximation.names.format_label),
        Missing=[format_condition(row, approximation.design) for _, row in table.iterrows()],
    )
    labeled["True value"] = [format_number(value, 3) for value in table["true"]]
    row_columns = ["Parameter", "True value", *(["Missing"] if labeled.Missing.any() else [])]
    grid = _sort_by_parameter(labeled, approximation).pivot_table(
        "cell", row_columns, "method", aggfunc="first", sort=False
    )
    shown = grid.rename(columns=label).rename_axis(columns=None).reset_index()
    return _render_table(shown, title, note, table)


def _sort_by_parameter(table: pd.DataFrame, approximation: Approximation) -> pd.DataFrame:
    ranks = {name: rank for rank, name in enumerate(approximation.kinds)}
    return table.sort_values("parameter", key=lambda names: names.map(ranks), kind="stable")


def _render_table(shown: pd.DataFrame, title: str, note: str, data: pd.DataFrame) -> HTML:
    """Show formatted text, with the numbers in `data` as its download."""
    return wrap_table(shown.to_html(index=False, border=0, na_rep=""), title, note, data, False)


def _format_with_errors(values: pd.Series, errors: pd.Series, digits: int = 1) -> list[str]:
    texts = []
    for value, error in zip(values, errors, strict=True):
        text = "" if pd.isna(value) else format_number(value, digits)
        texts.append(f"{text} ±{error:.{digits}f}" if text and error > 0 else text)
    return texts
