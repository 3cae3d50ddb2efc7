"""Tables, charts, verdicts and pages."""

lazy from semgaps.report.chapter_page import ChapterPage
lazy from semgaps.report.chart_export import save_chart
lazy from semgaps.report.charts import chart
lazy from semgaps.report.deferred_charts import ChartDrawer
lazy from semgaps.report.diagram import draw_terms, path_diagram
lazy from semgaps.report.downloads import prepare_download
lazy from semgaps.report.formatting import format_estimate, format_list, format_number
lazy from semgaps.report.labels import label
lazy from semgaps.report.page import render_markdown, render_notebook, render_page
lazy from semgaps.report.parameter_names import ParameterNames, describe_parameter
lazy from semgaps.report.prose import commentary, describe_replications, provenance, quoter
lazy from semgaps.report.rendering import enable_offline_charts, render_chart, style_chart
lazy from semgaps.report.rules import VERDICTS
lazy from semgaps.report.samples import filled_in, histograms
lazy from semgaps.report.scoring import scorecard
lazy from semgaps.report.site import Site
lazy from semgaps.report.style import BANDS, GREY, ORANGE, PALETTE, colours
lazy from semgaps.report.table_export import TextTable
lazy from semgaps.report.tables import (
    Table,
    download,
    download_document,
    failures,
    save_table,
    show,
    show_text_table,
    table,
    wrap_table,
)
lazy from semgaps.report.vega import start_renderer
lazy from semgaps.report.verdict_list import (
    count_verdicts,
    summarize_verdicts,
    tabulate_verdicts,
    verdicts,
)
lazy from semgaps.report.zip_plot import draw_zip_plot

__all__ = [
    "BANDS",
    "GREY",
    "ORANGE",
    "PALETTE",
    "VERDICTS",
    "ChapterPage",
    "ChartDrawer",
    "ParameterNames",
    "Site",
    "Table",
    "TextTable",
    "chart",
    "colours",
    "commentary",
    "count_verdicts",
    "describe_parameter",
    "describe_replications",
    "download",
    "download_document",
    "draw_terms",
    "draw_zip_plot",
    "enable_offline_charts",
    "failures",
    "filled_in",
    "format_estimate",
    "format_list",
    "format_number",
    "histograms",
    "label",
    "path_diagram",
    "prepare_download",
    "provenance",
    "quoter",
    "render_chart",
    "render_markdown",
    "render_notebook",
    "render_page",
    "save_chart",
    "save_table",
    "scorecard",
    "show",
    "show_text_table",
    "start_renderer",
    "style_chart",
    "summarize_verdicts",
    "table",
    "tabulate_verdicts",
    "verdicts",
    "wrap_table",
]
