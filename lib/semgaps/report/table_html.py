"""The HTML of tables. Each row has its labels in its first cell, which stays in view on a phone."""

import itertools
from collections.abc import Iterable, Sequence
from html import escape

import pandas as pd

MAX_ROW_LABEL_FACTORS = 2
MAX_UNWRAPPED_LENGTH = 22  # of a cell's text, in characters


def render_grid(cells: pd.DataFrame) -> str:
    """Render a table of results, whose width does not depend on the number of row factors.

    A factor with one level goes in the caption. Of the others, the last one or two label the rows,
    and those before them label groups of rows.

    Parameters
    ----------
    cells : pandas.DataFrame
        The HTML of each cell. The names and levels of its index and columns are plain text.
    """
    levels = pd.DataFrame(cells.index.tolist(), dtype=str)
    positions = range(levels.shape[1])
    varying = [index for index in positions if levels.iloc[:, index].nunique() > 1]
    varying = varying or [positions[-1]]
    constant = [index for index in positions if index not in varying]
    label_count = min(max(len(varying) - 1, 1), MAX_ROW_LABEL_FACTORS)
    group_factors, label_factors = varying[:-label_count], varying[-label_count:]
    headings = [str(name or "") for name in cells.index.names]

    def describe_levels(row: Sequence[str], factors: list[int]) -> str:
        texts = (f"{headings[index]}: {row[index]}" for index in factors)
        # A parameter's name needs no heading, and a phone has no room for one.
        return escape("; ".join(text.removeprefix("Parameter: ") for text in texts))

    rows = list(zip(levels.to_numpy().tolist(), cells.to_numpy().tolist(), strict=True))
    parts = [f"<caption>{describe_levels(rows[0][0], constant)}</caption>"] if constant else []
    parts.append(_render_header(cells.columns, ", ".join(headings[i] for i in label_factors)))
    groups = itertools.groupby(rows, lambda row: describe_levels(row[0], group_factors))
    for group_label, group_rows in groups:
        parts.append("<tbody>")
        if group_label:
            attributes = f'scope="rowgroup" colspan="{cells.shape[1] + 1}"'
            parts.append(f"<tr><th {attributes}><span>{group_label}</span></th></tr>")
        for row_levels, row_cells in group_rows:
            row_label = escape(", ".join(row_levels[index] for index in label_factors))
            values = "".join(f"<td>{cell}</td>" for cell in row_cells)
            parts.append(f'<tr><th scope="row">{row_label}</th>{values}</tr>')
        parts.append("</tbody>")
    return f'<table class="sg-grid">{"".join(parts)}</table>'


def _render_header(columns: pd.Index, corner: str) -> str:
    """Render a row for each column factor, in which a level spans all of its columns."""
    keys = pd.DataFrame(columns.tolist()).to_numpy().tolist()
    rows = []
    for depth in range(1, columns.nlevels + 1):
        is_last = depth == columns.nlevels
        cells = [f"<th>{escape(corner) if is_last else ''}</th>"]
        for key, group in itertools.groupby(key[:depth] for key in keys):
            span = "" if is_last else f' colspan="{len(list(group))}"'
            cells.append(f"<th{span}>{escape(str(key[-1]))}</th>")
        rows.append(f"<tr>{''.join(cells)}</tr>")
    return f"<thead>{''.join(rows)}</thead>"


def render_rows(header: list[list[str]], body: list[list[str]], is_numeric: list[bool]) -> str:
    """Render rows of plain text. Columns that are not numeric are aligned left, and can wrap."""
    head_rows = "".join(_render_row(row, is_numeric, "th") for row in header)
    body_rows = "".join(_render_row(row, is_numeric, "td") for row in body)
    return f"<table><thead>{head_rows}</thead><tbody>{body_rows}</tbody></table>"


def _render_row(texts: Iterable[str], is_numeric: list[bool], tag: str) -> str:
    cells = []
    for text, is_number in zip(texts, is_numeric, strict=True):
        classes = "sg-text sg-long" if len(text) > MAX_UNWRAPPED_LENGTH else "sg-text"
        attributes = "" if is_number else f' class="{classes}"'
        cells.append(f"<{tag}{attributes}>{escape(text)}</{tag}>")
    return f"<tr>{''.join(cells)}</tr>"
