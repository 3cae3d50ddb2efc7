"""Export a table to LaTeX and to Word, with all its text escaped."""

import copy
import io
import itertools
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

lazy import docx
lazy from docx.enum.section import WD_ORIENT
lazy from docx.enum.text import WD_ALIGN_PARAGRAPH
lazy from docx.oxml import OxmlElement
lazy from docx.oxml.ns import qn
lazy from docx.shared import Inches, Pt, RGBColor
lazy from pylatexenc.latexencode import unicode_to_latex

MAX_FLOAT_ROWS = 35  # A LaTeX float cannot break across pages, so a longer table is a longtable.
MAX_PORTRAIT_COLUMNS = 7
MAX_UNWRAPPED_LENGTH = 25  # of a longtable's text, in characters

_LATEX_PREAMBLE = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage{array,booktabs,graphicx,longtable}
\begin{document}
"""

# Neither XML nor TeX accepts control characters, and a blank line would end a TeX paragraph.
_UNPRINTABLE = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]+")


@dataclass(frozen=True)
class TextTable:
    """A table whose cells are formatted as plain text.

    Attributes
    ----------
    title, note : str
    header : list of list of str
        One row for each level of the columns. Above the last row, equal neighbors are merged.
    body : list of list of str
    is_numeric : list of bool
        For each column, whether it is aligned on the right.
    bold_cells : frozenset of (int, int)
        The row and column indices in `body` of the marked values.
    """

    title: str
    note: str
    header: list[list[str]]
    body: list[list[str]]
    is_numeric: list[bool]
    bold_cells: frozenset[tuple[int, int]] = frozenset()

    def list_header_spans(self, level: int) -> list[tuple[str, range]]:
        """Return the text and the column indices of each merged cell in a row of the header."""
        columns = enumerate(zip(*self.header[: level + 1], strict=True))
        spans = []
        for texts, group in itertools.groupby(columns, key=lambda column: column[1]):
            indices = [index for index, _ in group]
            spans.append((texts[-1], range(indices[0], indices[-1] + 1)))
        return spans


def format_latex(table: TextTable) -> str:
    """Return a booktabs table. Its first line is a comment that names the required packages."""
    caption = [rf"\caption{{{escape_latex(table.title)}}}"] if table.title else []
    header = [r"\toprule", *_format_latex_header(table), r"\midrule"]
    body = [_format_latex_row(table, index) for index in range(len(table.body))]
    note = [rf"\par\smallskip{{\footnotesize {escape_latex(table.note)}\par}}"]
    if len(body) > MAX_FLOAT_ROWS:
        lines = [
            r"% Requires \usepackage{array,booktabs,longtable}",
            r"\begingroup\scriptsize\setlength{\tabcolsep}{3pt}",
            rf"\begin{{longtable}}{{{_format_wrapping_columns(table)}}}",
            *(line + r" \\" for line in caption),
            *header,
            r"\endfirsthead",
            *header,
            r"\endhead",
            *body,
            r"\bottomrule",
            r"\end{longtable}",
            *(note if table.note else []),
            r"\endgroup",
        ]
    else:
        alignment = "".join("r" if is_numeric else "l" for is_numeric in table.is_numeric)
        lines = [
            r"% Requires \usepackage{booktabs,graphicx}",
            r"\begin{table}",
            r"\centering",
            *caption,
            r"\smallskip",
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{alignment}}}",
            *header,
            *body,
            r"\bottomrule",
            r"\end{tabular}}",
            *(note if table.note else []),
            r"\end{table}",
        ]
    return "\n".join(lines) + "\n"


def _format_wrapping_columns(table: TextTable) -> str:
    """Specify a longtable's columns. It cannot be scaled to the page, so long text wraps."""
    columns = []
    for is_numeric, texts in zip(table.is_numeric, zip(*table.body, strict=True), strict=True):
        if is_numeric:
            columns.append("r")
        elif max(map(len, texts)) > MAX_UNWRAPPED_LENGTH:
            columns.append(r">{\raggedright\arraybackslash}p{0.3\linewidth}")
        else:
            columns.append("l")
    return "".join(columns)


def _format_latex_header(table: TextTable) -> list[str]:
    lines = []
    for level in range(len(table.header) - 1):
        spans = table.list_header_spans(level)
        cells = [
            rf"\multicolumn{{{len(columns)}}}{{c}}{{{escape_latex(text)}}}"
            for text, columns in spans
        ]
        rules = [
            rf"\cmidrule(lr){{{columns.start + 1}-{columns.stop}}}"
            for text, columns in spans
            if text
        ]
        lines += [_join_latex_cells(cells), " ".join(rules)]
    return [*lines, _join_latex_cells([escape_latex(text) for text in table.header[-1]])]


def _format_latex_row(table: TextTable, row_index: int) -> str:
    cells = []
    for column_index, text in enumerate(table.body[row_index]):
        cell = escape_latex(text)
        is_bold = (row_index, column_index) in table.bold_cells
        cells.append(rf"\textbf{{{cell}}}" if is_bold else cell)
    return _join_latex_cells(cells)


def _join_latex_cells(cells: list[str]) -> str:
    row = " & ".join(cells) + r" \\"
    # The command that ends the previous row would read these characters as its argument.
    return "{}" + row if row.lstrip().startswith(("[", "*", "(")) else row


