"""The chart of simulation results: points with Monte Carlo intervals, a band, and menus.

The fields that the chart adds to the data start with an underscore, so that they cannot collide
with a factor named ``value`` or ``floor``.
"""

import itertools
import json
from collections.abc import Mapping, Sequence
from typing import Any

import altair as alt
import pandas as pd
from altair.utils.schemapi import debug_mode
from IPython.display import Markdown

from semgaps.errors import check_choice
from semgaps.report.axis_limits import find_outlier_limits
from semgaps.report.labels import Labels, label, load_labels
from semgaps.report.prose import describe_replications
from semgaps.report.rendering import style_chart
from semgaps.report.style import (
    BANDS,
    PALETTE,
    PANEL_SPACING,
    ROW_WIDTH,
    SHAPES,
    assign_colors,
    count_panel_columns,
)
from semgaps.simulation import Measured, Results

type Bands = Mapping[str, tuple[float, float]]

NO_CELLS_MESSAGE = "*This run has no values for this chart.*"
MEASURE_MENU = "shown_measure"  # charts.js uses this name too
# Coverage cannot exceed 100. One outlying standard error can, by enough to flatten all the rest.
AXIS_MAXIMUMS = {"coverage": 100, "power": 100, "se_bias_pct": 100}
UNLIMITED = 1e300  # JSON has no infinity.
MAX_SUBTITLE_LENGTH = 50  # of a line, in characters, so that it fits a phone
CHARACTER_WIDTH = 7  # in an axis label, in pixels
CAPITAL_WIDTH = 9


@debug_mode(False)  # Altair would validate every part. `to_dict` validates the whole chart.
def chart(
    results: Results,
    measures: str | Sequence[str] | Mapping[str, Measured],
    *,
    x: str,
    description: str,
    panels: str | None = None,
    colour: str = "method",
    start: Mapping[str, Any] | None = None,
    bands: Bands = BANDS,
    lines: bool = False,
) -> alt.TopLevelMixin | Markdown:
    """Chart results. Every factor that is not on an axis, a panel or a color becomes a menu.

    Parameters
    ----------
    results : Results
    measures : str, sequence of str, or mapping
        Names for `Results.measure`, or titles with values derived from it. Several get a menu.
    x, panels, colour : str
        The factors on the horizontal axis, across the panels, and in color.
    description : str
        What the chart shows, for the caption and for screen readers.
    start : mapping, optional
        The initial level of each menu, if the run has that level.
    bands : mapping
        The acceptable range of each measure. Equal limits draw a line.
    lines : bool
        Whether to join the points of one color.
    """
    if not isinstance(measures, Mapping):
        names = [measures] if isinstance(measures, str) else measures
        measures = {name: results.measure(name) for name in names}
    values = _join_measures(measures)
    if values.isna().all(axis=None):
        return Markdown(NO_CELLS_MESSAGE)
    labels = load_labels(results.name, results.rows.parameter.unique())
    level_labels = _label_levels(values.index, labels)
    for argument, factor in {"x": x, "panels": panels or x, "colour": colour}.items():
        check_choice(argument, factor, level_labels)
    column_count = count_panel_columns(len(level_labels[panels])) if panels else 1

    color, shape = _encode_color_and_shape(colour, level_labels[colour], labels, colour != x)
    base = _encode_position(x, colour, level_labels, labels).encode(color)
    points = _build_point_layer(base.encode(shape), list(level_labels), labels)
    layers = _build_band_layers() + _build_value_layers(base, points, lines)
    menu_levels = {
        factor: texts for factor, texts in level_labels.items() if factor not in (x, panels, colour)
    }
    limits = _join_outlier_limits(measures, list(menu_levels), bands)
    data = _build_inline_data(values.join(limits) if len(limits) else values, level_labels)

    measure_labels = [labels.format_name(name) for name in measures]
    menus = [_build_menu(MEASURE_MENU, "Measure", measure_labels)]
    transforms = []
    for factor, texts in menu_levels.items():
        initial = texts.get((start or {}).get(factor))
        heading = labels.format_heading(factor)
        menus.append(_build_menu(f"the_{factor}", heading, list(texts.values()), initial))
        transforms.append({"filter": f"datum.{factor} == the_{factor}"})
    fields = _build_fields(list(measures), measure_labels, bands)
    transforms += [{"calculate": expression, "as": name} for name, expression in fields.items()]

    # Properties are assigned, since each of Altair's chained methods would copy all the layers.
    width = ROW_WIDTH // column_count - PANEL_SPACING
    figure: Any = alt.LayerChart(layer=layers, width=width, height=230, transform=transforms)
    if panels:
        facet = alt.Facet(f"{panels}:N", sort=list(level_labels[panels].values()))
        figure = alt.FacetChart(spec=figure, facet=facet, columns=column_count, transform=[])
    figure.data = data
    figure.transform = [*_build_level_lookups(level_labels), *figure.transform]
    figure.params = [menu.param for menu in menus]
    figure.title = _build_title(menu_levels, labels)
    menu_index = _index_menus(dict(zip(measures, measure_labels, strict=True)), menu_levels)
    figure.usermeta = _describe_csv(level_labels, measure_labels, labels)
    figure.usermeta |= {"menus": menu_index, "study": results.name}
    marks = _describe_marks(measures, bands, has_outliers=len(limits) > 0)
    caption = f"{description} {marks} {describe_replications(results)}"
    return style_chart(figure, description, caption=caption)


