# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Filling gaps before PLS
#
# Users of partial least squares (PLS) path modelling mostly delete incomplete rows or fill in means.
# [Amusa and Hossana (2024)](#amusa-hossana-2024) asked whether two better-informed guesses, from regression and from the
# expectation-maximisation (EM) algorithm, would serve them better. This chapter reruns their study, which uses two standard
# models known as ECSI and UTAUT.
#
# Their figures and scripts were not available to us. **Both published populations are therefore
# reconstructions**, and the thing to compare is the order of the methods, not the size of the errors.

# %% tags=["remove-input"]
from IPython.display import display

from semgaps import report

# A run that differs from the published one opens here with its differences.
page = report.ChapterPage("pls_imputation")

# %% [markdown]
# ## What held and what failed

# %% tags=["remove-input"]
page.reserve_headlines()

# %% [markdown]
# ## Parameters
#
# The chapter is a notebook, and these are its parameters. [Rerunning](rerunning.ipynb) says how to change them.

# %% tags=["parameters", "hide-input"]
from semgaps.simulation.parameters import Count, Levels, Rate, Size, Whole

replications: Count = 500
seed: Whole = 1
methods: Levels[str] = ["complete", "listwise", "mean", "regression", "em"]

# The design
model: Levels[str] = ["ecsi", "utaut"]
n: Levels[Size] = [300, 1000]
missing_rate: Levels[Rate] = [0.2, 0.3, 0.4, 0.5]
mechanism: Levels[str] = ["mcar", "mar", "mnar"]

# The populations, in standardised values
ecsi_loadings: dict[str, list[float]] = {
    "Expectation": [0.7] * 3,
    "Quality": [0.7] * 7,
    "Value": [0.7] * 2,
    "Satisfaction": [0.7] * 3,
    "Complaints": [0.7],
    "Loyalty": [0.7] * 3,
}
ecsi_paths: dict[str, float] = {
    "Quality ~ Expectation": 0.545,
    "Value ~ Expectation": 0.066,
    "Value ~ Quality": 0.54,
    "Satisfaction ~ Expectation": 0.037,
    "Satisfaction ~ Quality": 0.544,
    "Satisfaction ~ Value": 0.2,
    "Complaints ~ Satisfaction": 0.54,
    "Loyalty ~ Satisfaction": 0.465,
    "Loyalty ~ Complaints": 0.05,
}
utaut_loadings: dict[str, list[float]] = {
    "PE": [0.79, 0.88, 0.89, 0.78],
    "EE": [0.84, 0.82, 0.83, 0.85],
    "SN": [0.94, 0.95, 0.92],
    "FC": [0.74, 0.72, 0.72],
    "BI": [0.73, 0.7, 0.72],
    "USE": [0.8, 0.77, 0.78, 0.71],
}
utaut_paths: dict[str, float] = {  # a correlation can be added as "PE ~~ EE"
    "BI ~ PE": 0.214,
    "BI ~ EE": 0.363,
    "BI ~ SN": 0.208,
    "USE ~ FC": 0.199,
    "USE ~ BI": 0.376,
}

# The methods' settings
sweeps: Count = 5  # regression imputation
resamples: Count = 200  # the study of standard errors

side_replications: Whole = 0  # 0 shows the side studies as published

# %% tags=["study"]
import re
from functools import partial

import numpy as np
import pandas as pd

import semgaps as sg

# %% tags=["remove-input"]
sg.check_parameters()
page.read_parameters(globals())

# %% [markdown]
# ## Aims
#
# Which way of handling gaps keeps PLS estimates closest to the truth, and does the choice affect
# the usual checks of measurement quality? The [primer](primer.ipynb) explains how PLS differs from
# covariance-based SEM.
#
# ## Data generation
#
# Two well-known models supply the paper's populations: the European Customer Satisfaction Index (ECSI) and
# the Unified Theory of Acceptance and Use of Technology (UTAUT). Each construct is a common factor,
# and the indicators are normal.


# %% tags=["study", "hide-input"]
def specify(loadings, paths):
    """Return a population, the syntax of its PLS model, and the true paths."""
    lines = [
        f"{construct} =~ {value}*{construct}{index}"
        for construct, values in loadings.items()
        for index, value in enumerate(values, start=1)
    ]
    lines += [re.sub("~+", rf"\g<0> {value}*", path) for path, value in paths.items()]
    syntax = "\n".join(
        re.sub(r"\S+\* *", "", line) for line in lines if "~~" not in line
    )
    population = sg.Population("\n".join(lines))
    return (
        population,
        syntax,
        {name: value for name, value in population.values.items() if " ~ " in name},
    )


