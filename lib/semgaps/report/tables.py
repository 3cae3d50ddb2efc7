"""Tables for a page or a paper: formatted, with unacceptable values marked."""

import base64
import re
from collections.abc import Callable, Sequence
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import HTML

from semgaps.errors import InputError, check_choice, check_type
from semgaps.output import format_csv, write_atomically
from semgaps.report.formatting import format_number, replace_minus
from semgaps.report.labels import Labels, load_labels
from semgaps.report.prose import describe_counts, describe_replications
from semgaps.report.table_export import (
    TextTable,
    format_latex,
    format_latex_document,
    format_word,
    format_word_document,
)
from semgaps.report.table_html import render_grid, render_rows
from semgaps.simulation import Measured, Results

type Band = tuple[float, float]

MAX_FILE_STEM_BYTES = 200  # File systems allow 255.
MAX_EXPORT_CELLS = 50_000
DEFAULT_DIGITS = 3
WORD_MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"


class Table(HTML):
    """A table that a notebook displays, and that can be exported for a paper.

    Attributes
    ----------
    frame : pandas.DataFrame
        The unrounded values.
    """

    def __init__(
        self, html: str, frame: pd.DataFrame, format_text: Callable[[], TextTable]
    ) -> None:
        super().__init__(html)
        self.frame = frame
        self._format_text = format_text  # Most tables are never exported.

    def to_latex(self) -> str:
        """Return the table as LaTeX. Its first line names the packages that it needs."""
        return format_latex(self._format_text())

    def save(self, path: str | Path) -> None:
        """Write the table as LaTeX (``.tex``), Word (``.docx``) or CSV, replacing any file."""
        path = Path(path)
        suffix = path.suffix.lower()
        check_choice("The suffix of path", suffix, [".tex", ".docx", ".csv"])
        if suffix == ".csv":
            content = format_csv(self.frame).encode("utf-8-sig")
        elif suffix == ".tex":
            content = self.to_latex().encode()
        else:
            content = format_word(self._format_text())
        write_atomically(path, content)


def save_table(table: Table | pd.DataFrame, path: str | Path, title: str = "") -> None:
    """Write a table as LaTeX (``.tex``), Word (``.docx``) or CSV, replacing any file.

    Parameters
    ----------
    table : Table or pandas.DataFrame
        What `table`, `show` or `failures` returns, or any data frame. To choose the decimals of a
        data frame or to add a note, pass it through `show`.
    path : str or pathlib.Path
    title : str, optional
        The caption of a data frame.
    """
    if isinstance(table, pd.DataFrame):
        frame = _move_index_to_columns(table)
        table = Table("", frame, lambda: _format_frame(frame, title, "", DEFAULT_DIGITS))
    check_type("table", table, Table, "a DataFrame, or a table from report.table or report.show")
    table.save(path)


def download(data: pd.DataFrame, name: str, text: str = "Download as CSV") -> HTML:
    """Make a link that embeds `data` as CSV, so that it works wherever the page is copied."""
    content = format_csv(data).encode("utf-8-sig")
    return HTML(_render_link(content, name, "csv", "text/csv", text))


def download_document(blocks: Sequence[str | TextTable], name: str) -> HTML:
    """Make links that embed paragraphs and tables as a Word and as a LaTeX document."""
    word = format_word_document(blocks)
    latex = format_latex_document(blocks).encode()
    word_link = _render_link(word, name, "docx", WORD_MEDIA_TYPE, "Word")
    latex_link = _render_link(latex, name, "tex", "text/x-tex", "LaTeX")
    return HTML(f"{word_link} or {latex_link}")


def _render_link(content: bytes, name: str, suffix: str, media_type: str, text: str) -> str:
    address = f"data:{media_type};base64,{base64.b64encode(content).decode()}"
    attributes = f'download="{_format_file_stem(name)}.{suffix}" href="{address}"'
    return f'<a class="sg-download" {attributes}>{escape(text)}</a>'


def _format_file_stem(name: str) -> str:
    words = re.findall(r"\w+", name.lower().replace("'", "").replace("%", " pct"))
    return "_".join(words).encode()[:MAX_FILE_STEM_BYTES].decode(errors="ignore") or "table"


def wrap_table(body: str, title: str, note: str, data: pd.DataFrame, folded: bool) -> Table:
    """Put the HTML `body` in a collapsible section, with `note` and a link to `data` as CSV."""
    html = _render_section(body, title, note, download(data, title).data, folded)
    return Table(html, data, lambda: _format_frame(data, title, note, DEFAULT_DIGITS))


