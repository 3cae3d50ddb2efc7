"""Execute a page of the book with papermill."""

import logging
import re
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import papermill
from nbformat import NotebookNode

from semgaps.errors import InputError
from semgaps.notebooks.chapter import read_page
from semgaps.notebooks.kernel import PageKernel
from semgaps.notebooks.parameter_cell import replace_values

# These errors have a message that is meant for the reader, who needs no traceback.
_USER_ERROR_NAMES = ("InputError", "SampleError", "SingularError", "OSError", "PermissionError")
_ANSI_ESCAPE = re.compile(r"\x1b\[[\d;]*m")


def execute_notebook(
    source: Path,
    parameters: Mapping[str, Any],
    kernel: PageKernel,
    on_cell_executed: Callable[[NotebookNode], None],
) -> NotebookNode:
    """Run a py:percent file, and return the notebook with its outputs.

    Parameters
    ----------
    source : pathlib.Path
    parameters : mapping
        Values for the parameters cell.
    kernel : PageKernel
        From `start_kernel`.
    on_cell_executed : callable
        Receives the notebook that will be returned, after each code cell.
    """
    logging.getLogger("papermill").setLevel(logging.ERROR)
    notebook = read_page(source)
    for cell in notebook.cells:
        tags = cell.metadata.get("tags", [])
        if "parameters" in tags:
            cell.source = replace_values(cell.source, parameters)
            _fold_cell(cell, "Parameters")
        elif "study" in tags and "hide-input" in tags:
            _fold_cell(cell, "The study's definition")
    running: dict[str, NotebookNode] = {}  # receives papermill's copy, as "notebook"
    try:
        notebook = papermill.execute_notebook(
            notebook,
            None,
            progress_bar=False,
            km=kernel,
            on_notebook_start=running.update,
            on_cell_executed=lambda **_: on_cell_executed(running["notebook"]),
        )
    except papermill.PapermillExecutionError as error:
        raise InputError(_describe_error(error, source)) from None
    _remove_run_metadata(notebook)
    return notebook


def _describe_error(error: papermill.PapermillExecutionError, source: Path) -> str:
    if error.ename in _USER_ERROR_NAMES:
        return error.evalue
    if error.ename in ("ImportError", "ModuleNotFoundError") and "'semgaps" in error.evalue:
        return (
            f"{source.name} was written for another version of semgaps: {error.evalue}. Replace "
            "it with the one from a new `semgaps init`."
        )
    traceback = _ANSI_ESCAPE.sub("", "\n".join(error.traceback))
    return f"{source.name} stopped with an error.\n{traceback}"


def _remove_run_metadata(notebook: NotebookNode) -> None:
    """Drop the timings and paths, which would differ from build to build."""
    for part in (notebook, *notebook.cells):
        for key in ("papermill", "execution", "jupytext"):
            part.metadata.pop(key, None)


def _fold_cell(cell: NotebookNode, caption: str) -> None:
    """Collapse the cell on an HTML page. Jupyter ignores these keys, and shows it."""
    cell.metadata.tags = sorted({*cell.metadata.tags, "hide-input"})
    cell.metadata.mystnb = {"code_prompt_show": caption, "code_prompt_hide": caption}
