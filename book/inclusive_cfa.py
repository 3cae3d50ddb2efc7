# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Auxiliary variables
#
# A survey usually holds more variables than its model needs. Should the spare ones go into the
# imputation? [Yoo, French and Maller (2007)](#yoo-2007) compared an *inclusive* strategy, which uses such
# auxiliary variables, with a *restrictive* one, which does not, for confirmatory factor analysis
# with gaps in every variable. This chapter reruns their study.
#
# Values go missing completely at random (MCAR), because of an auxiliary (MAR) or because of their own
# size (MNAR), and from one end of the scale (*linear*) or from both (*convex*).

# %% tags=["remove-input"]
from IPython.display import display

from semgaps import report

# A run that differs from the published one opens here with its differences.
page = report.ChapterPage("inclusive_cfa")

# %% [markdown]
# ## What held and what failed

# %% tags=["remove-input"]
page.reserve_headlines()

# %% [markdown]
# ## Parameters
#
# The chapter is a notebook, and these are its parameters. [Rerunning](rerunning.ipynb) says how to change them.

# %% tags=["parameters", "hide-input"]
from typing import Literal

from semgaps.simulation.parameters import Count, Levels, Rate, Size, Whole

replications: Count = 1000
seed: Whole = 1
methods: Levels[str] = ["complete", "restrictive", "inclusive"]

# The design
n: Levels[Size] = [200, 500]
missing_rate: Levels[Rate] = [0.1, 0.2]
mechanisms: Levels[str] = [
    "mcar-mcar",
    "mcar-mar",
    "mar-mar",
    "mcar-mnar",
    "mar-mnar",
    "mnar-mnar",
]
shape: Levels[Literal["linear", "convex"]] = ["linear", "convex"]
auxiliary_missing_rate: Rate = 0.1

# The population, in standardised values
weak_loadings: tuple[float, float, float] = (0.6, 0.65, 0.7)
strong_loadings: tuple[float, float, float] = (0.8, 0.85, 0.9)
auxiliary_loading: float = 0.8
factor_correlation: float = 0.4

# The imputation
imputations: Count = 10
burn_in: Count = 200
thin: Count = 100

side_replications: Whole = 0  # 0 shows the side studies as published

# %% tags=["study"]
import numpy as np
import pandas as pd

import semgaps as sg

# %% tags=["remove-input"]
sg.check_parameters()
page.read_parameters(globals())

# %% [markdown]
# ## Aims
#
# How much bias do auxiliary variables remove, under which mechanisms, and at what price in
# convergence and precision?
#
# ## Data generation
#
# Two factors have three normal indicators each. In the paper they are correlated, and `f1` is measured
# weakly and `f2` strongly. Each also has a fourth indicator, its auxiliary, which the analyst's model leaves out.


# %% tags=["study"]
def build_population(auxiliary_loading):
    return sg.Population(
        "f1 =~ {}*x1 + {}*x2 + {}*x3 + {}*a1\n".format(
            *weak_loadings, auxiliary_loading
        )
        + "f2 =~ {}*x4 + {}*x5 + {}*x6 + {}*a2\n".format(
            *strong_loadings, auxiliary_loading
        )
        + f"f1 ~~ {factor_correlation}*f2"
    )


population = build_population(auxiliary_loading)

# %% tags=["hide-input"]
complete_variables = [] if auxiliary_missing_rate else ["a1", "a2"]
report.path_diagram(
    population.model,
    "The population. The analysis model omits the auxiliaries a1 and a2. "
    f"Every {'variable in it' if complete_variables else 'variable'} loses values.",
    incomplete=population.mean.index.drop(complete_variables),
)

# %% [markdown]
# Each factor's items lose values by one of three mechanisms: at random (MCAR), by the value of the
# factor's auxiliary (MAR), or by their own value (MNAR). Deletion is **linear** if it takes low
# values, and **convex** if it takes both extremes. A cell names two mechanisms, that of `f1`
# first. Last of all, the auxiliaries lose values at random, at the `auxiliary_missing_rate`.


# %% tags=["study"]
def mcar(data, items, auxiliary, rate, shape, rng):
    return sg.mcar(data, items, rate, exact=False, seed=rng)


def mar(data, items, auxiliary, rate, shape, rng):
    return sg.mar_quantile(
        data, dict.fromkeys(items, auxiliary), rate, shape=shape, seed=rng
    )