def show_text_table(text: TextTable, data: pd.DataFrame, folded: bool = False) -> Table:
    """Show a table that is already formatted, with the values in `data` as its download."""
    body = render_rows(text.header, text.body, text.is_numeric)
    html = _render_section(body, text.title, text.note, download(data, text.title).data, folded)
    return Table(html, data, lambda: text)


def _render_section(body: str, title: str, note: str, links: str, folded: bool) -> str:
    state = "" if folded else " open"
    return (
        f'<details class="sg-table"{state}><summary>{escape(title)}</summary>'
        f'<div class="sg-scroll" tabindex="0">{body}</div>'
        f"<p>{escape(note)} {links}</p></details>"
    )


def show(
    data: pd.DataFrame,
    title: str,
    *,
    note: str = "",
    digits: int = DEFAULT_DIGITS,
    folded: bool = False,
) -> Table:
    """Show any table. Its text is escaped, and an index of labels becomes its first columns."""
    data = _move_index_to_columns(data)
    body = render_rows(*_format_cells(data, digits))
    html = _render_section(body, title, note, download(data, title).data, folded)
    return Table(html, data, lambda: _format_frame(data, title, note, digits))


def _move_index_to_columns(data: pd.DataFrame) -> pd.DataFrame:
    """Keep an index that has a name or labels. Unnamed row numbers are not data."""
    if not any(data.index.names) and pd.api.types.is_integer_dtype(data.index):
        return data
    names = [name or "" for name in data.index.names]
    return data.reset_index(names=names, allow_duplicates=True)


def _format_frame(data: pd.DataFrame, title: str, note: str, digits: int) -> TextTable:
    if data.size > MAX_EXPORT_CELLS or data.columns.empty:
        raise InputError(
            f"The table has {data.size:,} cells in {len(data.columns)} columns. LaTeX and Word "
            f"take at least one column and at most {MAX_EXPORT_CELLS:,} cells; save it as CSV."
        )
    return TextTable(title, note, *_format_cells(data, digits))


def _format_cells(
    data: pd.DataFrame, digits: int
) -> tuple[list[list[str]], list[list[str]], list[bool]]:
    """Return the texts of the header's rows and of the body's, and which columns are numeric."""
    header = [
        [str(name) for name in data.columns.get_level_values(level)]
        for level in range(data.columns.nlevels)
    ]
    body = [[_format_value(value, digits) for value in row] for row in data.itertuples(index=False)]
    return header, body, [dtype.kind in "iuf" for dtype in data.infer_objects().dtypes]


def _format_value(value: Any, digits: int) -> str:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return ""
    if pd.api.types.is_float(value):
        return format_number(value, digits)
    return replace_minus(str(value)) if pd.api.types.is_integer(value) else str(value)


def table(
    results: Results,
    values: Measured,
    title: str,
    *,
    rows: Sequence[str] = (),
    columns: str | Sequence[str] = "method",
    band: Band | None = None,
    digits: int | None = None,
    folded: bool = True,
) -> Table:
    """Tabulate results with their Monte Carlo errors.

    Parameters
    ----------
    results : Results
    values : Measured
        Derived from ``results.measure``.
    title : str
    rows : sequence of str
        The factors that come first on the left; the others follow.
    columns : str or sequence of str
        The factors along the top.
    band : pair of float, optional
        Values outside it are marked.
    digits : int, optional
        The number of decimals. By default, as many as the Monte Carlo errors support.
    folded : bool
        Whether the table is collapsed at first.
    """
    data = values.table()
    if data.value.isna().all():
        message = f"{title}: this run has no values for it."
        return Table(f"<p><em>{escape(message)}</em></p>", data, lambda: _refuse_export(message))
    column_factors = [columns] if isinstance(columns, str) else list(columns)
    factors = data.columns.drop(["value", "mcse"])
    for argument, names in {"rows": rows, "columns": column_factors}.items():
        for name in names:
            check_choice(argument, name, factors)
    row_factors = [name for name in dict.fromkeys([*rows, *factors]) if name not in column_factors]
    if digits is None:
        digits = _choose_digits(data.mcse)

    labels = load_labels(results.name, results.rows.parameter.unique())
    grid = _arrange_grid(data, row_factors, column_factors, labels)
    note = f"{_describe_band(band)}Monte Carlo errors follow the ±."
    text_table = _format_grid(grid, band, digits, title, f"{note} {describe_counts(results)}.")
    latex = format_latex(text_table).encode()
    source = pd.DataFrame({"study": results.name, "table": title}, data.index)
    links = [
        download(pd.concat([data, source], axis=1), title).data,
        _render_link(latex, title, "tex", "text/x-tex", "LaTeX"),
    ]
    cells = grid.map(lambda pair: _render_cell(pair, band, digits), na_action="ignore")
    body = render_grid(cells.fillna(""))
    page_note = f"{note} {describe_replications(results)}"
    html = _render_section(body, title, page_note, " or ".join(links), folded)
    return Table(html, data, lambda: text_table)


