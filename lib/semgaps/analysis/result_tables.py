"""The tables of the primary analysis, formatted for a paper."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from semgaps.analysis.comparison import Comparison
from semgaps.analysis.conclusions import mark_factor_means, use_reported_intervals
from semgaps.analysis.primary import PrimaryAnalysis
from semgaps.estimators import PlsFit, PooledFit, SemFit, choose_digits, format_pvalue
from semgaps.report import ParameterNames, TextTable, format_number, label

TEXT_COLUMNS = ("Group", "Parameter", "Model", "Variable", "Construct", "Method", "Conclusion")


class ResultTable(NamedTuple):
    """A table's formatted text, its unrounded values, and whether a page collapses it at first."""

    text: TextTable
    values: pd.DataFrame
    is_folded: bool = False


def build_result_tables(
    comparison: Comparison, primary: PrimaryAnalysis, invariance: pd.DataFrame | None
) -> list[ResultTable]:
    """Tabulate the estimates, fit and reliability of `primary`, and any tests of invariance."""
    estimates = use_reported_intervals(comparison.estimates)
    estimates = estimates[estimates.method == primary.method]
    names = ParameterNames(estimates.parameter)
    is_structural = estimates.kind.isin(["path", "defined"]) | mark_factor_means(
        estimates, comparison
    )
    is_structural |= (estimates.kind == "covariance") & estimates.free
    is_measurement = estimates.kind.isin(["loading", "weight"])
    is_other = ~is_structural & ~is_measurement & estimates.free

    tables = [
        _tabulate_estimates(estimates[is_structural], "Structural parameters", primary, names),
        _tabulate_estimates(estimates[is_measurement], "Measurement model", primary, names),
    ]
    if isinstance(primary.fit, PlsFit):
        tables.append(_tabulate_constructs(primary.fit))
    else:
        tables += _tabulate_fit(primary.fit)
        if invariance is not None:
            tables.append(_tabulate_invariance(invariance, primary.fit))
        tables.append(_tabulate_explained_variance(primary.fit))
    other = _tabulate_estimates(estimates[is_other], "Variances and intercepts", primary, names)
    tables.append(other._replace(is_folded=True))
    suffix = f" ({label(primary.method)})" if comparison.dataset.has_missing_values else ""
    return [
        table._replace(text=replace(table.text, title=table.text.title + suffix))
        for table in tables
        if table.text.body
    ]


def build_text_table(cells: pd.DataFrame, title: str, note: str) -> TextTable:
    """Convert a data frame of formatted cells."""
    is_numeric = [name not in TEXT_COLUMNS for name in cells]
    return TextTable(title, note, [cells.columns.tolist()], cells.to_numpy().tolist(), is_numeric)


def format_cell(value: float, digits: int = 3) -> str:
    """Format a number, and NaN as an empty cell."""
    return "" if np.isnan(value) else format_number(value, digits)


def format_interval(lower: float, upper: float, digits: int = 3) -> str:
    """Format an interval, and an undefined one as an empty cell."""
    if np.isnan(lower) or np.isnan(upper):
        return ""
    return f"[{format_number(lower, digits)}, {format_number(upper, digits)}]"


def select_index_suffix(fits: list[SemFit | PooledFit]) -> str:
    """Return the suffix of the measures to report: the robust indices if every fit has them."""
    has_robust = all(np.isfinite(fit.measures["rmsea_robust"]) for fit in fits if fit.converged)
    return "_robust" if has_robust else "_scaled"


def describe_indices(suffix: str, fits: list[SemFit | PooledFit]) -> str:
    """Say how the test and the indices with `suffix` were computed."""
    if suffix == "_robust":
        note = "CFI, TLI and RMSEA are robust: corrected for nonnormality and for missing data."
    else:
        note = "CFI, TLI and RMSEA use the scaled χ²."
    if any(isinstance(fit, PooledFit) for fit in fits):
        note += " After imputation, χ² is pooled by D3, or by D4 where D3 is unreliable."
    return note


def _tabulate_estimates(
    rows: pd.DataFrame, title: str, primary: PrimaryAnalysis, names: ParameterNames
) -> ResultTable:
    cells = pd.DataFrame([_format_estimate_row(row, names) for _, row in rows.iterrows()])
    notes = []
    if isinstance(primary.fit, PlsFit):
        cells = cells.drop(columns=["Std.", "Std. SE"], errors="ignore")
        notes.append("PLS estimates are standardised. Standard errors come from the bootstrap.")
    else:
        notes.append("Standard errors are robust. Std. is the completely standardised estimate.")
    if (rows.kind == "covariance").any():
        notes.append("For a covariance it is a correlation.")
    if (rows.kind == "defined").any():
        notes.append("A defined parameter has a Monte Carlo interval, and a delta-method SE and p.")
        if rows.mc_lower[(rows.kind == "defined") & (rows.se > 0)].isna().any():
            notes.append("One that is undefined at some draws has a Wald interval instead.")
    return ResultTable(build_text_table(cells, title, " ".join(notes)), rows)