def mnar(data, items, auxiliary, rate, shape, rng):
    return sg.mnar_quantile(data, items, rate, shape=shape, seed=rng)


deletions = {"mcar": mcar, "mar": mar, "mnar": mnar}
pairs = {f"{a}-{b}": (deletions[a], deletions[b]) for a in deletions for b in deletions}


def delete(data, rate, mechanisms, shape, rng):
    first, second = mechanisms
    data = first(data, ["x1", "x2", "x3"], "a1", rate, shape, rng)
    data = second(data, ["x4", "x5", "x6"], "a2", rate, shape, rng)
    return sg.mcar(data, ["a1", "a2"], auxiliary_missing_rate, exact=False, seed=rng)


# %% tags=["study"]
design = {
    "n": n,
    "missing_rate": missing_rate,
    "mechanisms": sg.choose("pair of mechanisms", mechanisms, pairs),
    "shape": shape,
}

# %% tags=["hide-input"]
large_sample = sg.generate(population, 50_000, seed=seed)
panels = {}
for shape_name in ["linear", "convex"]:
    for mechanism_name, delete_values in deletions.items():
        deletion_rng = np.random.default_rng(seed)
        sample = delete_values(
            large_sample, ["x1"], "a1", 0.2, shape_name, deletion_rng
        )
        is_deleted = sample.x1.isna()
        panels[f"{report.label(mechanism_name)}, {shape_name}"] = {
            "Observed": large_sample.x1[~is_deleted],
            "Deleted": large_sample.x1[is_deleted],
        }
report.histograms(
    panels, "x1", "Which values of x1 each mechanism deletes, at 20%.", (-3.5, 3.5)
)

# %% [markdown]
# "MAR" holds only for an imputer that sees the auxiliary. Drop that column and the reason for the
# gaps is gone with it, so the same data become MNAR, unless the auxiliary is unrelated to the items.
#
# ## Estimands
#
# The model has 13 parameters: four loadings, six error variances, two factor variances and their
# covariance. Each factor's first loading is fixed at its true value.

# %% tags=["study"]
model = f"""
    f1 =~ {weak_loadings[0]}*x1 + x2 + x3
    f2 =~ {strong_loadings[0]}*x4 + x5 + x6
"""

# %% [markdown]
# ## Methods
#
# Both strategies impute from a multivariate normal model by data augmentation, as SAS did for the
# paper. They differ only in the columns that the imputer sees. The paper counts each strategy as a
# cell of its own, so its 96 cells are the published run's 48 with two methods.


# %% tags=["study"]
def complete(data, rng):
    return data  # the baseline: replicate passes it the sample before deletion


def inclusive(data, rng):
    nonempty_rows = data.dropna(how="all")  # the paper drops empty rows
    return sg.impute(
        nonempty_rows, "mcmc", imputations, rng, burn_in=burn_in, thin=thin
    )


def restrictive(data, rng):
    return inclusive(data.drop(columns=["a1", "a2"]), rng)


# %% [markdown]
# ### One data set by hand
#
# Draw one sample, delete 20% by convex MAR, and impute it both ways.

# %%
show_example = page.has_published_parameters  # set to True to see it in a rerun too
if show_example:
    rng = np.random.default_rng(seed)
    complete_data = sg.generate(population, 500, seed=rng)
    incomplete = delete(complete_data, 0.2, (mar, mar), "convex", rng)
    imputed = {
        "restrictive": sg.impute(
            incomplete.drop(columns=["a1", "a2"]), "mcmc", m=10, seed=rng
        ),
        "inclusive": sg.impute(incomplete, "mcmc", m=10, seed=rng),
    }

# %% tags=["hide-input"]
if show_example:
    completed = {"The deleted values": complete_data}
    completed |= {name: data_sets[0] for name, data_sets in imputed.items()}
    display(
        report.filled_in(
            incomplete,
            {
                name: data.assign(a1=complete_data.a1)
                for name, data in completed.items()
            },
            "a1",
            "x1",
            "One imputation of x1 under each strategy (in colour), against the auxiliary that caused its gaps.",
        )
    )
else:
    page.omit_section()

# %% tags=["remove-input"]
page.explain_example(
    """
    The gaps lie at both ends of `a1`, where `x1` tends to be extreme too. The restrictive imputer does
    not know this, and draws values too near the middle. Over many samples that shrinks the factor's
    variance. Now fit the model to each imputation, and pool.
    """
)

