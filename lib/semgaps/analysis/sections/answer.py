"""The opening sections: what to report, what depends on the method, and the methods paragraph."""

from collections.abc import Iterator

import pandas as pd
from IPython.display import HTML, Markdown

from semgaps.analysis.comparison import Comparison
from semgaps.analysis.conclusions import find_changed_conclusions, list_conclusions
from semgaps.analysis.estimates import format_parameter_phrases, qualify_parameters
from semgaps.analysis.fitters import SemFitter
from semgaps.analysis.invariance import assess_method_invariance
from semgaps.analysis.methods import get_full_name
from semgaps.analysis.methods_paragraph import write_methods_paragraph
from semgaps.analysis.primary import FALLBACK_METHODS, PrimaryAnalysis, select_primary_analysis
from semgaps.analysis.result_tables import (
    ResultTable,
    build_result_tables,
    build_text_table,
    format_interval,
)
from semgaps.analysis.sections.diagram import render_diagrams
from semgaps.analysis.sections.elements import (
    MAX_SHOWN_ROWS,
    Output,
    escape_markdown,
    format_count,
    format_methods,
    format_names,
    render_text,
)
from semgaps.errors import InputError
from semgaps.estimators import choose_digits
from semgaps.imputers import MULTIPLE_METHOD_NAMES
from semgaps.report import ParameterNames, download_document, format_number, label, show_text_table

_PARAGRAPH_ADVICE = """\
**To add:** reporting guidelines also ask why the values are missing and why that assumption is
plausible, which only you know. *What predicts missingness*, below, has the data's evidence."""


def render_answer(comparison: Comparison) -> Iterator[Output]:
    """Name the primary method, and show its results and the material for a paper."""
    primary = select_primary_analysis(comparison)
    if primary is None:
        first_result, *_ = comparison.results.values()
        yield render_text(
            "No method gave estimates.",
            first_result.error_message,
            "The cause for each method is listed below.",
        )
        return
    invariance, invariance_note = _assess_groups(comparison, primary)
    tables = build_result_tables(comparison, primary, invariance)
    conclusions = list_conclusions(comparison)
    changes = find_changed_conclusions(conclusions, primary.method)
    paragraph = write_methods_paragraph(comparison, primary, changes)
    names = ParameterNames(comparison.estimates.parameter)
    change_tables = [] if changes.empty else [_tabulate_changes(changes, primary, names)]
    links = download_document(
        [paragraph, *(table.text for table in tables + change_tables)], "results"
    )

    yield from _describe_choice(comparison, primary)
    yield from _list_warnings(comparison, primary)
    if comparison.dataset.group is not None:
        yield render_text(
            "The groups are in order of first appearance in the file:",
            f"{format_names(comparison.dataset.group_sizes)}.",
            "Modifiers such as c(a, b) follow that order, and equal intercepts give factor means",
            "relative to the first group.",
        )
    yield HTML(f"<p>Download the tables and the methods paragraph as {links.data}.</p>")
    yield from render_diagrams(comparison, primary)
    yield from map(_render_table, tables)
    if invariance_note:
        yield render_text(invariance_note)
    yield Markdown("### What changes under another method")
    yield from _describe_changes(comparison, primary, conclusions, changes)
    yield from map(_render_table, change_tables)
    yield Markdown("### Methods paragraph")
    yield render_text(paragraph)
    if comparison.dataset.has_missing_values:
        yield Markdown(_PARAGRAPH_ADVICE)


def _assess_groups(
    comparison: Comparison, primary: PrimaryAnalysis
) -> tuple[pd.DataFrame | None, str]:
    """Return the tests of invariance, or else the reason why there are none despite groups."""
    if comparison.dataset.group is None:
        return None, ""
    try:
        return assess_method_invariance(comparison, primary.method), ""
    except InputError as error:
        return None, f"There is no table of measurement invariance. {error}"


def _describe_choice(comparison: Comparison, primary: PrimaryAnalysis) -> Iterator[Markdown]:
    name = label(primary.method)
    recommended, *_ = primary.recommendation.methods
    if not comparison.dataset.has_missing_values:
        yield render_text(primary.recommendation.reason, "No method for missing data is needed.")
        return
    kind = ", a method of multiple imputation" if primary.method in MULTIPLE_METHOD_NAMES else ""
    yield Markdown(f"**Report the results of {get_full_name(primary.method)} ({name})**{kind}.")
    sentences = [primary.recommendation.reason]
    if primary.method != recommended:
        cause = "gave no estimates" if recommended in comparison.results else "was not run"
        sentences.append(f"The first choice, {label(recommended)}, {cause}.")
        if primary.method in FALLBACK_METHODS:
            sentences.append(
                f"{name} is shown only because no more suitable method has estimates. It can be"
                " biased, so run the first choice if you can."
            )
    sentences.append("The rule that chose the method looks at no estimate and no p-value.")
    yield render_text(*sentences)