models = {
    "ecsi": specify(ecsi_loadings, ecsi_paths),
    "utaut": specify(utaut_loadings, utaut_paths),
}

# %% tags=["hide-input"]
captions = {
    "ecsi": "The ECSI population (compare the paper's Figure 1).",
    "utaut": "The UTAUT population (compare the paper's Figure 2).",
}
if not page.has_changed("utaut_loadings", "utaut_paths"):
    captions["utaut"] += (
        " Performance expectancy, effort expectancy and subjective norm drive behavioural"
        " intention; that and facilitating conditions drive use."
    )
for model_name in model:
    caption = captions.get(model_name, f"The population {model_name}.")
    display(report.path_diagram(models[model_name][0].model, caption))

# %% [markdown]
# The missing rate counts **rows**, and an incomplete row loses just one value. So "50% missing" in
# a model with 19 indicators removes under 3% of the data. Under MCAR every row is equally at risk.
# Under MAR the risk rises with the row's other values, and under MNAR with the value that is lost.


# %% tags=["study"]
def delete_by_rows(kind, data, rate, rng):
    return sg.ampute(data, rate, kind, seed=rng)


deletions = {kind: partial(delete_by_rows, kind) for kind in ["mcar", "mar", "mnar"]}

# %% tags=["study"]
design = {
    "model": sg.choose("model", model, models),
    "n": n,
    "missing_rate": missing_rate,
    "mechanism": sg.choose("mechanism", mechanism, deletions),
}

# %% [markdown]
# ## Estimands
#
# The targets are the paths between the factors. PLS stands in for each factor with a weighted sum
# of its indicators. That sum carries measurement error, so PLS shrinks the paths even when nothing
# is missing. The method `complete` fits the data before deletion, to show how much of the error is PLS's own.
#
# ## Methods
#
# Each method turns an incomplete data set into one that PLS can use.


# %% tags=["study"]
def complete(data, rng):
    return data  # the baseline: replicate passes it the sample before deletion


def listwise(data, rng):
    return sg.listwise(data)


def mean(data, rng):
    return sg.impute(data, "mean")


def regression(data, rng):
    return sg.impute(data, "regression", seed=rng, sweeps=sweeps)


def em(data, rng):
    return sg.impute(data, "em")


# %% [markdown]
# ### One data set by hand
#
# Draw one ECSI sample, and delete a value from half of its rows.

# %%
show_example = page.has_published_parameters  # set to True to see it in a rerun too
if show_example:
    population, syntax, true_paths = models["ecsi"]
    complete_data = sg.generate(population, 1000, seed=seed)
    incomplete = sg.ampute(complete_data, 0.5, "mar", seed=seed)
    imputed = {
        name: sg.impute(incomplete, name, seed=seed)[0]
        for name in ["mean", "regression", "em"]
    }

# %% tags=["hide-input"]
if show_example:
    first_item, second_item = complete_data.columns[:2]
    display(
        report.filled_in(
            incomplete,
            {"The deleted values": complete_data} | imputed,
            second_item,
            first_item,
            f"What each method puts in the gaps of {first_item} (in colour), in the first 600 rows.",
        )
    )
else:
    page.omit_section()

# %% tags=["remove-input"]
page.explain_example(
    """
    The mean ignores everything else in the row, so it weakens correlations. Regression and EM use the
    row, but their guesses lack the scatter of real values, so they strengthen correlations. Now fit
    the model to each version.
    """
)

# %%
if show_example:
    data_by_method = {
        "complete": complete_data,
        "listwise": sg.listwise(incomplete),
    } | imputed
    fits = {name: sg.fit_pls(syntax, data) for name, data in data_by_method.items()}

# %% tags=["hide-input"]
if show_example:
    path_estimates = pd.DataFrame(
        {report.label(name): fit.estimates.est for name, fit in fits.items()},
        index=pd.Index(fits["complete"].estimates.names, name="Path"),
    )
    path_estimates.insert(0, "True", path_estimates.index.map(true_paths))
    path_estimates = path_estimates.rename(index=report.describe_parameter)
    display(report.show(path_estimates, "The paths in one sample"))

# %% [markdown]
# ### One replication
#
# One sample cannot separate a method's fault from luck. This function analyses one sample; the
# study calls it for every method, cell and replication, and gives all methods the same samples.