# %%
if show_example:
    fits = {
        name: sg.fit_sem(model, data)
        for name, data in ({"complete": complete_data} | imputed).items()
    }

# %% tags=["hide-input"]
if show_example:
    variance_rows = {
        report.label(name): fit.parameters.query("lhs == 'f1' and rhs == 'f1'")
        for name, fit in fits.items()
    }
    variance_estimates = pd.concat(variance_rows, names=["Method"]).droplevel(1)
    variance_estimates = variance_estimates[
        ["est", "se", "ci_lower", "ci_upper", "fmi"]
    ]
    variance_estimates.columns = ["Estimate", "SE", "Lower", "Upper", "FMI"]
    display(
        report.show(
            variance_estimates,
            "The variance of f1 in one sample; its true value is 1",
            note="Lower and Upper bound the 95% interval. "
            "FMI is the fraction of missing information.",
        )
    )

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
    n,
    missing_rate,
    mechanisms,
    shape,
    population=population,
):
    complete_data = sg.generate(population, n, seed=sample_rng)
    incomplete = delete(complete_data, missing_rate, mechanisms, shape, sample_rng)
    treated = method(complete_data if method is complete else incomplete, method_rng)
    fit = sg.fit_sem(model, treated)
    if isinstance(fit, sg.PooledFit):
        d2_pvalue = fit.tests["D2"].pvalue
        d3_pvalue = fit.tests["D3"].pvalue
        # A negative D3 has no p-value. It counts as not rejecting, as in semTools.
        is_tested = np.isfinite(fit.tests["D3"].riv)
        failed_fits = fit.failed / len(fit.fits)
        row_count = fit.n
    else:  # One data set has one test, the ordinary chi-square.
        d2_pvalue = d3_pvalue = fit.measures["pvalue"]
        is_tested = np.isfinite(d3_pvalue)
        failed_fits = not fit.converged
        row_count = fit.measures["n"]
    rejections = {"D2": d2_pvalue < 0.05, "D3": d3_pvalue < 0.05} if is_tested else {}
    return sg.record(
        fit,
        population.values,
        failed_fits=failed_fits,
        empty_rows=1 - row_count / n,
        **rejections,
    )


study = sg.Study("inclusive_cfa", replicate, design, methods, replications, seed)
# The precision run extends the same seeds to more replications.
precision_study = sg.Study(
    "inclusive_precision", replicate, design, methods, 0, seed, optional=True
)

# %% [markdown]
# ### What the paper leaves open
#
# | Left open | Our choice for the published run | Why |
# |---|---|---|
# | Which factor gets which mechanism | The first named goes to the weaker factor | It explains which variances the paper finds biased |
# | Which loading is fixed | The first, at its true value | The factor covariance is then the stated 0.4 |
# | Whether MAR deletes a factor's items together | Separately | Together, about 5% of rows would be empty |
# | When the auxiliaries lose values | Last | They must first cause the MAR gaps |
# | MCAR-MCAR has no shape | Run under both labels, on separate samples | It keeps the design a full grid |
# | The chain | 200 steps, then an imputation every 100 | The defaults of SAS |
# | Intervals | Student's t with Rubin's degrees of freedom | Not stated |
# | The divisor of the covariances | N, as in lavaan | N − 1 would raise variances by at most 0.5% |
# | The pooled test of fit | D3, with D2 beside it | The paper's discussion names D3; its methods cite several tests |

# %% tags=["remove-input"]
page.note_changes(
    "weak_loadings", "strong_loadings", "factor_correlation", "burn_in", "thin"
)

# %% [markdown]
# ## Performance
#
# Following the paper, **bias** is a problem beyond 10% of the true value, and **coverage** of the 95%
# intervals below 90%. We also follow the standard errors, the fits that fail to converge, and how
# often the pooled test rejects the model, which is true.
#
# ## Results

# %%
results = study.run()

# %% tags=["remove-input"]
bands = {"bias_pct": (-10, 10), "coverage": (90, 100), "se_bias_pct": (-10, 10)}
initial_levels = {"parameter": "f1 ~~ f1", "n": 500, "missing_rate": 0.2}
page.show_opening(
    study, results, list(bands), panels="shape", start=initial_levels, bands=bands
)
quote = page.make_quoter("inclusive_cfa")
display(report.provenance(results))

# %% [markdown]
# ### Bias

# %% tags=["hide-input"]
from semgaps.report.rules import below, outside, passes

