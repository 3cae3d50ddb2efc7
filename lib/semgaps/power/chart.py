"""The chart of simulated power and the curves fitted to it."""

import altair as alt
import numpy as np
import pandas as pd

from semgaps.analysis import build_faceted_chart
from semgaps.power.approximation import CONDITION_FACTORS, Approximation
from semgaps.power.curves import CRITICAL_Z, count_rejections, fit_power_curve
from semgaps.power.recommendation import Recommendation
from semgaps.power.wording import format_condition
from semgaps.report import GREY, colours, describe_replications, label

_CURVE_POINT_COUNT = 25
_GROUP_OF_KIND = {
    "definition": "Paths and defined parameters",
    "path": "Paths and defined parameters",
    "mean": "Means, variances and covariances",
    "covariance": "Means, variances and covariances",
    "variance": "Means, variances and covariances",
    "loading": "Loadings",
}


def chart_power_curves(recommendation: Recommendation) -> alt.FacetChart:
    """Chart power against N, with a panel for each parameter and a color for each method."""
    approximation = recommendation.approximation
    results = recommendation.results
    counts = count_rejections(results, list(approximation.kinds))
    keys = [*CONDITION_FACTORS, "method", "parameter"]
    data = pd.concat(
        _build_series(series, approximation) for _, series in counts.groupby(keys, sort=False)
    )
    caption = (
        "Points are the simulated power, and bars their 95% Monte Carlo intervals. Lines are the "
        "fitted curves, with 95% bands. The dashed line is the target. "
        f"{describe_replications(results)}"
    )
    panel = _build_panel(results.runs.method.unique().tolist(), approximation.target_power)
    return build_faceted_chart(panel, data, menu_title="Show", caption=caption, height=190)


def _build_series(counts: pd.DataFrame, approximation: Approximation) -> pd.DataFrame:
    """Return the points and the curve of one condition, method and parameter, in percent."""
    first = counts.iloc[0]
    margins = CRITICAL_Z * counts.power_mcse
    points = counts[["n", "power"]].assign(
        ci_lower=counts.power - margins, ci_upper=counts.power + margins, mark="point"
    )
    parts = [points]
    is_null = first.parameter in approximation.null
    curve = None if is_null else fit_power_curve(counts.n, counts.rejections, counts.trials)
    if curve and len(counts) > 1:
        sizes = np.linspace(counts.n.min() ** 0.5, counts.n.max() ** 0.5, _CURVE_POINT_COUNT) ** 2
        parts.append(curve.predict(sizes.round()).assign(mark="curve"))
    series = pd.concat(parts)
    columns = ["power", "ci_lower", "ci_upper"]
    series[columns] = (100 * series[columns].clip(0, 1)).round(1)

    group = _GROUP_OF_KIND[approximation.kinds[first.parameter]]
    condition = format_condition(first, approximation.design)
    name = approximation.names.format_label(first.parameter)
    return series.assign(
        option=f"{group}: {condition}" if condition else group,
        panel=f"{name} (no effect)" if is_null else name,
        method=label(first.method),
    )


def _build_panel(methods: list[str], target_power: float) -> alt.LayerChart:
    y_axis = {"title": "Power (%)", "scale": alt.Scale(domain=[0, 100])}
    base = alt.Chart().encode(
        alt.X("n:Q", title="N").scale(zero=False, nice=False, padding=10).axis(tickCount=5),
        alt.Color("method:N", scale=colours(methods), legend=alt.Legend(symbolOpacity=1)),
    )
    points = base.transform_filter("datum.mark === 'point'")
    curves = base.transform_filter("datum.mark === 'curve'")
    height = alt.Y("power:Q", **y_axis)  # type: ignore[arg-type]
    interval = (alt.Y("ci_lower:Q", **y_axis), alt.Y2("ci_upper:Q"))  # type: ignore[arg-type]
    tooltips = [
        alt.Tooltip("method:N", title="Method"),
        alt.Tooltip("n:Q", title="N"),
        alt.Tooltip("power:Q", title="Power (%)"),
    ]
    target = (
        alt.Chart()
        .transform_aggregate(row_count="count()")
        .mark_rule(color=GREY, strokeDash=[4, 3], aria=False)
        .encode(y=alt.datum(100 * target_power))
    )
    return alt.LayerChart(
        layer=[
            curves.mark_area(opacity=0.2, aria=False).encode(*interval),
            curves.mark_line(strokeWidth=1.2, aria=False).encode(height),
            target,
            points.mark_rule(aria=False).encode(*interval),
            points.mark_point(filled=True, size=35, opacity=1).encode(height, tooltip=tooltips),
        ]
    )