def _list_warnings(comparison: Comparison, primary: PrimaryAnalysis) -> Iterator[Markdown]:
    """State each reason to distrust the results, or to know of rows that they omit."""
    dataset = comparison.dataset
    result = comparison.results[primary.method]
    estimates = comparison.estimates
    estimates = estimates[(estimates.method == primary.method) & estimates.free]
    undetermined = format_parameter_phrases(estimates[estimates.est.isna()], comparison.estimates)
    messages = comparison.fitter.list_warnings() if isinstance(comparison.fitter, SemFitter) else []
    if not undetermined.empty:
        messages.append(
            f"These data cannot determine {format_names(undetermined)}, so no estimate is given."
        )
    if result.improper_count:
        messages.append(
            "The solution is improper: it has an impossible value, such as a negative variance or"
            " a correlation over 1. Reconsider the model before you report it."
        )
    if result.failed_count:
        messages.append(
            f"{result.failed_count} of {result.fit_count} fits failed and were left out."
        )
    if dataset.unlabeled_count:
        rows = format_count(dataset.unlabeled_count, "row")
        messages.append(f"Left out for having no value of {dataset.group}: {rows}.")
    if primary.fit.dropped:
        messages.append(f"Left out for missing values: {format_count(primary.fit.dropped, 'row')}.")
    for message in messages:
        yield Markdown(f"**Note.** {escape_markdown(message)}")


def _describe_changes(
    comparison: Comparison,
    primary: PrimaryAnalysis,
    conclusions: pd.DataFrame,
    changes: pd.DataFrame,
) -> Iterator[Markdown]:
    others = [method for method in comparison.fits if method != primary.method]
    tested_count = int((conclusions.method == primary.method).sum())
    if not others or not tested_count:
        cause = "No parameter has a test" if others else "No other method has estimates"
        yield render_text(f"{cause}, so there is nothing to compare.")
        return
    definition = (
        "A conclusion is whether a 95% interval lies above 0, lies below 0, or includes it."
    )
    tested = format_count(tested_count, "parameter")
    if changes.empty:
        yield render_text(
            definition, f"Among {tested}, none changes under {format_methods(others)}."
        )
        return
    labels = qualify_parameters(changes).map(
        ParameterNames(comparison.estimates.parameter).format_label
    )
    by_parameter = changes.groupby(labels, sort=False)
    yield render_text(
        definition,
        f"It changes for {len(by_parameter)} of {tested}. Report that alongside the results.",
    )
    lines = []
    for name, rows in list(by_parameter)[:MAX_SHOWN_ROWS]:
        alternatives = "; ".join(
            f"{conclusion} under {format_methods(methods)}"
            for conclusion, methods in rows.groupby("conclusion").method
        )
        finding = f"{rows.conclusion_primary.iloc[0]} under {label(primary.method)}"
        lines.append(f"- {escape_markdown(f'{name}: {finding}, but {alternatives}.')}")
    yield Markdown("\n".join(lines))


def _tabulate_changes(
    changes: pd.DataFrame, primary: PrimaryAnalysis, names: ParameterNames
) -> ResultTable:
    rows = [
        {
            "Parameter": names.format_label(name),
            label(primary.method): _format_estimate(row, "_primary"),
            "Method": label(row.method),
            "Its estimate": _format_estimate(row, ""),
        }
        for name, (_, row) in zip(qualify_parameters(changes), changes.iterrows(), strict=True)
    ]
    title = "Conclusions that change under another method"
    text = build_text_table(pd.DataFrame(rows), title, "Estimates with their 95% intervals.")
    return ResultTable(text, changes, is_folded=len(rows) > MAX_SHOWN_ROWS)


def _format_estimate(row: pd.Series, suffix: str) -> str:
    digits = choose_digits(row.se_primary)
    interval = format_interval(row[f"ci_lower{suffix}"], row[f"ci_upper{suffix}"], digits)
    return f"{format_number(row[f'est{suffix}'], digits)} {interval}"


def _render_table(table: ResultTable) -> HTML:
    return show_text_table(table.text, table.values, table.is_folded)