layout = {"x": "mechanisms", "panels": "shape", "start": initial_levels}
report.chart(
    results, "bias_pct", bands=bands, description="Bias of the estimates.", **layout
)

# %% tags=["remove-input"]
mar_cell = {"parameter": "f1 ~~ f1", "mechanisms": "mar-mar", "missing_rate": 0.2}
mnar_cell = mar_cell | {"mechanisms": "mnar-mnar"}
page.comment(
    results,
    f"""
    The auxiliaries matter most under convex MAR. With 20% missing, and over both sample sizes, the
    restrictive strategy biases the weaker factor's variance by {quote("bias_pct", method="restrictive", shape="convex", **mar_cell)}%
    and the inclusive one by {quote("bias_pct", method="inclusive", shape="convex", **mar_cell)}%.
    Linear deletion cuts off one end only, and costs the restrictive strategy just
    {quote("bias_pct", method="restrictive", shape="linear", **mar_cell)}%. MNAR is in another league:
    over both shapes, {quote("bias_pct", method="inclusive", **mnar_cell)}% even with the auxiliaries.
    """,
)


# %% tags=["hide-input"]
def tabulate_cells(values, title, **options):
    columns = ["shape", "method"]
    return report.table(
        results, values, title, rows=["mechanisms"], columns=columns, **options
    )


# A parameter whose true value is 0 has no percent bias.
nonzero_parameters = (
    results.table.query("true.abs() > 1e-9").parameter.unique().tolist()
)
bias = results.measure("bias_pct").at(parameter=nonzero_parameters)
tabulate_cells(
    passes(outside(bias, 10)).mean("parameter") * len(nonzero_parameters),
    f"Parameters, of {len(nonzero_parameters)}, with bias beyond 10% (compare the paper's Table 2)",
    digits=0,
    band=(0, 0),
)

# %% [markdown]
# ### Intervals and standard errors

# %% tags=["hide-input"]
report.chart(
    results,
    ["coverage", "mean_se", "se_bias_pct"],
    bands=bands,
    description="Coverage of the intervals; the menu also shows the standard errors.",
    **layout,
)

# %% tags=["remove-input"]
ignorable = ["mcar-mcar", "mcar-mar", "mar-mar"]
page.comment(
    results,
    f"""
    Without MNAR, inclusive intervals cover {quote("coverage", method="inclusive", mechanisms=ignorable)}%
    of the time. Under MNAR-MNAR they cover {quote("coverage", method="inclusive", mechanisms="mnar-mnar")}%,
    and a larger sample makes it worse, because the intervals narrow around the wrong value. In the
    hardest cell at N = 200, a few barely identified fits have huge standard errors that swamp the mean.
    """,
)

# %% tags=["hide-input"]
coverage = results.measure("coverage")
undercovered_counts = passes(below(coverage, 90)).mean("parameter") * 13
display(
    tabulate_cells(
        coverage.mean("parameter"),
        "Mean coverage (%) (compare the paper's Table 3)",
        band=(90, 100),
    ),
    tabulate_cells(
        undercovered_counts,
        "Parameters, of 13, with coverage under 90%",
        digits=0,
        band=(0, 0),
    ),
)

# %% [markdown]
# ### The test of fit

# %% tags=["hide-input"]
test_names = [name for name in ["D3", "D2"] if name in results.measures]
rejections = {
    f"Rejections by {name} (%)": results.measure(name) * 100 for name in test_names
}
if rejections:
    display(
        report.chart(
            results,
            rejections,
            bands=dict.fromkeys(rejections, (2.5, 7.5)),
            description="How often the true model is rejected at the 5% level. Complete data have "
            "the ordinary chi-square test.",
            **layout,
        ),
        *(
            tabulate_cells(
                values, f"{title} (compare the paper's Table 4)", band=(2.5, 7.5)
            )
            for title, values in rejections.items()
        ),
    )

# %% tags=["remove-input"]
strategies = ["restrictive", "inclusive"]
page.comment(
    results,
    f"""
    The test hardly notices the damage. Under MNAR-MNAR, where the estimates are far off, D3 rejects
    only {quote("D3", method=strategies, mechanisms="mnar-mnar", times=100)}% of the time. A model that fits
    is no evidence that the gaps were harmless.
    """,
)

# %% [markdown]
# ### Convergence
#
# A replication counts as failed if any of its imputations does. The folded table counts single fits,
# as the paper does.