def escape_latex(text: str) -> str:
    """Convert plain text to LaTeX that prints it."""
    escaped = unicode_to_latex(_UNPRINTABLE.sub(" ", text), unknown_char_warning=False)
    # The default font encoding prints ~ as an accent and | as a dash, and joins two hyphens.
    escaped = escaped.replace(r"{\textasciitilde}", r"\ensuremath{\sim}")
    return re.sub("-(?=-)", "-{}", escaped.replace("|", r"\textbar{}"))


def format_word(table: TextTable) -> bytes:
    """Return a Word document with the table, its title above and its note below."""
    return format_word_document([table])


def format_latex_document(blocks: Sequence[str | TextTable]) -> str:
    """Return a complete LaTeX document of paragraphs, given as plain text, and tables."""
    body = [
        escape_latex(block) + "\n" if isinstance(block, str) else format_latex(block)
        for block in blocks
    ]
    return "\n".join([_LATEX_PREAMBLE, *body, r"\end{document}", ""])


def format_word_document(blocks: Sequence[str | TextTable]) -> bytes:
    """Return a Word document of paragraphs, given as plain text, and tables."""
    document = docx.Document()
    document.core_properties.author = document.core_properties.comments = ""
    section = document.sections[0]
    section.left_margin = section.right_margin = Inches(1)
    tables = [block for block in blocks if isinstance(block, TextTable)]
    if any(len(table.is_numeric) > MAX_PORTRAIT_COLUMNS for table in tables):
        section.orientation = WD_ORIENT.LANDSCAPE
        section.page_width, section.page_height = section.page_height, section.page_width
    for index, block in enumerate(blocks):
        if index > 0:
            document.add_paragraph()
        if isinstance(block, str):
            document.add_paragraph(_UNPRINTABLE.sub(" ", block))
        else:
            _add_word_table(document, block)
    stream = io.BytesIO()
    document.save(stream)
    return stream.getvalue()


def _add_word_table(document: Any, table: TextTable) -> None:
    if table.title:
        title = document.add_paragraph(style="Caption")
        title.paragraph_format.keep_with_next = True
        _write_word_text(title, table.title).font.color.rgb = RGBColor(0, 0, 0)

    word_table = document.add_table(0, len(table.is_numeric))
    _add_word_header(word_table, table)
    _add_word_body(word_table, table)
    _add_word_rule(word_table.rows[0], "top")
    for index in {len(table.header) - 1, len(word_table.rows) - 1}:
        _add_word_rule(word_table.rows[index], "bottom")

    if table.note:
        _write_word_text(document.add_paragraph(), table.note)


def _add_word_header(word_table: Any, table: TextTable) -> None:
    for level in range(len(table.header) - 1):
        cells = word_table.add_row().cells
        for text, columns in table.list_header_spans(level):
            paragraph = cells[columns[0]].merge(cells[columns[-1]]).paragraphs[0]
            paragraph.alignment = WD_ALIGN_PARAGRAPH.CENTER
            _write_word_text(paragraph, text)
    _add_word_row(word_table, table.header[-1], table.is_numeric)
    for row in word_table.rows:  # Repeat the header on every page.
        row._tr.get_or_add_trPr().append(OxmlElement("w:tblHeader"))


def _add_word_body(word_table: Any, table: TextTable) -> None:
    """Fill copies of one formatted row, which is several times faster than formatting each."""
    _add_word_row(word_table, [""] * len(table.is_numeric), table.is_numeric)
    template = word_table.rows[-1]._tr
    for row_index, texts in enumerate(table.body):
        row = copy.deepcopy(template)
        for column_index, (run, text) in enumerate(zip(row.iter(qn("w:r")), texts, strict=True)):
            run.add_t(_UNPRINTABLE.sub(" ", text))
            if (row_index, column_index) in table.bold_cells:
                run.rPr.get_or_add_b()
        template.addprevious(row)
    word_table._tbl.remove(template)


def _add_word_row(word_table: Any, texts: list[str], is_numeric: list[bool]) -> None:
    cells = word_table.add_row().cells
    for cell, text, is_right_aligned in zip(cells, texts, is_numeric, strict=True):
        paragraph = cell.paragraphs[0]
        if is_right_aligned:
            paragraph.alignment = WD_ALIGN_PARAGRAPH.RIGHT
        _write_word_text(paragraph, text)


def _write_word_text(paragraph: Any, text: str) -> Any:
    paragraph.paragraph_format.space_after = Pt(2)
    run = paragraph.add_run(_UNPRINTABLE.sub(" ", text))
    run.font.size = Pt(9)
    return run


def _add_word_rule(row: Any, side: str) -> None:
    """Draw a horizontal rule, for which python-docx has no interface."""
    for cell in row._tr.tc_lst:
        properties = cell.get_or_add_tcPr()
        if properties.find(qn("w:tcBorders")) is None:
            properties.append(OxmlElement("w:tcBorders"))
        border = OxmlElement(f"w:{side}", {qn("w:val"): "single", qn("w:sz"): "6"})
        properties.find(qn("w:tcBorders")).append(border)
