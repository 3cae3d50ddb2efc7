"""Put the parameters of any kind of fit into the columns of ``estimates.csv``."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from semgaps.analysis.dataset import Dataset
from semgaps.analysis.fitters import Fit
from semgaps.estimators import PlsFit
from semgaps.report import ParameterNames

NUMERIC_COLUMNS = ["est", "se", "ci_lower", "ci_upper", "pvalue", "std_all", "df", "fmi"]
OPTIONAL_COLUMNS = ["group", "mc_lower", "mc_upper"]
KIND_BY_OPERATOR = {
    "~": "path",
    "=~": "loading",
    "<~": "weight",
    "~~": "covariance",
    "~1": "intercept",
    ":=": "defined",
}


def stack_estimates(fits: Mapping[str, Fit], dataset: Dataset, seed: int) -> pd.DataFrame:
    """Stack the parameter tables of the fits, which are keyed by method.

    Returns
    -------
    DataFrame of shape (n_methods * n_parameters, n_columns)
        ``method``, ``parameter``, the `NUMERIC_COLUMNS`, ``kind``, ``free`` and ``std_all_se``,
        and the `OPTIONAL_COLUMNS` that apply. `seed` is for the Monte Carlo intervals.
    """
    tables = [
        _add_monte_carlo_intervals(tabulate_parameters(fit, dataset), fit, seed).assign(
            method=method
        )
        for method, fit in fits.items()
    ]
    table = pd.concat(tables, ignore_index=True) if tables else pd.DataFrame()
    columns = ["method", "parameter", *NUMERIC_COLUMNS, "kind", "free", "std_all_se"]
    columns += [name for name in OPTIONAL_COLUMNS if name in table]
    return table.reindex(columns=columns).astype({"free": bool})


def qualify_parameters(estimates: pd.DataFrame) -> pd.Series:
    """Return each row's parameter name, followed by its group if it has one."""
    if "group" not in estimates:
        return estimates.parameter
    suffixes = estimates.group.map(lambda group: "" if pd.isna(group) else f" [{group}]")
    return estimates.parameter + suffixes.astype(str)


def format_parameter_phrases(rows: pd.DataFrame, estimates: pd.DataFrame) -> pd.Series:
    """Name the parameter of each of `rows` for a sentence. `estimates` has the whole model's."""
    return qualify_parameters(rows).map(ParameterNames(estimates.parameter).format_phrase)


def _add_monte_carlo_intervals(table: pd.DataFrame, fit: Fit, seed: int) -> pd.DataFrame:
    is_defined = table.kind == "defined"
    if isinstance(fit, PlsFit) or not is_defined.any():
        return table
    intervals = fit.compute_monte_carlo_intervals(seed=seed).set_axis(table.index[is_defined])
    return table.assign(mc_lower=intervals.ci_lower, mc_upper=intervals.ci_upper)


def tabulate_parameters(fit: Fit, dataset: Dataset) -> pd.DataFrame:
    """Return the reported parameters of `fit`, with their ``parameter`` name and ``kind``.

    The parameters of auxiliaries are omitted. So are the moments of covariates, which only FIML
    estimates, and only if they have missing values.
    """
    if isinstance(fit, PlsFit):
        blocks = {"~": fit.paths, "=~": fit.loadings, "<~": fit.weights}
        table = pd.concat([block.assign(op=op, free=True) for op, block in blocks.items()])
    else:
        table = fit.parameters
        is_nuisance = table.lhs.isin(dataset.expand_names(dataset.auxiliary + dataset.covariates))
        is_nuisance |= table.rhs.isin(dataset.expand_names(dataset.auxiliary))
        table = table[~is_nuisance | (table.op == ":=")]
    is_variance = (table.op == "~~") & (table.lhs == table.rhs)
    return table.assign(
        parameter=(table.lhs + " " + table.op + " " + table.rhs).str.replace("~1 ", "~ 1"),
        kind=np.where(is_variance, "variance", table.op.map(KIND_BY_OPERATOR)),
        free=table.free | (table.op == ":="),
    )