# %% tags=["hide-input"]
display(report.failures(results))
if "failed_fits" in results.measures:
    display(
        tabulate_cells(
            results.measure("failed_fits") * 100,
            "Fits that did not converge (%)",
            digits=2,
        )
    )
report.download(results.table, "inclusive_cfa", "Download every result as CSV")

# %% [markdown]
# ### The scorecard

# %% tags=["remove-input"]
page.show_verdicts(results)

# %% tags=["remove-input"]
worst_cell = {
    "n": 200,
    "missing_rate": 0.2,
    "mechanisms": "mnar-mnar",
    "shape": "convex",
}
empty_row_cells = {
    "missing_rate": 0.2,
    "mechanisms": "mnar-mnar",
    "shape": "linear",
    "times": 100,
}
quote_long_run = page.make_quoter("inclusive_precision")
wild_loading = worst_cell | {"method": "inclusive", "parameter": "f1 =~ x2"}
page.explain_claims(
    results,
    f"""
    **Where we differ from the paper.** A cell that we also ran in R, with Amelia and lavaan, agrees
    with ours, so we looked for the causes in the reading.

    - *The rejection rate passes 10% in one cell* (Y18): D3 reaches
      {quote("D3", method="restrictive", times=100, **worst_cell)}%. D2 gives
      {quote("D2", method="restrictive", times=100, **worst_cell)}% there and stays under 10% everywhere, so
      the paper may have used D2.
    - *More rows are empty* (Y1): under linear MNAR-MNAR at 20%,
      {quote("empty_rows", method="restrictive", **empty_row_cells)}% of them, on
      the model's six variables. The paper's limit holds if all eight variables are counted.
    - *More fits give no test* (Y20): {quote("failed_fits", method="restrictive", times=100, **worst_cell)}% in
      the worst cell. That is within the paper's other limit, of 5% failures (Y2).
    - *The auxiliaries do not always raise coverage* (Y17). Under MNAR-MNAR they shrink the standard
      errors and leave most of the bias, so coverage can fall.
    - *Neighbouring loadings can differ* (Y24), by several points of bias when the stronger factor is MNAR.
      The paper gives no tolerance, and ours, 2.5 points, may be stricter than its authors'.
    - *Under MNAR the auxiliaries seldom lower the number of biased parameters* (Y9). With convex deletion
      the count is mostly the same with them as without, and sometimes one higher. Only the precision run
      decides this.

    **More replications can unsettle a claim.** Y11 averages over the hardest cell, where the loading
    that sets the first factor's scale is now and then almost lost, so the other loadings explode. The
    precision run meets more such fits. Its bias in the loading of x2, with the auxiliaries, is
    {quote_long_run("bias_pct", **wild_loading)}%, against {quote("bias_pct", **wild_loading)}% at the paper's count,
    and the claim becomes undecided.
    """,
)

# %% [markdown]
# ## Beyond the paper
#
# These studies are ours, not the authors'. The book shows them as published; to run them
# yourself, set `side_replications`. Each starts from a hard cell: convex deletion of 20% with N = 500.

# %% tags=["remove-input"]
if not page.shows_side_studies:
    page.omit_section()

# %% [markdown]
# ### Can maximum likelihood use the auxiliaries too?
#
# The paper chose imputation because FIML could not use its auxiliaries. [Graham (2003)](#graham-2003) showed a way:
# add them to the model as *saturated correlates*, free to covary with each other and with every
# indicator's error. `sg.fit_sem(model, data, auxiliary=["a1", "a2"])` does so.


# %% tags=["study", "hide-input"]
def define_side_study(name, function, side_methods, mechanisms, **levels):
    """Define a study of N = 500, 20% missing, convex deletion, except for `levels`."""
    mechanism_levels = sg.choose("pair of mechanisms", mechanisms, pairs)
    cell = {
        "n": [500],
        "missing_rate": [0.2],
        "mechanisms": mechanism_levels,
        "shape": ["convex"],
    }
    return sg.Study(
        name, function, cell | levels, side_methods, side_replications, seed
    )


def fiml(data, rng):
    return sg.fit_sem(model, data, missing="fiml")


def saturated_correlates(data, rng):
    return sg.fit_sem(model, data, auxiliary=["a1", "a2"])


def fit_inclusive(data, rng):
    return sg.fit_sem(model, inclusive(data, rng))