# %% tags=["study"]
def replicate(
    method,
    sample_rng,
    method_rng,
    model,
    n,
    missing_rate,
    mechanism,
    resamples=0,
    consistent=False,
):
    population, syntax, true_paths = model
    complete_data = sg.generate(population, n, seed=sample_rng)
    incomplete = mechanism(complete_data, missing_rate, sample_rng)
    treated = method(complete_data if method is complete else incomplete, method_rng)
    fit = sg.fit_pls(syntax, treated, consistent, bootstrap=resamples, seed=method_rng)
    if not fit.converged:
        return sg.record(fit)
    paths = fit.estimates
    complete_paths = sg.fit_pls(syntax, complete_data, consistent).estimates
    return sg.record(
        fit,
        true_paths,
        mae=np.abs(paths.est - [true_paths[name] for name in paths.names]).mean(),
        distance=np.abs(paths.est - complete_paths.est).mean(),
        **{f"AVE {name}": value for name, value in fit.ave.items()},
        **{f"CR {name}": value for name, value in fit.composite_reliability.items()},
    )


study = sg.Study("pls_imputation", replicate, design, methods, replications, seed)

# %% [markdown]
# The study of standard errors takes the first model and sample size, and bootstraps every fit.

# %% tags=["study"]
precision_levels = {
    "model": sg.choose("model", model[:1], models),
    "n": n[:1],
    "resamples": [resamples],
}
precision_study = sg.Study(
    "pls_precision", replicate, design | precision_levels, methods, replications, seed
)

# %% [markdown]
# ### What the paper leaves open
#
# | Left open | Our choice for the published run | Why |
# |---|---|---|
# | ECSI's constructs and paths | Six constructs without Image; paths re-estimated from the data of [Tenenhaus et al. (2005)](#tenenhaus-2005) | The text lists these six and names that source |
# | UTAUT's values | Re-estimated from a public file that appears to be the survey of [Al-Gahtani et al. (2007)](#al-gahtani-2007) | Its size, items and range of loadings match the text |
# | Correlations among UTAUT's causes | Zero | The default of the paper's generator |
# | Whether the rate counts rows or values | Rows, each losing one value | By values, listwise deletion would have no rows left |
# | How MAR and MNAR delete | The logistic defaults of mice's `ampute` | No rule is given |
# | Noise in regression and EM imputation | None | The text describes fitted values |
# | Plain or consistent PLS | Plain, mode A | The reported AVE is too high for consistent PLS |
# | Imputing within the bootstrap | Impute once, then resample | The simplest reading |

# %% tags=["remove-input"]
page.note_changes("ecsi_loadings", "ecsi_paths", "utaut_loadings", "utaut_paths")

# %% [markdown]
# ## Performance
#
# The paper's measure is the mean absolute error (MAE) of the paths. We add the distance from the
# complete-data estimates, which isolates what the gaps did. Measurement quality is judged by the
# average variance extracted (AVE, good above 0.5) and composite reliability (good above 0.7).
#
# ## Results

# %%
results = study.run()
precision_results = precision_study.run()

# %% tags=["remove-input"]
page.show_opening(study, results, ["mae", "distance"], panels="mechanism")
quote = page.make_quoter("pls_imputation")
display(report.provenance(results))

# %% [markdown]
# ### Error in the paths

# %% tags=["hide-input"]
report.chart(
    results,
    ["mae", "distance"],
    x="missing_rate",
    panels="mechanism",
    lines=True,
    description="Error in the paths as more rows lose a value (compare the paper's Figures 4 and 7).",
)

# %% tags=["remove-input"]
page.comment(
    results,
    f"""
    Listwise deletion is the only method that does real harm, above all under MAR, where it throws
    away the highest scorers. The imputations differ by thousandths, beside the
    {quote("mae", method="complete", model="ecsi")} by which PLS misses the ECSI paths, over both
    sample sizes, with nothing missing. Because the methods share their samples, the next chart can resolve such small differences.
    """,
)

# %% tags=["hide-input"]
mae = results.measure("mae")
baseline_method = min(
    methods, key=lambda name: (name != "complete", name == "listwise")
)
imputer_names = [name for name in methods if name not in (baseline_method, "listwise")]
excess_title = f"MAE minus that of {report.label(baseline_method).lower()}"
if imputer_names:
    display(
        report.chart(
            results,
            {
                excess_title: mae.at(method=imputer_names)
                - mae.at(method=baseline_method)
            },
            x="missing_rate",
            panels="mechanism",
            bands={excess_title: (0, 0)},
            start={"n": 1000},
            description="Paired differences in error, without listwise deletion. A point below the line beats the baseline.",
        )
    )

