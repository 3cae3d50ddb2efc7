"""The path diagram of the primary analysis."""

from collections.abc import Iterator

import pandas as pd

from semgaps.analysis.comparison import Comparison
from semgaps.analysis.primary import PrimaryAnalysis
from semgaps.analysis.sections.elements import Output, render_text
from semgaps.errors import InputError
from semgaps.estimators import PlsFit, list_covariates
from semgaps.report import draw_terms
from semgaps.syntax import Term, list_variables, parse_model

MAX_NODE_COUNT = 6  # With more, the covariates are omitted.
MAX_DIAGRAM_COUNT = 4  # One is drawn for each group.


def render_diagrams(comparison: Comparison, primary: PrimaryAnalysis) -> Iterator[Output]:
    """Draw the standardized estimates, in one diagram for each group."""
    estimates = comparison.estimates
    estimates = estimates[estimates.method == primary.method]
    if isinstance(primary.fit, PlsFit):
        estimates = _select_pls_estimates(estimates, comparison.fitter.model)
    groups = list(estimates.groupby("group", sort=False)) if "group" in estimates else []
    data = comparison.dataset.model_data
    incomplete = data.columns[data.isna().any()].tolist()
    for group, rows in groups[:MAX_DIAGRAM_COUNT] or [(None, estimates)]:
        terms = _list_terms(rows)
        shown_terms = _omit_covariates(terms)
        if not any(term.op != "~~" for term in shown_terms):
            return
        caption = "Standardised estimates" + ("." if group is None else f" for {group}.")
        if any(term.lhs in incomplete or term.rhs in incomplete for term in shown_terms):
            caption += " Shaded variables have missing values."
        if len(shown_terms) < len(terms):
            caption += " The paths from covariates are in the table only."
        try:
            yield draw_terms(shown_terms, caption, incomplete)
        except InputError:
            yield render_text("No path diagram is drawn, because the model has a feedback loop.")
            return
    if len(groups) > MAX_DIAGRAM_COUNT:
        yield render_text(f"Only the first {MAX_DIAGRAM_COUNT} of {len(groups)} groups are drawn.")


def _select_pls_estimates(estimates: pd.DataFrame, model: str) -> pd.DataFrame:
    """Keep the paths, the loadings of mode A and the weights of mode B. All are standardized."""
    prefixes = tuple(f"{term.lhs} {term.op} " for term in parse_model(model))
    selected = estimates[estimates.parameter.str.startswith(prefixes)]
    return selected.assign(std_all=selected.est)


def _list_terms(rows: pd.DataFrame) -> list[Term]:
    """Convert each relation that is not fixed at 0 to a term with its rounded estimate."""
    rows = rows[rows.kind.isin(["path", "loading", "weight", "covariance"]) & (rows.est != 0)]
    terms = []
    for name, value in zip(rows.parameter, rows.std_all, strict=True):
        lhs, operator, rhs = name.split(" ", 2)
        terms.append(Term(lhs, operator, rhs, None if pd.isna(value) else round(value, 2) + 0.0))
    return terms


def _omit_covariates(terms: list[Term]) -> list[Term]:
    """Drop the covariates' paths if they make the diagram too wide and are not the only paths."""
    _, factors = list_variables(terms)
    covariates = list_covariates(terms)
    paths = [term for term in terms if term.op == "~"]
    nodes = {*factors, *(term.lhs for term in paths), *(term.rhs for term in paths)}
    remaining = [term for term in terms if term.op != "~" or term.rhs not in covariates]
    has_structure = any(term.op != "~~" for term in remaining)
    return remaining if len(nodes) > MAX_NODE_COUNT and has_structure else terms
