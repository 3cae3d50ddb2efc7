"""The section on the sensitivity of the estimates to MNAR."""

from collections.abc import Iterator, Mapping, Sequence

import altair as alt
import pandas as pd
from IPython.display import HTML, Markdown

from semgaps.analysis.estimates import KIND_BY_OPERATOR
from semgaps.analysis.sections.elements import (
    Output,
    build_faceted_chart,
    format_count,
    render_text,
)
from semgaps.analysis.sections.parameters import paginate_estimates
from semgaps.analysis.sensitivity import SensitivityResults
from semgaps.diagnostics import Sensitivity
from semgaps.errors import check_choice
from semgaps.report import GREY, ORANGE, PALETTE, ParameterNames, format_number, label, show

_INTRODUCTION = """\
Imputation assumes that a missing value resembles the observed values of similar rows (MAR). The
data cannot test that. Here a shift, *delta*, is added to every imputed value of one variable, and
the model is fitted again. A conclusion *tips* where its 95% interval starts or ceases to include 0.
Whether a shift of that size is plausible is for you to judge, from what you know about who did not
answer."""


def render_sensitivity(results: SensitivityResults) -> Iterator[Output]:
    """Chart each parameter against the shift, and list the shifts at which conclusions change."""
    if results.error_message:
        yield render_text(f"{label(results.method)} gave no estimates.", results.error_message)
        return
    if not results.analyses:
        yield Markdown(
            "None was requested. `--sensitivity VARIABLE`, or the parameter `sensitivity`, shows "
            "how far that variable's missing values must depart from MAR to change a conclusion."
        )
        return
    yield Markdown(_INTRODUCTION)
    for variable, sensitivity in results.analyses.items():
        table = sensitivity.table
        names = _create_names(sensitivity)
        is_tested = table.parameter.isin(_list_relations(sensitivity)) & table.conclusion.notna()
        parameters = table.parameter[is_tested & (table.delta == 0)]
        points = sensitivity.tipping_points
        points = points[points.parameter.isin(parameters)].sort_values("delta", key=abs)
        yield render_text(
            f"The imputations of {variable} by {label(results.method)} were shifted by up to",
            f"{table.delta_sd.max():g} standard deviations of its observed values",
            f"(SD = {sensitivity.sd:.3g}) in each direction.",
            _describe_tipping_points(points, len(parameters), names),
            _describe_failures(table),
        )
        if not parameters.empty:
            yield chart_sensitivity(sensitivity)
        if not points.empty:
            yield _tabulate_tipping_points(points, variable, names)


def chart_sensitivity(
    sensitivity: Sensitivity,
    parameters: Sequence[str] | None = None,
    true_values: Mapping[str, float] | None = None,
) -> alt.FacetChart:
    """Draw each estimate and its 95% interval against the shift, and mark the tipping points.

    Parameters
    ----------
    sensitivity : Sensitivity
    parameters : sequence of str, optional
        By default, all but the variances and intercepts, in a menu that starts with the paths.
    true_values : mapping of str to float, optional
        Drawn as dashed lines.
    """
    rows = _stack_layers(sensitivity, true_values or {})
    if parameters is None:
        rows = rows[rows.parameter.isin(_list_relations(sensitivity))]
        rows["kind"] = rows.parameter.map(_classify_parameter)
        data = pd.concat(page.assign(option=title) for title, page in paginate_estimates(rows))
    else:
        for name in parameters:
            check_choice("parameter", name, rows.parameter)
        data = rows[rows.parameter.isin(parameters)].assign(option="Estimates")
    data["panel"] = data.parameter.map(_create_names(sensitivity).format_label)
    caption = (
        f"Each estimate and its 95% interval as the imputed values of "
        f"{', '.join(sensitivity.variables)} are shifted; MAR is a shift of 0. An orange line "
        "marks where a conclusion tips. Every panel has its own scale."
    )
    if true_values:
        caption += " The dashed line is the true value."
    chart = build_faceted_chart(
        _build_panel(),
        data[["option", "panel", "layer", "delta", "est", "ci_lower", "ci_upper"]],
        menu_title="Show",
        caption=caption,
        height=140,
    )
    return chart.resolve_scale(y="independent").resolve_axis(x="independent")