def replicate_fit(method, sample_rng, method_rng, n, missing_rate, mechanisms, shape):
    complete_data = sg.generate(population, n, seed=sample_rng)
    fit = method(
        delete(complete_data, missing_rate, mechanisms, shape, sample_rng), method_rng
    )
    return sg.record(fit, population.values)


fit_methods = {
    "fiml": fiml,
    "saturated_correlates": saturated_correlates,
    "inclusive": fit_inclusive,
}
fiml_study = define_side_study(
    "inclusive_fiml", replicate_fit, fit_methods, ["mcar-mcar", "mar-mar", "mnar-mnar"]
)

# %% tags=["hide-input"]
fiml_results = page.run_side_study(fiml_study)
if fiml_results:
    display(
        report.chart(
            fiml_results,
            ["bias_pct", "coverage", "mean_se"],
            x="mechanisms",
            bands=bands,
            start=initial_levels,
            description="FIML without and with the auxiliaries, beside inclusive imputation.",
        )
    )
else:
    page.omit_section()

# %% tags=["remove-input"]
quote_fiml = page.make_quoter("inclusive_fiml")
mar_variance = {"mechanisms": "mar-mar", "parameter": "f1 ~~ f1"}
page.comment(
    fiml_results,
    f"""
    **Yes, and just as well.** Under MAR the weaker factor's variance is biased by
    {quote_fiml("bias_pct", method="fiml", **mar_variance)}% with plain FIML,
    {quote_fiml("bias_pct", method="saturated_correlates", **mar_variance)}% with saturated correlates and
    {quote_fiml("bias_pct", method="inclusive", **mar_variance)}% with inclusive imputation. What matters is the
    information, not the method that carries it. Neither repairs MNAR.
    """,
)

# %% [markdown]
# ### Does two-stage ML match inclusive imputation?
#
# Two-stage ML needs neither imputations nor a larger model. It estimates the means and covariances of
# all eight variables by EM, fits the model to those of its own six, and corrects the standard errors:
# `sg.fit_sem(model, data, missing="two_stage", auxiliary=["a1", "a2"])`.


# %% tags=["study", "hide-input"]
def fit_two_stage(data, rng):
    return sg.fit_sem(model, data, missing="two_stage", auxiliary=["a1", "a2"])


two_stage_study = define_side_study(
    "inclusive_two_stage",
    replicate_fit,
    {"fiml": fiml, "two_stage": fit_two_stage, "inclusive": fit_inclusive},
    ["mcar-mcar", "mar-mar", "mnar-mnar"],
    n=[200, 500],
)

# %% tags=["hide-input"]
two_stage_results = page.run_side_study(two_stage_study)
if two_stage_results:
    display(
        report.chart(
            two_stage_results,
            ["bias_pct", "coverage", "rmse"],
            x="mechanisms",
            panels="n",
            bands=bands,
            start=initial_levels,
            description="Two-stage ML and imputation, both with the auxiliaries, beside FIML without them.",
        )
    )
else:
    page.omit_section()

# %% tags=["remove-input"]
quote_two_stage = page.make_quoter("inclusive_two_stage")
page.comment(
    two_stage_results,
    f"""
    **Yes.** Under MAR, over both sample sizes, it biases the weaker factor's variance by
    {quote_two_stage("bias_pct", method="two_stage", **mar_variance)}%, and inclusive imputation by
    {quote_two_stage("bias_pct", method="inclusive", **mar_variance)}%. Over all 13 parameters their intervals cover
    {quote_two_stage("coverage", method="two_stage", mechanisms="mar-mar")}% and
    {quote_two_stage("coverage", method="inclusive", mechanisms="mar-mar")}% of the time, and their root mean squared errors are
    {quote_two_stage("rmse", method="two_stage", mechanisms="mar-mar")} and
    {quote_two_stage("rmse", method="inclusive", mechanisms="mar-mar")}. It fails under MNAR just as imputation does.
    """,
)

# %% [markdown]
# ### How strong must an auxiliary be?

# %% tags=["study", "hide-input"]
strength_study = define_side_study(
    "inclusive_strength",
    replicate,
    ["restrictive", "inclusive"],
    ["mar-mar", "mnar-mnar"],
    population={
        strength: build_population(strength)
        for strength in [0.0, 0.2, 0.4, 0.6, 0.8, 0.95]
    },
)

# %% tags=["hide-input"]
strength_results = page.run_side_study(strength_study)
if strength_results:
    display(
        report.chart(
            strength_results,
            ["bias_pct", "mean_se"],
            x="population",
            panels="mechanisms",
            lines=True,
            start=initial_levels,
            description="Bias by the auxiliaries' loading.",
        )
    )
