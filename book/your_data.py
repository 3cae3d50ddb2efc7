# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Your own data

# %% [markdown]
# The replications show how the methods do on other people's populations. This chapter puts them to
# work on one real file, which can be yours. Write your model in a text file, in lavaan's syntax,
# and run:
#
# ```
# semgaps analyze survey.sav --model model.txt --out report
# ```
#
# `report/report.html` then has this page's sections for your data. It opens with the results to
# report, and a methods paragraph; both download as Word or LaTeX. `report/estimates.csv` has
# every estimate. The data can be a CSV, Excel, SPSS, Stata or Parquet [file](../docs/data-files.md).
#
# Options declare missing-value codes, add auxiliary variables or groups, fit a PLS model, test the
# sensitivity to MNAR and export the imputations. [The command's page](../docs/analyze.md) lists them.
#
# Unless it is given a file, the page analyses `bfi`: 2,800 people's answers to 25 personality
# items, each rated from 1 to 6. The SAPA project collected them in 2010 (Revelle, Wilt and
# Rosenthal, 2010), with items from the International Personality Item Pool (Goldberg, 1999). They
# come from R's psych package, with their missing values.

# %% tags=["parameters", "hide-input"]
from typing import Annotated, Literal

from pydantic import Field

from semgaps.analysis import SEM_METHODS
from semgaps.imputers import MULTIPLE_METHOD_NAMES
from semgaps.simulation.parameters import Count, Levels, Whole

Method = Literal[*SEM_METHODS]
Imputer = Literal[*MULTIPLE_METHOD_NAMES]
AtLeastTwo = Annotated[Whole, Field(ge=2)]

# The file, and how to read it
data_file: str = ""  # empty for the book's example
missing: list[str | float] = []
scores: list[str | float] = []
categorical: list[str] = []
continuous: list[str] = []
reference: list[str] = []  # as in "region=North"
decimal: Literal[".", ","] | None = None
sheet: str | None = None
encoding: str | None = None

# The analysis
model: str = """
agreeable =~ A2 + A1 + A3 + A4 + A5
conscientious =~ C1 + C2 + C3 + C4 + C5
extravert =~ E3 + E1 + E2 + E4 + E5
neurotic =~ N1 + N2 + N3 + N4 + N5
open =~ O1 + O2 + O3 + O4 + O5
"""
auxiliary: list[str] = []
group: str | None = None  # the column that defines groups
group_equal: list[str] = []  # as in ["loadings", "intercepts"]
defaults: Literal["sem", "cfa", "growth", "lavaan"] | None = None
std_lv: bool = False
orthogonal: bool = False
methods: Levels[Method] = ["listwise", "rfiml", "norm", "mcmc", "pmm", "cart", "rf"]
imputations: AtLeastTwo = 20
pls: bool = False  # EM correlations then take the place of rfiml
bootstrap: AtLeastTwo = 200  # PLS
export: list[Imputer] = []
sensitivity: list[str] | str = []  # the variables whose imputations are shifted
seed: Whole = 1

# The simulation of these data
simulations: Whole = 0  # its replications; 0 leaves it out
simulated_methods: list[Method] = []  # empty for all of `methods`
simulated_imputations: AtLeastTwo = 5

# The deletions from complete data
replications: Count = 50
example_imputations: AtLeastTwo = 10

# %% tags=["remove-cell"]
import semgaps as sg

sg.check_parameters()

# %% tags=["study", "hide-input"]
from functools import partial

import numpy as np
import pandas as pd
from IPython.display import display

import semgaps as sg
from semgaps import analysis
from semgaps.project import find_book_directory
from semgaps.settings import read_settings

data_directory = find_book_directory() / "book" / "data"

# %% tags=["hide-input"]
dataset = analysis.read_dataset(
    data_file or data_directory / "bfi.csv",
    model,
    auxiliary,
    group=group,
    categorical=categorical,
    continuous=continuous,
    reference=reference,
    missing=missing,
    scores=scores,
    decimal=decimal,
    sheet=sheet,
    encoding=encoding,
)
fitter = analysis.create_fitter(
    model,
    dataset,
    pls=pls,
    resample_count=bootstrap,
    group_equal=group_equal,
    defaults=defaults,
    std_lv=std_lv,
    orthogonal=orthogonal,
)
shifted_variables = analysis.select_sensitivity_variables(dataset, sensitivity)

# %% [markdown]
# ## What to report

# %%
comparison = analysis.compare_methods(
    dataset,
    fitter,
    analysis.select_methods([*methods, *export], pls=pls),
    imputation_count=imputations,
    seed=seed,
)
display(*analysis.render_answer(comparison))

# %% [markdown]
# ## The data and the model

# %% tags=["hide-input"]
display(*analysis.render_input(dataset, model))

# %% [markdown]
# ## What is missing

# %% tags=["hide-input"]
display(*analysis.render_missing_values(dataset))

# %% [markdown]
# ## What predicts missingness

# %% tags=["hide-input"]
display(*analysis.render_mechanism(dataset))

# %% [markdown]
# ## The model under each method

# %% tags=["hide-input"]
display(*analysis.render_estimates(comparison))

# %% [markdown]
# ## How well the model fits

# %% tags=["hide-input"]
display(*analysis.render_model_fit(comparison))

# %% [markdown]
# ## Checks

# %% tags=["hide-input"]
display(*analysis.render_diagnostics(comparison))

# %% [markdown]
# ## Sensitivity to MNAR