def _create_names(sensitivity: Sensitivity) -> ParameterNames:
    return ParameterNames(sensitivity.table.parameter, includes_markers=False)


def _stack_layers(sensitivity: Sensitivity, true_values: Mapping[str, float]) -> pd.DataFrame:
    """Give each layer its own rows, because Vega reads an empty number as 0."""
    estimates = sensitivity.table.dropna(subset=["ci_lower", "ci_upper"])
    truths = estimates.assign(est=estimates.parameter.map(dict(true_values))).dropna(subset="est")
    layers = {"estimate": estimates, "truth": truths, "tipping": sensitivity.tipping_points}
    return pd.concat(rows.assign(layer=name) for name, rows in layers.items() if not rows.empty)


def _build_panel() -> alt.LayerChart:
    axis = alt.Axis(tickCount=5, labelFlush=False, labelSeparation=6)
    x = alt.X("delta:Q", title="Shift (delta)", scale=alt.Scale(nice=False), axis=axis)
    estimates, truths, tipping_points = (
        alt.Chart().transform_filter(alt.datum.layer == name).encode(x)
        for name in ("estimate", "truth", "tipping")
    )
    blue = PALETTE["blue"]
    return alt.LayerChart(
        layer=[
            alt.Chart().mark_rule(color=GREY, aria=False).encode(y=alt.datum(0)),
            estimates.mark_area(color=blue, opacity=0.2, aria=False).encode(
                alt.Y("ci_lower:Q", title=None, axis=alt.Axis(tickCount=4)), y2="ci_upper:Q"
            ),
            estimates.mark_line(color=blue, point={"color": blue, "size": 14}).encode(
                y="est:Q", tooltip=["delta:Q", "est:Q", "ci_lower:Q", "ci_upper:Q"]
            ),
            truths.mark_line(color=GREY, strokeDash=[5, 4], aria=False).encode(y="est:Q"),
            tipping_points.mark_rule(color=ORANGE, strokeWidth=2).encode(tooltip=["delta:Q"]),
        ]
    )


def _classify_parameter(name: str) -> str:
    """Return the ``kind`` of a parameter such as ``y ~ x``, as in ``estimates.csv``."""
    lhs, operator, rhs = name.partition(" [")[0].split(" ", 2)  # without any group
    if operator == "~~" and lhs == rhs:
        return "variance"
    return "intercept" if (operator, rhs) == ("~", "1") else KIND_BY_OPERATOR[operator]


def _list_relations(sensitivity: Sensitivity) -> list[str]:
    """List the parameters whose sign is a conclusion: all but the variances and intercepts."""
    names = sensitivity.table.parameter.unique()
    return [name for name in names if _classify_parameter(name) not in ("variance", "intercept")]


def _describe_tipping_points(
    points: pd.DataFrame, parameter_count: int, names: ParameterNames
) -> str:
    tested = format_count(parameter_count, "parameter")
    if not parameter_count:
        return "No path, loading or covariance has a test under MAR."
    if points.empty:
        return f"Over that range no conclusion changes, among {tested}."
    first = points.iloc[0]
    return (
        f"The conclusion changes for {points.parameter.nunique()} of "
        f"{tested}. The first to tip is {names.format_phrase(first.parameter)}, from "
        f"{first.before} to {first.after}, at a shift of {format_number(first.delta_sd, 2)} "
        "standard deviations."
    )


def _describe_failures(table: pd.DataFrame) -> str:
    failed_count = table.groupby("delta").failed.first().sum()
    return (
        f"Left out for not converging: {format_count(failed_count, 'fit')}." if failed_count else ""
    )


def _tabulate_tipping_points(points: pd.DataFrame, variable: str, names: ParameterNames) -> HTML:
    headers = {
        "parameter": "Parameter",
        "delta": "Shift",
        "delta_sd": "In SDs",
        "before": "Under MAR",
        "after": "Past the shift",
    }
    note = "The nearest tipping point in each direction, interpolated between the shifts."
    table = points.assign(parameter=points.parameter.map(names.format_label))
    return show(table.rename(columns=headers), f"Tipping points for {variable}", note=note)