else:
    page.omit_section()

# %% tags=["remove-input"]
quote_strength = page.make_quoter("inclusive_strength")
mnar_variance = {"mechanisms": "mnar-mnar", "parameter": "f1 ~~ f1", "population": 0.95}
page.comment(
    strength_results,
    f"""
    **A cause of the gaps starts to matter at a loading of about 0.4 to 0.6.** Leaving it out biases
    the weaker factor's variance by {quote_strength("bias_pct", method="restrictive", population=0.4, **mar_variance)}% at
    0.4, {quote_strength("bias_pct", method="restrictive", population=0.6, **mar_variance)}% at 0.6 and
    {quote_strength("bias_pct", method="restrictive", population=0.95, **mar_variance)}% at 0.95. Under this MNAR rule no
    strength is enough: at 0.95 the bias is still {quote_strength("bias_pct", method="inclusive", **mnar_variance)}%.
    The rule removes every extreme value, and an imputer that assumes MAR does not put them back.
    """,
)

# %% [markdown]
# ### Do useless auxiliaries harm?
#
# We add columns of pure noise to the inclusive imputation, under MAR-MAR with only 200 rows.


# %% tags=["study", "hide-input"]
def make_noisy_method(count):
    def method(data, rng):
        noise = pd.DataFrame(rng.normal(size=(len(data), count))).add_prefix("noise")
        return inclusive(data.join(noise), rng)

    return method


noisy_methods = {
    f"{count} useless": make_noisy_method(count) for count in [0, 5, 10, 20, 40]
}
noise_study = define_side_study(
    "inclusive_noise", replicate, noisy_methods, ["mar-mar"], n=[200]
)

# %% tags=["hide-input"]
noise_results = page.run_side_study(noise_study)
if noise_results:
    display(
        report.chart(
            noise_results,
            {
                name: noise_results.measure(name).mean("parameter")
                for name in ["mean_se", "coverage", "bias_pct"]
            },
            x="method",
            bands=bands,
            description="The cost of useless auxiliaries, averaged over the 13 parameters.",
        )
    )
else:
    page.omit_section()

# %% tags=["remove-input"]
quote_noise = page.make_quoter("inclusive_noise")
page.comment(
    noise_results,
    f"""
    **A few do not; dozens do a little.** The mean standard error is {quote_noise("mean_se", method="0 useless")} with
    none, {quote_noise("mean_se", method="10 useless")} with ten and {quote_noise("mean_se", method="40 useless")} with forty. Forty also
    bias the estimates by {quote_noise("bias_pct", size=True, method="40 useless")}% on average, against
    {quote_noise("bias_pct", size=True, method="0 useless")}% with none. Coverage holds, at {quote_noise("coverage", method="40 useless")}%.
    """,
)

# %% [markdown]
# ### Is it the loadings, or which factor is MNAR?
#
# In the paper's mixed cells the stronger factor is always the MNAR one, and its variances fare worse.
# The paper credits its high correlations. Swapping the mechanisms tells the two causes apart.

# %% tags=["study", "hide-input"]
swap_study = define_side_study(
    "inclusive_swap",
    replicate,
    ["inclusive"],
    ["mcar-mnar", "mnar-mcar", "mar-mnar", "mnar-mar"],
    shape=["linear", "convex"],
)

# %% tags=["hide-input"]
swap_results = page.run_side_study(swap_study)
factor_names = ["Weaker factor", "Stronger factor"]
if page.has_changed("weak_loadings", "strong_loadings"):
    factor_names = ["First factor", "Second factor"]
variances = dict(zip(factor_names, ["f1 ~~ f1", "f2 ~~ f2"], strict=True))
if swap_results:
    variance_bias = {
        name: swap_results.measure("bias_pct").at(parameter=term)
        for name, term in variances.items()
    }
    display(
        report.chart(
            swap_results,
            {"bias_pct": sg.Measured.stack(variance_bias, "factor")},
            x="mechanisms",
            panels="shape",
            colour="factor",
            description="Bias of the two factor variances. The first mechanism acts on the "
            f"{factor_names[0].lower()}.",
        )
    )
else:
    page.omit_section()