# %% tags=["remove-input"]
page.comment(
    results,
    f"""
    Regression and EM imputation come out *better than having lost nothing*: regression's MAE less
    that of the complete data is {quote("mae", {"method": "complete"}, method="regression")}. No
    method can add information, so one error must be cancelling another; we return to this
    [below](#does-regression-imputation-win-by-cancelling-another-error).
    """,
)

# %% tags=["hide-input"]
display(
    report.table(results, mae, "Mean absolute error of the paths", digits=4),
    report.failures(results),
    report.download(
        results.table, "pls_imputation", "Download every path's results as CSV"
    ),
)

# %% [markdown]
# ### Measurement quality


# %% tags=["hide-input"]
def stack_constructs(prefix):
    names = [name for name in results.measures if name.startswith(prefix)]
    return sg.Measured.stack(
        {name.removeprefix(prefix): results.measure(name) for name in names},
        "construct",
    )


report.chart(
    results,
    {"AVE": stack_constructs("AVE "), "Composite reliability": stack_constructs("CR ")},
    x="construct",
    bands={"AVE": (0.5, 0.5), "Composite reliability": (0.7, 0.7)},
    description="AVE and reliability against their usual thresholds (compare the paper's Figures 3, 5 and "
    "6). A construct with one item scores 1 by definition.",
)

# %% tags=["remove-input"]
page.comment(
    results,
    f"""
    Every construct clears both thresholds under every method, so these measures are no guide to the
    choice. Their small movements are not merits either. Regression imputation lifts the AVE of
    Quality by {quote("AVE Quality", {"method": "complete"}, method="regression", model="ecsi")} above
    that of the complete data, because a predicted value has no error of its own.
    """,
)

# %% [markdown]
# ### Standard errors

# %% tags=["hide-input"]
report.chart(
    precision_results,
    {
        name: precision_results.measure(name).mean("parameter")
        for name in ["mean_se", "se_bias_pct"]
    },
    x="missing_rate",
    panels="mechanism",
    lines=True,
    description="Bootstrap standard errors, averaged over the paths (compare the paper's Figure 8). The "
    "menu compares them with the real spread of the estimates.",
)

# %% tags=["remove-input"]
page.compare(precision_study, precision_results, ["mean_se"], panels="mechanism")
quote_precision = page.make_quoter("pls_precision")
page.comment(
    precision_results,
    f"""
    Listwise deletion pays for its lost rows: its standard errors average
    {quote_precision("mean_se", method="listwise")}, against {quote_precision("mean_se", method="complete")} with nothing
    missing. The imputations seem to lose no precision, but the bootstrap takes their guesses for data.
    After regression imputation the standard errors differ from the real spread by
    {quote_precision("se_bias_pct", method="regression")}%, and with complete data by
    {quote_precision("se_bias_pct", method="complete")}%.
    """,
)

# %% [markdown]
# ### The scorecard

# %% tags=["remove-input"]
page.show_verdicts(results, precision_results)

# %% tags=["remove-input"]
quote_consistent = page.make_quoter("pls_consistent")
page.explain_claims(
    results,
    f"""
    **Where we differ from the paper.** Our PLS agrees with seminr and our EM with lavaan (see
    [the comparison](agreement.html)), so we looked for the causes in the design.

    - *EM ties with regression* (A8, A9, A10, A11, A16), where the paper puts it second. With one gap in a
      row, both predict it from the same columns by nearly the same equation: their MAE differs by
      {quote("mae", {"method": "regression"}, method="em")}. The paper's order returns if its EM
      added random noise. That variant trails regression by
      {quote_consistent("mae", {"method": "regression"}, method="em_draw", consistent=False)}.
    - *Regression's error falls as more goes missing* (A5), and does not rise. In ECSI it changes by
      {quote("mae", {"missing_rate": 0.2}, method="regression", model="ecsi", missing_rate=0.5)}
      from 20 to 50%. It does rise when a high share of all values is deleted (see below), but so
      does mean imputation's, which the paper says moves the other way.
    - *Listwise deletion never wins under MCAR* (A6, A8, A12). It is the complete-data analysis of a
      smaller sample, so it cannot be expected to. Deleting by values only makes it worse. The
      authors themselves suspect sampling noise.
    """,
)

