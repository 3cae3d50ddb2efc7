"""Options that several commands share."""

import click

profile = click.option(
    "--profile",
    default="full",
    show_default=True,
    help="A file in params/CHAPTER: smoke, reduced or full.",
)
jobs = click.option(
    "--jobs", type=click.IntRange(1), help="Processes to use.  [default: all cores]"
)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
fresh = click.option("--fresh", is_flag=True, help="Compute even what is published.")