# %% tags=["remove-input"]
quote_swap = page.make_quoter("inclusive_swap")
weak_mnar = ["mnar-mcar", "mnar-mar"]
strong_mnar = ["mcar-mnar", "mar-mnar"]
page.comment(
    swap_results,
    f"""
    **It is which factor is MNAR.** The stronger factor's variance is biased by
    {quote_swap("bias_pct", mechanisms=strong_mnar, parameter="f2 ~~ f2")}% when it is the MNAR one, and by
    {quote_swap("bias_pct", mechanisms=weak_mnar, parameter="f2 ~~ f2")}% when it is not. Given its turn, the weaker
    factor does worse still, at {quote_swap("bias_pct", mechanisms=weak_mnar, parameter="f1 ~~ f1")}%. High loadings
    protect a little; they do not harm.
    """,
)

# %% [markdown]
# ## If the values are MNAR
#
# No method can learn from the data how the missing values differ from the observed ones. What you
# can do is assume a difference and see what it changes. *Delta adjustment* imputes under MAR, adds a
# shift, delta, to each imputed value, and fits the model; `sg.impute(data, delta={"x1": -0.5})` does
# the first two steps. A *sensitivity analysis* repeats this over a range of shifts.
#
# Take one sample from the cell with linear MNAR on both factors, N = 500 and 20% missing, and shift
# all six items. A conclusion *tips* at the shift where its interval starts or ceases to include 0.

# %%
items = ["x1", "x2", "x3", "x4", "x5", "x6"]
mnar_rng = np.random.default_rng(seed)
mnar_complete = sg.generate(population, 500, seed=mnar_rng)


def impute_mnar_cell(shape_name):
    data = delete(mnar_complete, 0.2, (mnar, mnar), shape_name, mnar_rng)
    return sg.impute(data, "mcmc", m=10, seed=mnar_rng)


if show_example:
    mnar_imputations = {name: impute_mnar_cell(name) for name in ["linear", "convex"]}
    sensitivity = sg.analyze_sensitivity(model, mnar_imputations["linear"], items)

# %% tags=["hide-input"]
from semgaps.analysis import chart_sensitivity

if show_example:
    display(
        chart_sensitivity(
            sensitivity, ["f1 ~~ f1", "f2 ~~ f2", "f1 ~~ f2"], population.values
        )
    )
else:
    page.omit_section()

# %% [markdown]
# With real data the chart is all you have, without its dashed lines. You report the range of shifts
# over which your conclusion holds, and argue from outside knowledge whether the true shift lies in it.
# Here we know the deleted values, so we can compute the true shift and apply it.


# %% tags=["hide-input"]
def compare_with_true_shift(imputed):
    errors = mnar_complete.to_numpy() - imputed.values.mean(axis=0)
    errors = pd.DataFrame(errors, columns=mnar_complete.columns)
    true_shift = errors.where(imputed.data.isna())[items].mean(axis=None)
    table = sg.analyze_sensitivity(model, imputed, items, [true_shift]).table
    variance = table[table.parameter == "f1 ~~ f1"].set_index("delta").est
    return {
        "True shift": true_shift,
        "Under MAR": variance[0],
        "At the true shift": variance[true_shift],
    }


if show_example:
    shift_rows = {
        report.label(name): compare_with_true_shift(imputed)
        for name, imputed in mnar_imputations.items()
    }
    display(
        report.show(
            pd.DataFrame(shift_rows).T.rename_axis("Deletion"),
            "The variance of f1 in one sample; its true value is 1",
            note="The true shift is the mean of the deleted values minus that of their imputations.",
            digits=2,
        )
    )

# %% [markdown]
# Linear deletion takes the lowest values, so the imputations are too high and a negative shift moves
# them towards the truth. Convex deletion takes both ends, so the errors cancel and the true shift is
# near 0, however much variance is lost. A shift can stand only for missing values that differ in one
# direction. For your own file, [`semgaps analyze --sensitivity VARIABLE`](your_data.ipynb) charts
# every path against the shift, and marks where its conclusion tips.

# %% [markdown]
# ## Advice

# %% tags=["remove-input"]
if not page.is_published_run:
    page.omit_section()
page.comment(
    results,
    """
    - Put every likely cause of the gaps into the imputation, even if it has gaps of its own. A handful
      of variables that turn out useless cost almost nothing.
    - If you prefer FIML, give it the same variables as saturated correlates, or use two-stage ML.
    - Take most care when people at *both* extremes drop out. That is where leaving out a cause does harm.
    - Do not count on auxiliaries to repair MNAR, or on a good fit to rule it out.
    """,
)
