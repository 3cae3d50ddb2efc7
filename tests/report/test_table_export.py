"""Tables as LaTeX, Word and CSV files, checked by reading the files back."""

import shutil
import subprocess

import docx
import numpy as np
import pandas as pd
import pytest
from measurements import make_measured
from pylatexenc.latex2text import LatexNodes2Text

import semgaps as sg
from semgaps import report
from semgaps.report.table_export import format_latex_document

SPECIAL_TEXTS = [r"\input{x}", "50% & $5_a #1", "f1 =~ x^2", "[1] <b>", "*χ é", "a\n\nb\x00"]


def read_word_rows(path):
    (table,) = docx.Document(path).tables
    return [[cell.text.replace("\xa0", " ") for cell in row.cells] for row in table.rows]


def read_latex_rows(latex):
    lines = [line.removesuffix(r" \\") for line in latex.splitlines() if line.endswith(r" \\")]
    decode = LatexNodes2Text().latex_to_text
    return [[decode(cell).replace("\xa0", " ") for cell in line.split(" & ")] for line in lines]


@pytest.fixture
def bias_table(results):
    values = make_measured([1, -12, np.nan, 4], 0.5, n=[1000, 300], method=["rf", "cart"])
    return report.table(results, values, "Bias (%)", band=(-10, 10))


def test_word_table_has_the_displayed_cells_and_bold_marks(bias_table, tmp_path):
    bias_table.save(tmp_path / "bias.docx")
    assert read_word_rows(tmp_path / "bias.docx") == [
        ["N", "RF", "CART"],
        ["1000", "1.0 ± 0.5", "−12.0 ± 0.5"],
        ["300", "", "4.0 ± 0.5"],
    ]
    document = docx.Document(tmp_path / "bias.docx")
    runs = [cell.paragraphs[0].runs[0] for row in document.tables[0].rows for cell in row.cells]
    assert [run.text[:5] for run in runs if run.bold] == ["−12.0"]
    assert document.paragraphs[0].text == "Bias (%)"
    assert document.paragraphs[1].text.endswith("replications a cell.")


def test_latex_table_has_the_displayed_cells_and_bold_marks(bias_table):
    latex = bias_table.to_latex()
    assert read_latex_rows(latex) == [
        ["N", "RF", "CART"],
        ["1000", "1.0 ± 0.5", "-12.0 ± 0.5"],
        ["300", "", "4.0 ± 0.5"],
    ]
    assert latex.count(r"\textbf") == 1
    assert r"\caption{Bias (\%)}" in latex


def test_csv_has_the_unrounded_values(bias_table, tmp_path):
    report.save_table(bias_table, tmp_path / "bias.csv")
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "bias.csv"), bias_table.frame)


def test_two_column_factors_have_a_merged_header(results, tmp_path):
    values = make_measured([1, 2, 3, 4], n=[9], shape=["a", "b"], method=["rf", "cart"])
    table = report.table(results, values, "Bias", columns=["shape", "method"])
    assert r"\multicolumn{2}{c}{a} & \multicolumn{2}{c}{b}" in table.to_latex()
    table.save(tmp_path / "bias.docx")
    header = read_word_rows(tmp_path / "bias.docx")[:2]
    assert header == [["", "a", "a", "b", "b"], ["N", "RF", "CART", "RF", "CART"]]


def test_data_frame_keeps_its_labels_integers_and_missing_values(tmp_path):
    data = pd.DataFrame({"count": [-3, 4], "mean": [0.12345, np.nan]}, ["x1", "x2"])
    report.save_table(data, tmp_path / "data.docx")
    expected = [["", "count", "mean"], ["x1", "−3", "0.123"], ["x2", "4", ""]]
    assert read_word_rows(tmp_path / "data.docx") == expected


def test_special_characters_stay_text(tmp_path):
    table = report.show(pd.DataFrame({"a_b": SPECIAL_TEXTS}), "Title")
    expected = ["a_b", *SPECIAL_TEXTS[:-1], "a b "]
    table.save(tmp_path / "text.docx")
    assert [text for (text,) in read_word_rows(tmp_path / "text.docx")] == expected
    latex = table.to_latex()
    assert r"{\textbackslash}input\{x\}" in latex
    assert r"50\% \& \$5\_a \#1" in latex
    assert "\n{}[1]" in latex


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_short_and_long_tables_compile(bias_table, tmp_path):
    texts = pd.DataFrame({text: SPECIAL_TEXTS for text in SPECIAL_TEXTS})
    tables = [bias_table]
    for data in (texts, pd.concat([texts] * 10)):
        tables.append(report.show(data, " ".join(SPECIAL_TEXTS), note=" ".join(SPECIAL_TEXTS)))
    body = "".join(table.to_latex() for table in tables)
    preamble = (
        r"\documentclass{article}\usepackage{array,booktabs,graphicx,longtable}\begin{document}"
    )
    (tmp_path / "paper.tex").write_text(preamble + body + r"\end{document}", encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    process = subprocess.run(command, cwd=tmp_path, capture_output=True)
    assert process.returncode == 0, process.stdout.decode(errors="replace")


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("pdflatex"), reason="pdflatex is not installed")
def test_long_table_with_long_labels_fits_the_page(tmp_path):
    name = "Residual covariance of emotional exhaustion and turnover intention, group North"
    data = pd.DataFrame(-12.345, [name] * 40, list("abcdef"))
    document = format_latex_document([]).replace(
        r"\end{document}", report.show(data, "Estimates").to_latex() + r"\end{document}"
    )
    (tmp_path / "paper.tex").write_text(document, encoding="utf-8")
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", "paper.tex"]
    assert b"Overfull" not in subprocess.check_output(command, cwd=tmp_path)


@pytest.mark.parametrize(
    ("table", "name", "message"),
    [
        (pd.DataFrame({"x": [1]}), "table.doc", "'.doc' is not valid"),
        (pd.DataFrame({"x": range(50_001)}), "table.docx", "at most 50,000 cells"),
        ([1], "table.tex", "not list"),
    ],
)
def test_invalid_export_is_refused(tmp_path, table, name, message):
    with pytest.raises(sg.InputError, match=message):
        report.save_table(table, tmp_path / name)
    assert not list(tmp_path.iterdir())