def _join_measures(measures: Mapping[str, Measured]) -> pd.DataFrame:
    """Return the columns ``_value{i}`` and ``_mcse{i}`` for the i-th measure, indexed by cell."""
    columns = {}
    for index, measured in enumerate(measures.values()):
        columns[f"_value{index}"] = measured.value
        columns[f"_mcse{index}"] = measured.mcse
    return pd.concat(columns, axis=1)


def _join_outlier_limits(
    measures: Mapping[str, Measured], menu_factors: list[str], bands: Bands
) -> pd.DataFrame:
    """Return ``_floor{i}`` and ``_ceiling{i}`` for the cells that are outliers of any measure."""
    limits = [
        find_outlier_limits(measured, menu_factors, bands.get(name)).rename(
            columns={"floor": f"_floor{index}", "ceiling": f"_ceiling{index}"}
        )
        for index, (name, measured) in enumerate(measures.items())
    ]
    return pd.concat(limits, axis=1)


def _label_levels(cells: pd.Index, labels: Labels) -> dict[str, dict[Any, str]]:
    """Return the label of each level of each factor, in order of appearance."""
    return {
        factor: {level: labels.format_name(level, factor) for level in cells.unique(factor)}
        for factor in cells.names
    }


def _build_inline_data(
    values: pd.DataFrame, level_labels: dict[str, dict[Any, str]]
) -> alt.InlineData:
    # The page holds every cell, so the data are CSV, with each level as its index.
    data = values.reset_index(drop=True)
    for index, (factor, texts) in enumerate(level_labels.items()):
        data[f"_level{index}"] = pd.Index(texts).get_indexer(values.index.get_level_values(factor))
    text = data.to_csv(index=False, float_format="%.4g", lineterminator="\n")
    return alt.InlineData(values=text, format={"type": "csv"})


def _build_level_lookups(level_labels: dict[str, dict[Any, str]]) -> list[alt.CalculateTransform]:
    """Return the transforms that replace the index of each level by its label."""
    return [
        alt.CalculateTransform(
            f"{json.dumps(list(texts.values()))}[datum._level{index}]", **{"as": factor}
        )
        for index, (factor, texts) in enumerate(level_labels.items())
    ]


def _describe_csv(
    level_labels: dict[str, dict[Any, str]], measure_labels: list[str], labels: Labels
) -> dict[str, Any]:
    """Return the headings and the labels with which charts.js saves the data as CSV."""
    columns, levels = {}, {}
    for index, (factor, texts) in enumerate(level_labels.items()):
        columns[f"_level{index}"] = labels.format_heading(factor)
        levels[f"_level{index}"] = list(texts.values())
    for index, measure_label in enumerate(measure_labels):
        columns[f"_value{index}"] = measure_label
        columns[f"_mcse{index}"] = f"Monte Carlo error: {measure_label}"
    return {"columns": columns, "levels": levels}