def _format_estimate_row(row: pd.Series, names: ParameterNames) -> dict[str, str]:
    digits = choose_digits(row.se)
    is_fixed = row.se == 0
    cells = {"Group": "" if pd.isna(row.group) else str(row.group)} if "group" in row else {}
    return cells | {
        "Parameter": names.format_label(row.parameter),
        "Estimate": "no estimate" if np.isnan(row.est) else format_number(row.est, digits),
        "SE": "fixed" if is_fixed else format_cell(row.se, digits),
        "95% CI": "" if is_fixed else format_interval(row.ci_lower, row.ci_upper, digits),
        "p": format_pvalue(row.pvalue),
        "Std.": format_cell(row.std_all),
        "Std. SE": format_cell(row.std_all_se) if row.std_all_se > 0 else "",
    }


def _tabulate_fit(fit: SemFit | PooledFit) -> Iterator[ResultTable]:
    if fit.measures["df"] == 0:
        return
    suffix = select_index_suffix([fit])
    cells = pd.DataFrame([_format_fit_row(fit.measures, suffix)])
    note = f"χ² is scaled for nonnormality. {describe_indices(suffix, [fit])}"
    yield ResultTable(build_text_table(cells, "Model fit", note), pd.DataFrame([fit.measures]))


def _format_fit_row(measures: Mapping[str, float], suffix: str) -> dict[str, str]:
    lower, upper = [measures[f"rmsea_ci_{side}{suffix}"] for side in ("lower", "upper")]
    return {
        "χ²": format_cell(measures["chisq_scaled"], 2),
        "df": str(measures["df"]),
        "p": format_pvalue(measures["pvalue_scaled"]),
        "CFI": format_cell(measures[f"cfi{suffix}"]),
        "TLI": format_cell(measures[f"tli{suffix}"]),
        "RMSEA": format_cell(measures[f"rmsea{suffix}"]),
        "90% CI": format_interval(lower, upper),
        "SRMR": format_cell(measures["srmr"]),
    }


def _tabulate_invariance(invariance: pd.DataFrame, fit: SemFit | PooledFit) -> ResultTable:
    suffix = select_index_suffix([fit])
    columns = {  # each with its decimals
        "χ²": (invariance.chisq_scaled, 2),
        "df": (invariance["df"], 0),
        "CFI": (invariance[f"cfi{suffix}"], 3),
        "RMSEA": (invariance[f"rmsea{suffix}"], 3),
        "SRMR": (invariance.srmr, 3),
        "ΔCFI": (invariance[f"cfi{suffix}"].diff(), 3),
        "Δχ²": (invariance.chisq_diff, 2),
        "Δdf": (invariance.df_diff, 0),
    }
    cells = pd.DataFrame({"Model": invariance.index.str.capitalize()})
    for title, (values, digits) in columns.items():
        cells[title] = [format_cell(value, digits) for value in values]
    cells["p"] = list(map(format_pvalue, invariance.pvalue_diff))
    notes = [
        "The metric model has equal loadings, and the scalar model equal intercepts too.",
        "Δ and p compare a model with the one above. χ² and Δχ² are scaled for nonnormality.",
        describe_indices(suffix, [fit]),
    ]
    for row in invariance.itertuples():
        if not (row.converged and row.admissible):
            fault = "is improper" if row.converged else "did not converge"
            notes.append(f"A fit of the {row.Index} model {fault}.")
    text = build_text_table(cells, "Measurement invariance", " ".join(notes))
    return ResultTable(text, invariance.reset_index())


def _tabulate_explained_variance(fit: SemFit | PooledFit) -> ResultTable:
    outcomes = fit.parameters.lhs[fit.parameters.op == "~"]
    r2 = fit.r2[fit.r2.index.get_level_values(-1).isin(outcomes)]
    values = pd.concat({"Omega": fit.omega, "R²": r2}, axis=1).dropna(axis=1, how="all")
    values.index.names = ["Group", "Variable"][-values.index.nlevels :]
    notes = {
        "Omega": "Omega is the reliability of the sum of a factor's indicators, after reversing"
        " any that load negatively.",
        "R²": "R² is the proportion of variance that the predictors explain.",
    }
    note = " ".join(notes[name] for name in values)
    return _tabulate_values(values, "Reliability and explained variance", note)


def _tabulate_constructs(fit: PlsFit) -> ResultTable:
    columns = {"Composite reliability": fit.composite_reliability, "AVE": fit.ave, "R²": fit.r2}
    values = pd.DataFrame(columns, fit.ave.index).rename_axis("Construct")
    note = "AVE and reliability apply to mode A constructs (=~) only."
    return _tabulate_values(values, "Reliability and explained variance", note)


def _tabulate_values(values: pd.DataFrame, title: str, note: str) -> ResultTable:
    cells = values.map(format_cell).reset_index().astype(str)
    return ResultTable(build_text_table(cells, title, note), values.reset_index())