# %% [markdown]
# ## Beyond the paper
#
# These studies are ours, not the authors'. The book shows them as published; to run them
# yourself, set `side_replications`. Two of them delete a share of all the *values*, which is a much
# harder test.

# %% tags=["remove-input"]
if not page.shows_side_studies:
    page.omit_section()

# %% [markdown]
# ### Does multiple imputation give honest intervals?
#
# The paper found no software for multiple imputation in PLS. An R package now exists:
# [plssemIMP](#venturini-2025), first named plssemMI, imputes with mice or Amelia and fits with cSEM. We
# have not run it. Our `sg.fit_pls` also takes imputed data sets, gives their constructs the same signs,
# and pools bootstrap variances by Rubin's rules. We count how often its intervals cover the paths that
# PLS would find in an endless complete sample.


# %% tags=["study", "hide-input"]
def by_cells(kind, data, rate, rng):
    """Delete the share `rate` of all values.

    Under MAR, the first item of each construct stays complete and predicts deletion.
    """
    if kind == "mcar":
        return sg.mcar(data, data.columns, rate, seed=rng)
    causes = {item: item for item in data}
    if kind == "mar":
        causes = {item: item[:-1] + "1" for item in data if not item.endswith("1")}
    rate *= data.shape[1] / len(causes)
    return sg.mar_ranked(data, causes, rate, end="tail", order="random", seed=rng)


def replace_true_paths(population, syntax, true_paths):
    """Replace the true paths by those that PLS finds in the population itself."""
    cholesky_factor = np.linalg.cholesky(population.covariance).T
    exact_sample = pd.DataFrame(
        np.vstack([cholesky_factor, -cholesky_factor]),
        columns=population.covariance.columns,
    )
    limiting_paths = sg.fit_pls(syntax, exact_sample).estimates
    return (
        population,
        syntax,
        dict(
            zip(limiting_paths.names, limiting_paths.est.round(5).tolist(), strict=True)
        ),
    )


def norm(data, rng):
    return sg.impute(data, "norm", 10, rng)


def define_side_study(name, side_methods, **levels):
    """Define a study of ECSI, N = 300 and deletion by cells, except for `levels`."""
    cell = {
        "model": {"ecsi": models["ecsi"]},
        "n": [300],
        "missing_rate": [0.05, 0.1, 0.2, 0.3],
        "mechanism": {
            kind: partial(by_cells, kind) for kind in ["mcar", "mar", "mnar"]
        },
    }
    return sg.Study(
        name, replicate, cell | levels, side_methods, side_replications, seed
    )


multiple_study = define_side_study(
    "pls_multiple",
    ["complete", "mean", "regression", "em", "norm"],
    model={"ecsi": replace_true_paths(*models["ecsi"])},
    missing_rate=[0.1, 0.2, 0.3],
    mechanism={"mar": partial(by_cells, "mar")},
    resamples=[100],
)

# %% tags=["hide-input"]
multiple_results = page.run_side_study(multiple_study)
if multiple_results:
    display(
        report.chart(
            multiple_results,
            {
                name: multiple_results.measure(name).mean("parameter")
                for name in ["coverage", "se_bias_pct"]
            },
            x="missing_rate",
            lines=True,
            description="Coverage of the large-sample PLS paths, averaged over the paths. NORM is ten "
            "normal-model imputations; the others are single.",
        )
    )
else:
    page.omit_section()

# %% tags=["remove-input"]
quote_multiple = page.make_quoter("pls_multiple")
page.comment(
    multiple_results,
    f"""
    **Yes, at every rate.** With 30% of all values missing, multiple imputation covers
    {quote_multiple("coverage", method="norm", missing_rate=0.3)}% of the time, regression imputation
    {quote_multiple("coverage", method="regression", missing_rate=0.3)}% and EM
    {quote_multiple("coverage", method="em", missing_rate=0.3)}%. A bootstrap of one data set that they
    filled in takes the guesses for data, so its standard errors are too small.

    Mean imputation covers better than those two at every rate, because its standard errors are about
    right. It covers {quote_multiple("coverage", method="mean", missing_rate=0.1)}% of the time with 10% missing. But it
    shrinks the large paths, and with 30% missing covers {quote_multiple("coverage", method="mean", missing_rate=0.3)}%.
    """,
)