def _describe_marks(measures: Mapping[str, Measured], bands: Bands, has_outliers: bool) -> str:
    """Explain the shading, the bars and any truncated axis."""
    sentences = []
    is_shaded = [name in bands and bands[name][0] < bands[name][1] for name in measures]
    if any(is_shaded):
        subject = "Shading" if all(is_shaded) else "Any shading"
        sentences.append(f"{subject} marks an acceptable range.")
    sentences.append("Bars are 95% Monte Carlo intervals.")
    truncations = []
    for name, maximum in AXIS_MAXIMUMS.items():
        if name in measures and (measures[name].value > maximum).any():
            axis = "The axis" if len(measures) == 1 else f'The axis of "{label(name)}"'
            truncations.append(f"{axis} stops at {maximum} or less.")
    if has_outliers:
        truncations.append("To keep the scale, a very imprecise value or its bar is cut off.")
    if truncations:
        truncations.append("A value beyond the axis is written beside its point.")
    return " ".join(sentences + truncations)


def _build_menu(
    name: str, heading: str, options: list[str], initial: str | None = None
) -> alt.Parameter:
    binding = alt.binding_select(options=options, name=f"{heading} ")
    return alt.param(name, options[0] if initial is None else initial, binding)


def _index_menus(
    measure_labels: dict[str, str], menu_levels: dict[str, dict[Any, str]]
) -> dict[str, Any]:
    """Return the Vega parameter and the (level, label) pairs of each menu, for `save_chart`."""
    menus = {"measure": (MEASURE_MENU, measure_labels)}
    menus |= {factor: (f"the_{factor}", texts) for factor, texts in menu_levels.items()}
    return {
        name: {"parameter": parameter, "options": [list(pair) for pair in texts.items()]}
        for name, (parameter, texts) in menus.items()
    }


def _build_title(menu_levels: dict[str, dict[Any, str]], labels: Labels) -> alt.Title:
    """Name the selected measure and, below it, the selected level of every other menu."""
    lines: list[list[str]] = []
    line_length = MAX_SUBTITLE_LENGTH
    for factor, texts in menu_levels.items():
        prefix = f"{labels.format_heading(factor)}: "
        length = len(prefix) + max(map(len, texts.values())) + len("; ")
        if line_length + length > MAX_SUBTITLE_LENGTH:
            lines.append([])
            line_length = 0
        lines[-1].append(f"{json.dumps(prefix)} + the_{factor}")
        line_length += length
    texts_by_line = [MEASURE_MENU, *(" + '; ' + ".join(line) for line in lines)]
    return alt.Title(alt.ExprRef(f"[{', '.join(texts_by_line)}]"), fontSize=13)


def _build_fields(names: list[str], measure_labels: list[str], bands: Bands) -> dict[str, str]:
    """Return Vega expressions for the value, interval and band of the selected measure."""
    index = f"indexof({json.dumps(measure_labels)}, {MEASURE_MENU})"
    band_limits = json.dumps([bands.get(name, (None, None)) for name in names])
    maximums = json.dumps([AXIS_MAXIMUMS.get(name, UNLIMITED) for name in names])
    has_bar = "isValid(datum._value) && !datum._is_clipped"
    clamp = "clamp({}, datum._minimum, datum._maximum)".format
    return {
        "_value": f"toNumber(datum['_value' + {index}])",
        "_mcse": f"toNumber(datum['_mcse' + {index}])",
        "_minimum": f"toNumber(datum['_floor' + {index}] || {-UNLIMITED})",
        "_maximum": f"min({maximums}[{index}], datum['_ceiling' + {index}] || {UNLIMITED})",
        "_is_clipped": f"isValid(datum._value) && {clamp('datum._value')} != datum._value",
        "_height": f"datum._is_clipped ? {clamp('datum._value')} : datum._value",
        "_lower": f"{has_bar} ? {clamp('datum._value - 1.96 * datum._mcse')} : null",
        "_upper": f"{has_bar} ? {clamp('datum._value + 1.96 * datum._mcse')} : null",
        "_band_lower": f"{band_limits}[{index}][0]",
        "_band_upper": f"{band_limits}[{index}][1]",
    }


def _build_band_layers() -> list[alt.Chart]:
    band = (
        alt.Chart()
        .transform_aggregate(_band_lower="min(_band_lower)", _band_upper="max(_band_upper)")
        .transform_filter("isValid(datum._band_lower)")
    )
    shading = band.mark_rect(color=PALETTE["green"], opacity=0.12, aria=False)
    center_line = band.transform_calculate(
        _band_center="(datum._band_lower + datum._band_upper) / 2"
    ).mark_rule(color="#888", strokeDash=[4, 3], aria=False)
    return [
        shading.encode(y="_band_lower:Q", y2="_band_upper:Q"),
        center_line.encode(y="_band_center:Q"),
    ]


