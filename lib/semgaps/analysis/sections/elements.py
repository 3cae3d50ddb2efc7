"""The paragraphs, tables and chart layout that the sections share."""

import re
from collections.abc import Iterable
from typing import Any

import altair as alt
import pandas as pd
from IPython.display import HTML, Markdown

from semgaps.estimators import format_pvalue
from semgaps.report import (
    TextTable,
    format_list,
    format_number,
    label,
    show_text_table,
    style_chart,
)

type Output = HTML | Markdown | alt.TopLevelMixin

SIGNIFICANCE_LEVEL = 0.05
MAX_SHOWN_ROWS = 10
MAX_DOWNLOAD_ROWS = 10_000  # Every row of a large file can have its own missingness pattern.
CHART_WIDTH = 600
TITLE_CHARACTER_WIDTH = 7.5  # in pixels
_ASCII_PUNCTUATION = re.compile(r"[!-/:-@\[-`{-~]")


def render_text(*sentences: str) -> Markdown:
    """Join sentences into a paragraph in which nothing, such as a column name, is markup."""
    return Markdown(escape_markdown(" ".join(sentences)))


def escape_markdown(text: str) -> str:
    """Escape all punctuation, and replace each run of whitespace by one space."""
    return _ASCII_PUNCTUATION.sub(r"\\\g<0>", " ".join(text.split()))


def format_count(count: int, noun: str) -> str:
    """Format a count with its noun, in the plural unless `count` is 1."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def format_methods(methods: Iterable[str]) -> str:
    """List the labels of at least one method.

    Examples
    --------
    >>> format_methods(["norm", "pmm", "rf"]), format_methods(["pmm"])
    ('NORM, PMM and RF', 'PMM')
    """
    return format_list(map(label, methods))


def format_names(names: Iterable[object]) -> str:
    """List the first `MAX_SHOWN_ROWS` names, and count the rest."""
    texts = list(map(str, names))
    listed = ", ".join(texts[:MAX_SHOWN_ROWS]) or "none"
    omitted_count = len(texts) - MAX_SHOWN_ROWS
    return f"{listed} and {omitted_count:,} more" if omitted_count > 0 else listed


def render_top_rows(table: pd.DataFrame, title: str, note: str) -> HTML:
    """Show the first rows of a ranking, with a download of the whole ranking."""
    if table.index.name:
        table = table.reset_index()
    if len(table) > MAX_SHOWN_ROWS:
        extent = "all" if len(table) <= MAX_DOWNLOAD_ROWS else f"the first {MAX_DOWNLOAD_ROWS:,}"
        note = f"The first {MAX_SHOWN_ROWS} of {len(table):,}; the download has {extent}. {note}"
    header = table.columns.tolist()
    rows = table.head(MAX_SHOWN_ROWS).itertuples(index=False)
    body = [list(map(_format_ranking_cell, header, row, strict=True)) for row in rows]
    is_numeric = [dtype.kind in "iuf" for dtype in table.dtypes]
    text = TextTable(title, note, [header], body, is_numeric)
    return show_text_table(text, table.head(MAX_DOWNLOAD_ROWS))


def _format_ranking_cell(column: str, value: Any) -> str:
    if pd.isna(value):
        return ""
    if column == "p":
        return format_pvalue(value)
    return format_number(value, 2) if isinstance(value, float) else str(value)


def build_faceted_chart(
    panel_chart: Any, data: pd.DataFrame, *, menu_title: str, caption: str, height: int
) -> alt.FacetChart:
    """Draw `panel_chart` once for each panel of the option that is selected in a menu.

    Parameters
    ----------
    panel_chart : altair.Chart or altair.LayerChart
    data : DataFrame
        The fields that `panel_chart` encodes, and the columns ``option`` and ``panel``.
    menu_title, caption : str
    height : int
        Of each panel, in pixels.
    """
    options = data.option.unique().tolist()
    menu = alt.param(
        "shown", options[0], alt.binding_select(options=options, name=f"{menu_title} ")
    )
    max_panel_count = data.groupby("option").panel.nunique().max()
    column_count = 2 if max_panel_count in (1, 2, 4) else 3
    csv = data.assign(order=pd.factorize(data.panel)[0]).to_csv(index=False, float_format="%.7g")
    usermeta = {"margin": 75, "columns": {name: name for name in data} | {"option": menu_title}}
    panel_width = CHART_WIDTH // column_count - 15
    header = _build_wrapping_header(panel_width)
    chart = (
        panel_chart.properties(width=panel_width, height=height)
        .facet(
            alt.Facet("panel:N", sort=alt.EncodingSortField("order", "min"), header=header),
            data=alt.InlineData(values=csv, format={"type": "csv", "parse": {"order": "number"}}),
            columns=column_count,
        )
        .transform_filter("datum.option === shown")
        .add_params(menu)
        # Options differ in their number of panels, and by default Vega keeps the initial size.
        .properties(autosize={"type": "pad", "resize": True}, usermeta=usermeta)
    )
    return style_chart(chart, caption)


def _build_wrapping_header(panel_width: int) -> alt.Header:
    """Break each panel's title between words, into lines that fit `panel_width`."""
    max_length = int(panel_width / TITLE_CHARACTER_WIDTH)
    line = rf"regexp('(\\S.{{0,{max_length - 1}}}|\\S+)( +|$)', 'g')"
    return alt.Header(labelExpr=rf"split(trim(replace(datum.value, {line}, '$1\n')), '\n')")