def _refuse_export(message: str) -> TextTable:
    raise InputError(message)


def _choose_digits(errors: pd.Series) -> int:
    """Return the decimals that show the first digit of a typical Monte Carlo error."""
    typical_error = errors[errors > 0].median()
    return 1 if pd.isna(typical_error) else int(np.clip(-np.floor(np.log10(typical_error)), 1, 6))


def _arrange_grid(
    data: pd.DataFrame, row_factors: list[str], column_factors: list[str], labels: Labels
) -> pd.DataFrame:
    """Return a (value, mcse) pair in each cell that has one, indexed by the levels' labels."""
    factors = row_factors + column_factors
    index = pd.MultiIndex.from_arrays(
        [_label_levels(data[factor], labels) for factor in factors], names=factors
    )
    cells = pd.Series(list(zip(data.value, data.mcse, strict=True)), index)
    cells = cells.mask(data.value.isna().to_numpy())
    grid = cells.unstack(column_factors) if row_factors else cells.to_frame("").T
    grid = grid.sort_index().sort_index(axis=1)
    grid.index.names = [labels.format_heading(name) for name in row_factors] or [None]
    grid.columns.names = [None] * len(column_factors)
    return grid


def _format_grid(
    grid: pd.DataFrame, band: Band | None, digits: int, title: str, note: str
) -> TextTable:
    headings = [str(name) for name in grid.index.names if name]
    header = [
        [""] * len(headings) + grid.columns.get_level_values(level).tolist()
        for level in range(grid.columns.nlevels)
    ]
    header[-1][: len(headings)] = headings
    body = []
    bold_cells = set()
    for row_index, (levels, *pairs) in enumerate(grid.itertuples()):
        row = list(levels) if isinstance(levels, tuple) else [levels][: len(headings)]
        for pair in pairs:
            value, mcse = pair if isinstance(pair, tuple) else (np.nan, np.nan)
            if _is_outside(value, band):
                bold_cells.add((row_index, len(row)))
            error = f"\N{NO-BREAK SPACE}±\N{NO-BREAK SPACE}{mcse:.{digits}f}"
            row.append(_format_value(value, digits) + (error if pd.notna(mcse) else ""))
        body.append(row)
    is_numeric = [False] * len(headings) + [True] * len(grid.columns)
    return TextTable(title, note, header, body, is_numeric, frozenset(bold_cells))


def failures(results: Results) -> Table:
    """Count the replications that failed or gave an improper solution, by method."""
    rows = results.statistics.query("statistic == 'failed'")
    totals = rows.groupby("method", sort=False).agg(
        Replications=("replications", "sum"),
        Failed=("failed", "sum"),
        Improper=("improper", "sum"),
        max_failure_rate=("mean", "max"),
    )
    totals["Failed in the worst cell (%)"] = 100 * totals.pop("max_failure_rate")
    return show(
        totals.rename(index=load_labels(results.name).format_name).rename_axis("Method"),
        "Failed and improper fits",
        note="Failed replications are left out, and never redrawn. Improper ones stay in.",
        digits=1,
    )


def _describe_band(band: Band | None) -> str:
    if not band:
        return ""
    lower, upper = (replace_minus(f"{limit:g}") for limit in band)
    condition = f"are not {lower}" if lower == upper else f"lie outside {lower} to {upper}"
    return f"Marked values {condition}. "


def _label_levels(levels: pd.Series, labels: Labels) -> pd.Categorical:
    """Return the labels of a factor's column, which sort in order of appearance."""
    texts = {level: labels.format_name(level, str(levels.name)) for level in levels.unique()}
    return pd.Categorical(levels.map(texts), list(dict.fromkeys(texts.values())), ordered=True)


def _is_outside(value: float, band: Band | None) -> bool:
    return band is not None and (value < band[0] or value > band[1])


def _render_cell(pair: tuple[float, float], band: Band | None, digits: int) -> str:
    value, mcse = pair
    text = format_number(value, digits)
    if _is_outside(value, band):
        text = f"<mark>{text}</mark>"
    if pd.notna(mcse):
        text += f" <small>±{mcse:.{digits}f}</small>"
    return text