def _encode_position(
    x: str,
    color_factor: str,
    level_labels: dict[str, dict[Any, str]],
    labels: Labels,
) -> alt.Chart:
    """Return a chart without marks that encodes the horizontal position."""
    x_labels = list(level_labels[x].values())
    base = alt.Chart().encode(
        alt.X(f"{x}:N", sort=x_labels, title=labels.format_heading(x))
        .axis(**_orient_labels(x_labels))
        .scale(paddingInner=0.3)
    )
    if color_factor == x:
        return base
    color_labels = list(level_labels[color_factor].values())
    return base.encode(xOffset=alt.XOffset(f"{color_factor}:N", sort=color_labels))


def _encode_color_and_shape(
    factor: str, texts: dict[Any, str], labels: Labels, has_legend: bool
) -> tuple[alt.Color, alt.Shape]:
    colors = assign_colors(texts, labels).values()
    domain = list(texts.values())
    color_scale = alt.Scale(domain=domain, range=[PALETTE[color] for color in colors])
    shape_scale = alt.Scale(domain=domain, range=[SHAPES[color] for color in colors])
    legend = alt.Legend(symbolOpacity=1) if has_legend else None
    return (
        alt.Color(f"{factor}:N", scale=color_scale, legend=legend),
        alt.Shape(f"{factor}:N", scale=shape_scale, legend=legend),
    )


def _orient_labels(axis_labels: list[str]) -> dict[str, Any]:
    """Slant the labels if they would overlap at the width at which the panel is drawn."""
    # Labels are evenly spaced, so the longest two neighbors are the first to overlap.
    widths = [
        sum(CAPITAL_WIDTH if character.isupper() else CHARACTER_WIDTH for character in text)
        for text in axis_labels
    ]
    width = max(((left + right) / 2 for left, right in itertools.pairwise(widths)), default=0)
    spacing = "range('x')[1] / length(domain('x'))"
    is_slanted = f"{spacing} < {width}"
    return {
        "labelAngle": alt.ExprRef(f"{is_slanted} ? -35 : 0"),
        "labelAlign": alt.ExprRef(f"{is_slanted} ? 'right' : 'center'"),
        "labelBaseline": "top",
    }


def _build_value_layers(base: alt.Chart, points: alt.Chart, has_lines: bool) -> list[alt.Chart]:
    y = alt.Y("_height:Q", title=None).scale(zero=False, padding=8).axis(tickCount=6)
    layers = []
    if has_lines:
        layers.append(base.mark_line(strokeWidth=1.2, opacity=0.6, aria=False).encode(y))
    bars = base.mark_rule(strokeWidth=1.5, aria=False).encode(y="_lower:Q", y2="_upper:Q")
    # A point beyond the axis is drawn at its end, with its value as text instead of a bar.
    is_above = "datum._value > datum._height"
    clipped_values = (
        base.transform_filter("datum._is_clipped")
        .transform_calculate(_text="format(datum._value, abs(datum._value) < 100 ? '.2r' : ',.0f')")
        .mark_text(
            angle=270,
            align=alt.ExprRef(f"{is_above} ? 'right' : 'left'"),
            dx=alt.ExprRef(f"{is_above} ? -8 : 8"),
            aria=False,
        )
        .encode(y, alt.Text("_text:N"))
    )
    return [*layers, bars, points.encode(y), clipped_values]


def _build_point_layer(base: alt.Chart, factors: list[str], labels: Labels) -> alt.Chart:
    titles = {factor: labels.format_heading(factor) for factor in factors}
    titles |= {"_value": "Value", "_mcse": "Monte Carlo error"}
    tooltips = [
        alt.Tooltip(field, type="nominal" if field in factors else "quantitative", title=title)
        for field, title in titles.items()
    ]
    # Screen readers get the tooltip's text. By default they would also get the clipped height.
    aria_label = " + ".join(
        f"{json.dumps(f'{title}: ')} + datum.{field} + '; '" for field, title in titles.items()
    )
    return (
        base.transform_calculate(_aria_label=aria_label)
        .mark_point(filled=True, size=70, opacity=1)
        .encode(alt.Description("_aria_label:N"), tooltip=tooltips)
    )