# %% [markdown]
# ### Does regression imputation win by cancelling another error?
#
# Consistent PLS (PLSc) corrects the shrinkage. If regression imputation wins only by offsetting
# that shrinkage, its lead should vanish under PLSc.


# %% tags=["study", "hide-input"]
def em_draw(data, rng):
    return sg.impute(data, "em", seed=rng, noise=True)


consistent_study = define_side_study(
    "pls_consistent",
    ["complete", "listwise", "mean", "regression", "em", "em_draw"],
    model=models,
    n=[1000],
    missing_rate=[0.5],
    mechanism=sg.choose("mechanism", ["mcar", "mar"], deletions),
    consistent=[False, True],
)

# %% tags=["hide-input"]
consistent_results = page.run_side_study(consistent_study)
if consistent_results:
    consistent_mae = consistent_results.measure("mae")
    single_imputers = ["mean", "regression", "em", "em_draw"]
    cost_title = "MAE minus that of the complete data"
    display(
        report.chart(
            consistent_results,
            {
                cost_title: consistent_mae.at(method=single_imputers)
                - consistent_mae.at(method="complete"),
                "distance": consistent_results.measure("distance").at(
                    method=single_imputers
                ),
            },
            x="consistent",
            panels="model",
            bands={cost_title: (0, 0)},
            description="The cost of imputing under plain and consistent PLS, with half the rows incomplete.",
        )
    )
else:
    page.omit_section()

# %% tags=["remove-input"]
page.comment(
    consistent_results,
    f"""
    **In large part.** Under plain PLS, regression's MAE less that of the complete data is
    {quote_consistent("mae", {"method": "complete"}, method="regression", consistent=False)}. Under PLSc it is
    {quote_consistent("mae", {"method": "complete"}, method="regression", consistent=True)}, so the free gain
    is gone. A smaller lead over the mean is real: regression stays
    {quote_consistent("distance", {"method": "regression"}, method="mean", consistent=True)} nearer to the
    complete-data estimates.
    """,
)

# %% [markdown]
# ### Does the ranking hold when more values go missing?

# %% tags=["study", "hide-input"]
cell_study = define_side_study(
    "pls_cells", ["complete", "listwise", "mean", "regression", "em"]
)

# %% tags=["hide-input"]
cell_results = page.run_side_study(cell_study)
charted_methods = ["complete", "mean", "regression", "em"]
if cell_results:
    display(
        report.chart(
            cell_results,
            {
                name: cell_results.measure(name).at(method=charted_methods)
                for name in ["mae", "distance"]
            },
            x="missing_rate",
            panels="mechanism",
            lines=True,
            description="Error in the paths as a share of all values is deleted. Listwise deletion is left "
            "out, to keep the scale; it is in the table.",
        )
    )
else:
    page.omit_section()

# %% tags=["hide-input"]
if cell_results:
    display(
        report.table(
            cell_results,
            cell_results.measure("mae"),
            "Mean absolute error when a share of all values is deleted",
            digits=3,
        ),
        report.table(
            cell_results,
            cell_results.measure("failed") * 100,
            "Replications with no solution (%)",
        ),
    )

# %% tags=["remove-input"]
quote_cells = page.make_quoter("pls_cells")
page.comment(
    cell_results,
    f"""
    **Mostly, but EM takes the lead.** At 30% the MAE is {quote_cells("mae", method="em", missing_rate=0.3)}
    for EM, {quote_cells("mae", method="regression", missing_rate=0.3)} for regression and
    {quote_cells("mae", method="mean", missing_rate=0.3)} for the mean. Listwise deletion is already worst
    at 5%, and at 30% has too few rows to fit in {quote_cells("failed", method="listwise", missing_rate=0.3, times=100)}%
    of the samples.
    """,
)

# %% [markdown]
# ## Advice

# %% tags=["remove-input"]
if not page.is_published_run:
    page.omit_section()
page.comment(
    results,
    """
    - Do not delete incomplete rows. It costs precision under MCAR and adds bias otherwise.
    - With only a few percent of all values missing, any of the three imputations will do. Regression
      or EM gives slightly better estimates than the mean.
    - With a tenth of all values missing or more, use multiple imputation if you report intervals or tests.
    - Good AVE and reliability are no sign that the gaps were handled well. Every method passed.
    - If you believe in common factors, PLS's own shrinkage dwarfs all of this. Use PLSc or
      covariance-based SEM.
    """,
)
