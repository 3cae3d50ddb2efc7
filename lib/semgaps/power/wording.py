"""The phrases that the tables, the chart and the paragraphs of a power analysis share."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from semgaps.power.approximation import CONDITION_FACTORS
from semgaps.report import label

_METHOD_DESCRIPTIONS = {
    "complete": "complete data",
    "listwise": "listwise deletion",
    "two_stage": "two-stage maximum likelihood",
}


def describe_method(method: str) -> str:
    """Return the name of `method` for use in a sentence."""
    return _METHOD_DESCRIPTIONS.get(method, label(method))


def format_percent(proportion: float) -> str:
    """Format a proportion that the user gave, without rounding it."""
    return f"{100 * proportion:g}%"


def format_condition(row: pd.Series, design: Mapping[str, Any]) -> str:
    """Name the missingness of `row`, or return '' if the design has only one kind."""
    if all(len(design[factor]) == 1 for factor in CONDITION_FACTORS):
        return ""
    return f"{label(row.mechanism)}, {format_percent(row.missing_rate)}"


def format_required_n(row: pd.Series, design: Mapping[str, Any]) -> str:
    """Format a row of `Recommendation.table` for a table's cell."""
    if row.status == "null":
        return "no effect"
    if row.status == "below":
        return f"at most {min(design['n']):,}"
    if row.status == "above":
        return f"not reached by {max(design['n']):,}"
    mark = "*" if row.status == "extrapolated" else ""
    return f"{row.required_n:,}{mark} [{row.ci_lower:,}, {row.ci_upper:,}]"
