"""The sections on what was read, and on what is missing from it."""

from collections.abc import Iterator
from html import escape

import pandas as pd
from IPython.display import HTML, Markdown

from semgaps.analysis.dataset import Dataset
from semgaps.analysis.missingness import (
    check_pair_coverage,
    count_categories,
    count_patterns,
    summarize_variables,
)
from semgaps.analysis.sections.elements import (
    Output,
    format_count,
    format_names,
    render_text,
    render_top_rows,
)
from semgaps.errors import SampleError
from semgaps.report import format_number, show

MAX_CODE_COUNT = 12


def render_input(dataset: Dataset, model: str) -> Iterator[Output]:
    """Describe the file, with the notes from reading it, and show the model."""
    row_count = len(dataset.data) + dataset.unlabeled_count
    column_count = dataset.table.data.shape[1]
    sentences = [
        f"{dataset.file_name} has {format_count(row_count, 'row')} of data and",
        f"{format_count(column_count, 'column')}.",
        f"The model uses {len(dataset.variables)} of the columns.",
    ]
    if dataset.auxiliary:
        sentences.append(f"Auxiliary variables: {', '.join(dataset.auxiliary)}.")
    if dataset.group is not None:
        sizes = [f"{label} ({size:,})" for label, size in dataset.group_sizes.items()]
        sentences.append(f"The groups of {dataset.group}, with their rows: {format_names(sizes)}.")
    if dataset.unlabeled_count:
        sentences.append(f"Rows with no group, which are left out: {dataset.unlabeled_count:,}.")
    yield render_text(*sentences)
    for name, sources in dataset.redundant_auxiliaries.items():
        yield render_text(
            f"{name} is not used as an auxiliary variable, because it is a linear function of",
            f"{format_names(sources)}.",
        )
    yield from map(render_text, _describe_column_types(dataset))
    yield from map(render_text, dataset.table.notes)
    yield HTML(f"<pre>{escape(model.strip())}</pre>")


def _describe_column_types(dataset: Dataset) -> Iterator[str]:
    """Name each reference level, and each predictor whose scores could be codes."""
    for name, level in dataset.reference_levels.items():
        yield (
            f"{name} is categorical. Its reference level is {level}, and its dummy variables are "
            f"{format_names(dataset.dummy_names[name])}."
        )
    predictors = dataset.data[dataset.covariates + dataset.auxiliary]
    for name, column in predictors.select_dtypes(float).items():
        levels = column.dropna().unique()
        if 2 < len(levels) <= MAX_CODE_COUNT and (levels % 1 == 0).all():
            yield (
                f"{name} is treated as a score. If its {len(levels)} values are codes for "
                f"unordered categories, add --categorical {name}."
            )


def render_missing_values(dataset: Dataset) -> Iterator[Output]:
    """Count the missing values by variable and by pattern, and describe the observed values."""
    data = dataset.model_data
    yield Markdown(
        'Check the lowest and highest values first. A code such as 0 for "no answer" can pass for'
        " a score."
    )
    yield _describe_missing_counts(data)
    try:
        check_pair_coverage(dataset.data)
    except SampleError as error:
        yield render_text(str(error))
    yield _describe_shapes(data.select_dtypes(float))
    yield show(summarize_variables(dataset.data.select_dtypes(float)), "The variables", digits=2)
    if categories := dict(dataset.data.select_dtypes("category").items()):
        yield show(count_categories(categories), "The categories", digits=1)
    note = "The rows that lack each combination of the model's variables."
    yield render_top_rows(count_patterns(data), "The patterns", note)


def _describe_missing_counts(data: pd.DataFrame) -> Markdown:
    is_missing = data.isna()
    missing_count = int(is_missing.sum().sum())
    if missing_count == 0:
        return render_text("The model's variables have no missing values.")
    incomplete_row_count = int(is_missing.any(axis=1).sum())
    empty_row_count = int(is_missing.all(axis=1).sum())
    rates = is_missing.mean()
    sentences = [
        f"The model's variables lack {format_count(missing_count, 'value')} ({rates.mean():.1%}),",
        f"in {format_count(incomplete_row_count, 'row')} ({incomplete_row_count / len(data):.1%}).",
        f"The most incomplete is {rates.idxmax()} ({rates.max():.1%}).",
    ]
    if empty_row_count:
        sentences.append(f"Rows that lack them all: {empty_row_count:,}.")
    return render_text(*sentences)


def _describe_shapes(data: pd.DataFrame) -> Markdown:
    skewness = data.skew()
    kurtosis = data.kurt()
    return render_text(
        f"Skewness runs from {_format_range(skewness)}, and",
        f"excess kurtosis from {_format_range(kurtosis)}.",
        "Both are 0 for a normal variable.",
    )


def _format_range(values: pd.Series) -> str:
    return f"{format_number(values.min(), 1)} to {format_number(values.max(), 1)}"