# %%
sensitivity_results = analysis.run_sensitivity_analyses(comparison, shifted_variables)
display(*analysis.render_sensitivity(sensitivity_results))

# %% tags=["remove-cell"]
table_directory = read_settings().table_directory  # set by `semgaps run`
if table_directory:
    analysis.write_tables(comparison, export, table_directory, sensitivity_results)

# %% [markdown]
# ## A simulation of this study

# %%
simulation = analysis.simulate_methods(
    dataset,
    fitter,
    analysis.select_methods(simulated_methods or methods, pls=pls),
    replication_count=simulations,
    imputation_count=simulated_imputations,
    seed=seed,
)
display(*analysis.render_simulation(simulation))

# %% [markdown]
# ## Deleting from complete data
#
# A simulation's population is made up. A second check needs none: take complete real data, delete
# some values, and see which method comes back closest to the complete-data fit. Jia and Wu did this
# once each for a structural model and a MIMIC model, in which observed variables predict factors.
#
# We lack their two subsamples, so this is a stand-in and not a replication. It uses nine ability
# tests that Holzinger and Swineford (1939) gave to 301 pupils, from R's lavaan package. Each
# incomplete test loses 15% of its scores. In the structural model, one test of each factor loses
# them according to another test of that factor. In the MIMIC model, all three verbal tests lose
# them according to age. One deletion can be lucky, so we repeat it.

# %% tags=["study"]
pupils = pd.read_csv(data_directory / "holzinger.csv")
pupils["age"] = pupils.ageyr + pupils.agemo / 12
pupils["female"] = pupils.sex - 1
ability_tests = [f"x{number}" for number in range(1, 10)]
factors = "visual =~ x1 + x2 + x3; verbal =~ x4 + x5 + x6"

examples = {  # the model, its complete data, and the cause of each variable's missingness
    "Structural": (
        f"{factors}; speed =~ x7 + x8 + x9; verbal ~ visual; speed ~ visual + verbal",
        pupils[ability_tests].to_dict("list"),
        {"x1": "x3", "x4": "x6", "x7": "x9"},
    ),
    "MIMIC": (
        f"{factors}; visual + verbal ~ age + female",
        pupils[[*ability_tests[:6], "age", "female"]].to_dict("list"),
        {"x4": "age", "x5": "age", "x6": "age"},
    ),
}


def replicate(method, sample_rng, method_rng, example, mechanism):
    example_model, columns, causes = example
    complete = pd.DataFrame(columns)
    rates = dict.fromkeys(causes, 0.15)
    incomplete = analysis.delete_values(complete, mechanism, rates, causes, sample_rng)
    fit, _ = method(incomplete, method_rng, fitter=analysis.SemFitter(example_model))
    baseline = sg.fit_sem(example_model, complete, "MLR").parameters.query("op == '~'")
    true_values = dict(
        zip(baseline.lhs + " ~ " + baseline.rhs, baseline.est, strict=True)
    )
    if not fit.converged:
        return sg.record(fit, true_values)
    paths = fit.parameters.query("op == '~'").set_axis(baseline.index)
    return sg.record(
        fit,
        true_values,
        distance=np.mean(abs(paths.est - baseline.est) / baseline.se),
        widening=100 * np.mean(paths.se / baseline.se - 1),
    )


compared_methods = {
    name: partial(analysis.fit_by_method, name, imputation_count=example_imputations)
    for name in methods
}
design = {"example": examples, "mechanism": ["mcar", "mar_head", "mar_tail"]}
study = sg.Study("your_data", replicate, design, compared_methods, replications, seed)

# %% tags=["hide-input"]
results = study.run()
sg.report.chart(
    results,
    {
        "Distance, in standard errors": results.measure("distance"),
        "Growth of the errors (%)": results.measure("widening"),
    },
    x="mechanism",
    panels="example",
    description="How far each method's paths end up from those of the complete data, on average.",
)

# %% tags=["hide-input"]
quote = partial(sg.report.quoter("your_data"), "distance")
sg.report.commentary(
    results,
    f"""
    Listwise deletion ends up furthest from the complete data in all six conditions. Under MCAR the
    other methods are alike. Under MAR they all move further, and none is always the closest.

    Jia and Wu found that RF strayed most under MAR-Tail. Listwise deletion aside, that holds
    in our MIMIC model, where RF is
    {quote(example="MIMIC", mechanism="mar_tail", method="rf")} standard errors away and RFIML
    {quote(example="MIMIC", mechanism="mar_tail", method="rfiml")}. It does not hold in our
    structural model, where RF is {quote(example="Structural", mechanism="mar_tail", method="rf")}
    away and NORM {quote(example="Structural", mechanism="mar_tail", method="norm")}.

    Do not rank the methods by this. The MAR rules delete nearly the same pupils' scores each time,
    so the distances also reflect who those pupils happen to be.
    """,
)

# %% tags=["hide-input"]
paths = results.table.drop_duplicates(["example", "parameter"])
complete_paths = pd.DataFrame(
    {
        "Parameter": paths.parameter.map(sg.report.describe_parameter),
        "Example": paths.example,
        "Estimate": paths["true"],
    }
)
display(
    sg.report.show(complete_paths, "The paths in the complete data", folded=True),
    sg.report.table(
        results,
        results.measure("mean"),
        "The paths after deletion",
        rows=["parameter", "example"],
        digits=3,
    ),
    sg.report.failures(results),
)
