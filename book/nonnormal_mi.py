# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Imputing skewed data
#
# Questionnaire scores are often both incomplete and skewed. The standard remedies for gaps assume
# normal data, while newer imputation methods borrow real values from similar cases and assume no
# distribution at all. [Jia and Wu (2022)](#jia-wu-2022) asked whether that makes them better for structural equation
# models. This chapter reruns their study.
#
# They compare two methods built on the normal distribution, robust maximum likelihood (RFIML) and
# normal-model imputation (NORM), with three that borrow values: predictive mean matching (PMM),
# regression trees (CART) and random forests (RF). Values go missing completely at random (MCAR), or
# mostly from the distribution's crowded head (MAR-Head) or thin tail (MAR-Tail).

# %% tags=["remove-input"]
from IPython.display import display

from semgaps import report

# A run that differs from the published one opens here with its differences.
page = report.ChapterPage("nonnormal_mi")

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

from semgaps.simulation.parameters import Count, Levels, Rate, Size, Tolerance, Whole

replications: Count = 1000
seed: Whole = 1
methods: Levels[str] = ["complete", "rfiml", "norm", "pmm", "cart", "rf"]

# The design
n: Levels[Size] = [300, 600]
distribution: Levels[str] = ["mild", "moderate", "severe"]
missing_rate: Levels[Rate] = [0.15, 0.3]
mechanism: Levels[str] = ["mcar", "mar_head", "mar_tail"]
deletion_order: Literal["likeliest", "random"] = "likeliest"

# The population
loading: float = 1.0
error_variance: float = 0.51
paths: tuple[float, float, float] = (0.4, 0.286, 0.286)  # f1 to f2, f1 to f3, f2 to f3
# The variance of f1, and the residual variances of f2 and f3
factor_variances: tuple[float, float, float] = (0.49, 0.412, 0.378)
shapes: dict[str, tuple[float, float]] = {  # skewness and excess kurtosis
    "normal": (0, 0),
    "mild": (1.5, 3),
    "moderate": (2, 7),
    "severe": (3, 21),
}

# The methods' settings
imputations: Count = 50
tolerance: Tolerance = 1e-4  # NORM
sweeps: Count = 20  # PMM, CART and RF
donors: Count = 5  # PMM
leaf_size: Count = 5  # CART
trees: Count = 10  # RF
node_size: Count = 5  # RF

side_replications: Whole = 0  # 0 shows the side studies as published

# %% tags=["study"]
import numpy as np

import semgaps as sg

# %% tags=["remove-input"]
sg.check_parameters()
page.read_parameters(globals())

# %% [markdown]
# ## Aims
#
# With nonnormal data, which treatment of missing values gives unbiased estimates, honest standard
# errors and intervals that cover? And does the answer depend on *where* in the distribution the
# values go missing?
#
# ## Data generation
#
# Three factors, each with three indicators, form a small mediation model.

# %% tags=["study"]
population = sg.Population(f"""
    f1 =~ 1*x1 + {loading}*x2 + {loading}*x3
    f2 =~ 1*x4 + {loading}*x5 + {loading}*x6
    f3 =~ 1*x7 + {loading}*x8 + {loading}*x9
    f2 ~ {paths[0]}*f1
    f3 ~ {paths[1]}*f1 + {paths[2]}*f2
    {"; ".join(f"f{k} ~~ {v}*f{k}" for k, v in enumerate(factor_variances, start=1))}
    {"; ".join(f"x{k} ~~ {error_variance}*x{k}" for k in range(1, 10))}
""")

# %% tags=["hide-input"]
report.path_diagram(
    population.model,
    "The population (compare the paper's Figure 1). The shaded indicators lose values.",
    incomplete=["x1", "x2", "x4", "x5", "x7", "x8"],
)

# %% [markdown]
# Every indicator is given the same skewness and kurtosis by the method of [Vale and Maurelli](#vale-maurelli-1983), which
# bends normal variables and keeps their covariances. The paper's three levels of skewness and excess
# kurtosis are *mild* (1.5 and 3), *moderate* (2 and 7) and *severe* (3 and 21).
#
# Two indicators of each factor then lose values. Under MCAR they go at random. Under the two MAR
# mechanisms the factor's third indicator decides: **MAR-Head** deletes mostly where it is low, and
# **MAR-Tail** where it is high. Under positive skew, those are the crowded head of the distribution
# and its thin tail.

# %% tags=["study"]
causes = {"x1": "x3", "x2": "x3", "x4": "x6", "x5": "x6", "x7": "x9", "x8": "x9"}


def mcar(data, rate, rng):
    return sg.mcar(data, list(causes), rate, seed=rng)


def mar_head(data, rate, rng):
    return sg.mar_ranked(data, causes, rate, end="head", order=deletion_order, seed=rng)


def mar_tail(data, rate, rng):
    return sg.mar_ranked(data, causes, rate, end="tail", order=deletion_order, seed=rng)


deletions = {"mcar": mcar, "mar_head": mar_head, "mar_tail": mar_tail}

# %% tags=["study"]
design = {
    "n": n,
    "distribution": sg.choose("distribution", distribution, shapes),
    "missing_rate": missing_rate,
    "mechanism": sg.choose("mechanism", mechanism, deletions),
}

# %% tags=["hide-input"]
skewness, kurtosis = shapes[distribution[-1]]
large_sample = sg.generate(
    population, 50_000, skewness=skewness, kurtosis=kurtosis, seed=seed
)
panels = {}
for mechanism_name, delete_values in deletions.items():
    is_deleted = delete_values(large_sample, 0.3, np.random.default_rng(seed)).x1.isna()
    panels[mechanism_name] = {
        "Observed": large_sample.x1[~is_deleted],
        "Deleted": large_sample.x1[is_deleted],
    }
report.histograms(
    panels,
    "x1",
    f"Which values of x1 each mechanism deletes, at 30% and the {distribution[-1]} level (compare "
    "the paper's Figure 2). Values outside −2 to 4 are not drawn.",
    limits=(-2, 4),
)

# %% [markdown]
# ## Estimands
#
# We fit the true model. Like the paper, we report the three paths, the loading of `x3` and the
# variance of the first factor; the charts' menus reach every other parameter.

# %% tags=["study"]
model = """
    f1 =~ x1 + x2 + x3
    f2 =~ x4 + x5 + x6
    f3 =~ x7 + x8 + x9
    f2 ~ f1
    f3 ~ f1 + f2
"""

# %% [markdown]
# ## Methods
#
# | Method | What it does with a gap |
# |---|---|
# | RFIML | Leaves it. Robust full-information maximum likelihood fits the model to what each row has. |
# | NORM | Draws a value from a multivariate normal model. |
# | PMM | Predictive mean matching: copies the value of a *donor*, a case with nearly the same regression prediction. |
# | CART | Copies a donor from the same leaf of a regression tree. |
# | RF | Copies a donor from the same leaves of a random forest. |
#
# The four imputation methods fill the gaps as many times as `imputations` says, and the fits are
# pooled by Rubin's rules. Every fit uses standard errors that allow for nonnormality (MLR).


# %% tags=["study"]
def complete(data, rng):
    return data  # the baseline: replicate passes it the sample before deletion


def rfiml(data, rng):
    return data  # fit_sem uses FIML when the data have missing values


def norm(data, rng):
    return sg.impute(data, "norm", imputations, rng, tolerance=tolerance)


def pmm(data, rng):
    return sg.impute(data, "pmm", imputations, rng, sweeps=sweeps, donors=donors)


def cart(data, rng):
    return sg.impute(data, "cart", imputations, rng, sweeps=sweeps, leaf_size=leaf_size)


def rf(data, rng):
    return sg.impute(
        data, "rf", imputations, rng, sweeps=sweeps, trees=trees, node_size=node_size
    )


# %% [markdown]
# ### One data set by hand
#
# Draw one sample, delete 30% under MAR-Tail, and let each method fill the gaps.

# %%
show_example = page.has_published_parameters  # set to True to see it in a rerun too
if show_example:
    complete_data = sg.generate(
        population, 300, skewness=skewness, kurtosis=kurtosis, seed=seed
    )
    incomplete = mar_tail(complete_data, 0.3, np.random.default_rng(seed))
    imputed = {
        name: sg.impute(incomplete, name, m=20, seed=seed)
        for name in ["norm", "pmm", "cart", "rf"]
    }

# %% tags=["hide-input"]
if show_example:
    display(
        report.filled_in(
            incomplete,
            {"The deleted values": complete_data}
            | {name: data_sets[0] for name, data_sets in imputed.items()},
            "x3",
            "x1",
            "One imputation of x1 by each method (in colour), among the values that were observed (grey).",
        )
    )
else:
    page.omit_section()

# %% tags=["remove-input"]
page.explain_example(
    """
    The gaps lie where `x3` is high, and few cases there still have `x1`. NORM extends the regression
    line into that empty region. The donor methods can only repeat values that they have seen, so they
    lean on a handful of cases. Now fit the model to each version; given several data sets, `fit_sem`
    pools them.
    """
)

# %%
if show_example:
    data_by_method = {"complete": complete_data, "rfiml": incomplete} | imputed
    fits = {
        name: sg.fit_sem(model, data, estimator="MLR")
        for name, data in data_by_method.items()
    }

# %% tags=["hide-input"]
import pandas as pd

if show_example:
    path_rows = {
        report.label(name): fit.parameters.query("lhs == 'f2' and op == '~'")
        for name, fit in fits.items()
    }
    path_estimates = pd.concat(path_rows, names=["Method"]).droplevel(1)
    path_estimates = path_estimates[["est", "se", "ci_lower", "ci_upper", "fmi"]]
    path_estimates.columns = ["Estimate", "SE", "Lower", "Upper", "FMI"]
    display(
        report.show(
            path_estimates,
            f"The path from f1 to f2 in one sample; its true value is {paths[0]}",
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
def replicate(method, sample_rng, method_rng, n, distribution, missing_rate, mechanism):
    skewness, kurtosis = distribution
    complete_data = sg.generate(
        population, n, skewness=skewness, kurtosis=kurtosis, seed=sample_rng
    )
    incomplete = mechanism(complete_data, missing_rate, sample_rng)
    treated = method(complete_data if method is complete else incomplete, method_rng)
    fit = sg.fit_sem(model, treated, estimator="MLR")  # pools imputed data sets
    return sg.record(fit, population.values, interval="normal")


study = sg.Study("nonnormal_mi", replicate, design, methods, replications, seed)

# %% [markdown]
# To add a method of your own, write a function like `pmm` above and put its name in `methods`. It
# then appears in every chart and table of the main study.
#
# ### What the paper leaves open
#
# | Left open | Our choice for the published run | Why |
# |---|---|---|
# | The direction of the deletion rule | Delete when a uniform draw is *below* the probability | As printed, it would swap Head and Tail |
# | The order in which rows are visited | From the highest probability down | It comes nearest to the change in shape that the paper reports under MAR-Tail; the book runs [both orders](#how-much-rests-on-the-order-of-deletion) |
# | What the rate counts | An exact share of each of six indicators | As described for MCAR |
# | Which Fleishman solution | The one that bends the normal least | It gives the multivariate (Mardia's) kurtosis that the paper reports |
# | What a tree imputes | A donor's value, not the leaf's mean | That is what mice, the paper's software, does |
# | The forest's "size 5" | Nodes of five or fewer are not split | As in mice; the book runs [both readings](#do-the-forests-settings-matter) |
# | CART's settings | 20 sweeps, and mice's defaults | None are given |
# | Intervals | Estimate ± 1.96 standard errors | No degrees of freedom are mentioned |
# | Improper solutions | Kept, and counted | The paper drops only those that fail to converge |

# %% tags=["remove-input"]
page.note_changes("deletion_order", "node_size", "sweeps", "leaf_size")

# %% [markdown]
# ## Performance
#
# We use the paper's limits. An estimate is acceptable if its **bias** is within 10% of the true
# value. A standard error is acceptable if its mean is within 10% of the estimates' real spread. And
# 95% intervals should **cover** the true value 92.5 to 97.5% of the time. A replication counts only
# if the model converges on all its imputations.
#
# ## Results

# %%
results = study.run()

# %% tags=["remove-input"]
page.show_opening(
    study,
    results,
    ["bias_pct", "se_bias_pct", "coverage"],
    panels="mechanism",
    start={"parameter": "f2 ~ f1"},
)
quote = page.make_quoter("nonnormal_mi")
path_names = ["f2 ~ f1", "f3 ~ f1", "f3 ~ f2"]
loading_name = "f1 =~ x3"
variance_name = "f1 ~~ f1"
reported_parameters = [*path_names, loading_name, variance_name]
display(report.provenance(results))

# %% [markdown]
# ### Estimates


# %% tags=["hide-input"]
def chart_measure(measure, description, parameter):
    start = {"parameter": parameter, "missing_rate": 0.3}
    layout = {"x": "distribution", "panels": "mechanism", "start": start}
    return report.chart(results, measure, description=description, **layout)


def display_tables(measure, band, table_number):
    """Display one table of `measure` for each mechanism, with the paper's numbers."""
    sources = {
        "mcar": f"compare the paper's Table {table_number}",
        "mar_tail": f"compare the paper's Table {table_number + 1}",
    }
    for name in mechanism:
        values = results.measure(measure).at(
            mechanism=name, parameter=reported_parameters
        )
        source = sources.get(name, "not in the paper")
        title = f"{report.label(measure)}, {report.label(name)}: {source}"
        rows = ["parameter", "distribution"]
        display(report.table(results, values, title, rows=rows, band=band))


chart_measure("bias_pct", "Bias of the estimates.", "f1 ~~ f1")

# %% tags=["remove-input"]
mcar_variance = {"mechanism": "mcar", "parameter": variance_name, "missing_rate": 0.3}
tail_variance = mcar_variance | {"mechanism": "mar_tail"}
page.comment(
    results,
    f"""
    Under MCAR only the forest goes wrong: with 30% missing it biases the factor variance by
    {quote("bias_pct", method="rf", **mcar_variance)}%. A likely cause is that each split sees
    only two of the eight predictors, so donors are poorly matched and correlations fade.

    Under MAR-Tail the two families err in opposite directions. NORM extends a straight line into the
    tail and overshoots, over the three levels of skew, by {quote("bias_pct", method="norm", **tail_variance)}%. The donor methods cannot reach
    the tail, and fall short: PMM by {quote("bias_pct", method="pmm", **tail_variance)}% and CART by
    {quote("bias_pct", method="cart", **tail_variance)}%. The paths suffer less; choose one in the menu.
    """,
)

# %% tags=["hide-input"]
display_tables("bias_pct", (-10, 10), table_number=1)

# %% [markdown]
# ### Standard errors

# %% tags=["hide-input"]
display(
    chart_measure(
        "se_bias_pct",
        "Standard errors against the real spread of the estimates.",
        "f2 ~ f1",
    )
)
display_tables("se_bias_pct", (-10, 10), table_number=3)

# %% tags=["remove-input"]
severe_mcar_paths = {
    "mechanism": "mcar",
    "distribution": "severe",
    "parameter": path_names,
}
page.comment(
    results,
    f"""
    Look at the grey points first. Under severe nonnormality the robust standard errors of the paths
    are off by {quote("se_bias_pct", method="complete", **severe_mcar_paths)}% *with nothing missing*. So nearly
    all of RFIML's {quote("se_bias_pct", method="rfiml", **severe_mcar_paths)}% under MCAR is the fault of the
    sandwich estimator in a modest sample, not of the gaps.
    """,
)

# %% [markdown]
# ### Intervals

# %% tags=["hide-input"]
display(
    chart_measure(
        "coverage", "How often the intervals cover the true value.", "f2 ~ f1"
    )
)
display_tables("coverage", (92.5, 97.5), table_number=5)

# %% tags=["remove-input"]
severe_tail = {"mechanism": "mar_tail", "distribution": "severe"}
page.comment(
    results,
    f"""
    Under MAR-Tail no method is best for everything. At the severe level, PMM covers the paths
    {quote("coverage", method="pmm", parameter=path_names, **severe_tail)}% of the time and RFIML
    {quote("coverage", method="rfiml", parameter=path_names, **severe_tail)}%. For the factor variance the order
    is reversed: {quote("coverage", method="pmm", parameter=variance_name, **severe_tail)}% against
    {quote("coverage", method="rfiml", parameter=variance_name, **severe_tail)}%.
    """,
)

# %% [markdown]
# ### Fits that went wrong

# %% tags=["hide-input"]
display(
    report.failures(results),
    report.download(
        results.table, "nonnormal_mi", "Download every result, with medians, as CSV"
    ),
)

# %% tags=["remove-input"]
outlier_cell = {"n": 300, "missing_rate": 0.3, "method": "rf", "parameter": "f3 ~ f1"}
outlier_cell |= severe_tail
page.comment(
    results,
    f"""
    A fit can converge and still be wild. Now and then an imputation leaves `f2` almost no variance
    of its own, so that its effect on `f3` cannot be told from that of `f1`. One such fit in fifty
    is enough to swamp the pooled standard error. With N = 300 and 30% missing under severe MAR-Tail,
    RF's standard error for the path from `f1` to `f3` is too large by {quote("se_bias_pct", **outlier_cell)}%,
    and two replications account for most of that. We keep them, since the paper names no rule for
    outliers. lavaan would have dropped these two as not converged, but it
    [accepts milder ones](agreement.html#where-we-differ-on-purpose).
    """,
)

# %% [markdown]
# ### The scorecard
#
# Four of the paper's claims concern the shape of its data or its trials with the forest. They can
# be judged only on side studies, which the folded cell defines.

# %% tags=["study", "hide-input"]
from scipy import stats

paper_shapes = {
    "normal": (0, 0),
    "mild": (1.5, 3),
    "moderate": (2, 7),
    "severe": (3, 21),
}


def define_side_study(name, function, side_methods, **levels):
    """Define a study of N = 300, severe, 30% missing, MAR-Tail, except for `levels`."""
    cell = {
        "n": [300],
        "distribution": {"severe": paper_shapes["severe"]},
        "missing_rate": [0.3],
        "mechanism": {"mar_tail": mar_tail},
    }
    return sg.Study(
        name, function, cell | levels, side_methods, side_replications, seed
    )


def replicate_shape(
    method, sample_rng, method_rng, n, distribution, missing_rate, mechanism
):
    skewness, kurtosis = distribution
    complete_data = sg.generate(
        population, n, skewness=skewness, kurtosis=kurtosis, seed=sample_rng
    )
    observed = (
        method(mechanism(complete_data, missing_rate, sample_rng), method_rng)
        .x1.dropna()
        .to_numpy()
    )
    centered = complete_data.to_numpy() - complete_data.to_numpy().mean(axis=0)
    distances = (centered @ np.linalg.inv(centered.T @ centered / n) * centered).sum(
        axis=1
    )
    return sg.record(
        mardia=np.mean(distances**2),
        skewness_before=stats.skew(complete_data.x1.to_numpy()),
        skewness_after=stats.skew(observed),
        kurtosis_before=stats.kurtosis(complete_data.x1.to_numpy()),
        kurtosis_after=stats.kurtosis(observed),
    )


shape_study = define_side_study(
    "nonnormal_shapes",
    replicate_shape,
    {"observed": rfiml},
    n=[300, 600],
    distribution=sg.choose(
        "distribution", ["mild", "moderate", "severe"], paper_shapes
    ),
    mechanism={"mcar": mcar, "mar_head": mar_head, "mar_tail": mar_tail},
)


def make_imputer(name, m=2, **settings):
    def method(data, rng):
        return sg.impute(data, name, m, rng, **settings)

    return method


two_imputation_methods = {"complete": complete, "rfiml": rfiml}
two_imputation_methods |= {
    name: make_imputer(name) for name in ["norm", "pmm", "cart", "rf"]
}
size_study = define_side_study(
    "nonnormal_sizes",
    replicate,
    two_imputation_methods,
    n=[150, 300, 1000, 3000, 10_000],
)

forest_methods = {"default": make_imputer("rf")}
forest_methods |= {
    f"{count} trees": make_imputer("rf", trees=count) for count in [50, 100]
}
forest_methods |= {
    f"node size {count}": make_imputer("rf", node_size=count) for count in [10, 20]
}
forest_methods |= {
    f"leaf size {count}": make_imputer("rf", leaf_size=count) for count in [5, 10, 20]
}
forest_study = define_side_study("nonnormal_forests", replicate, forest_methods)
leaf_study = define_side_study(
    "nonnormal_leaves",
    replicate,
    {name: forest_methods[name] for name in ["default", "leaf size 5"]},
    distribution=sg.choose(
        "distribution", ["mild", "moderate", "severe"], paper_shapes
    ),
    mechanism={"mcar": mcar},
)
coverage_study = define_side_study(
    "nonnormal_coverage",
    replicate,
    {"leaf size 5": make_imputer("rf", m=50, leaf_size=5)},
    n=[600],
    distribution=sg.choose("distribution", ["moderate"], paper_shapes),
    missing_rate=[0.15],
)

# The precision run extends the main study's seeds to more replications.
precision_study = sg.Study(
    "nonnormal_precision",
    replicate,
    design,
    ["complete", "rfiml"],
    0,
    seed,
    optional=True,
)
imputation_precision_study = sg.Study(
    "nonnormal_precision_mi", replicate, design, ["norm", "pmm"], 0, seed, optional=True
)

# %% tags=["remove-input"]
size_results = page.run_side_study(size_study)
forest_results = page.run_side_study(forest_study)
shape_results = page.run_side_study(shape_study)
page.show_verdicts(results, shape_results, size_results, forest_results)

# %% tags=["remove-input"]
quote_shape = page.make_quoter("nonnormal_shapes")
quote_order = page.make_quoter("nonnormal_order")
quote_forest = page.make_quoter("nonnormal_forests")
quote_long_run = page.make_quoter("nonnormal_precision")
minus_default = {"minus": {"method": "default"}, "parameter": "f1 ~~ f1"}

# The cells on which each discrepancy rests, named by its claim
j4_cells = {"n": 300, "mechanism": "mcar", "missing_rate": 0.3, "parameter": path_names}
j6_cell = {"n": 300, "missing_rate": 0.3, "parameter": "f3 ~ f2"} | severe_tail
j6_rfiml = j6_cell | {"n": 600, "distribution": "moderate", "parameter": "f2 ~ f1"}
j8_cell = {"n": 300, "missing_rate": 0.3, "parameter": loading_name} | severe_tail
j8_random = j8_cell | {"mechanism": "random_order"}
j9_cells = {"mechanism": "mar_tail", "parameter": variance_name}
j13_cell = j4_cells | {"n": 600, "distribution": "mild", "parameter": loading_name}
j14_cells = {"mechanism": "mcar", "distribution": "severe", "parameter": variance_name}
j19_cells = {"method": ["rfiml", "norm"], "parameter": variance_name} | severe_tail
j19_rfiml = j19_cells | {"method": "rfiml"}
j19_random = j19_rfiml | {"mechanism": "random_order"}
j27_cells = {"n": 600, "mechanism": "mar_tail", "missing_rate": 0.15, "method": "rf"}
j38_cell = j4_cells | {"distribution": "moderate", "parameter": variance_name}
j43_cell = {"n": 300, "distribution": "severe", "mechanism": "mar_head"}

leaf_bias_change = page.make_quoter("nonnormal_leaves")(
    "bias_pct", method="leaf size 5", minus={"method": "default"}, **j4_cells
)
leaf_coverage = page.make_quoter("nonnormal_coverage")("coverage", parameter="f2 ~ f1")
page.explain_claims(
    results,
    f"""
    **Why claims stay undecided.** A thousand replications fix a coverage to within about 1.5 points,
    and the bias of a standard error to within about 5, and many claims turn on cells that lie nearer
    than that to a limit. The precision run narrows these errors. It helps least for the trees under
    MAR-Tail, where RFIML predicts little of their error, and it does not extend the side studies (J40).
    Nor does it remove [one wild cell](#fits-that-went-wrong), over which five claims average (J15, J16,
    J32, J37, J39). Those are also judged on medians, an analysis that we chose after seeing the results.

    **Where we differ from the paper.** Cells that we also ran in R, with mice, Amelia and lavaan, agree
    with ours, so we looked for the causes in the reading. Figures are at the paper's count, unless
    they name the precision run.

    - *RFIML and NORM handle the factor variance better than reported* (J19, J29). Under severe
      MAR-Tail they cover it {quote("coverage", **j19_cells)}% of the time. In the hardest cell, deleting in
      random order lowers RFIML's coverage from {quote_order("coverage", **j19_rfiml)}% to
      {quote_order("coverage", **j19_random)}%, but that reading loses most of the bias that the paper reports.
    - *Under MCAR the forest inflates the paths less than reported* (J4). With 30% missing and N = 300
      their mean bias is {quote("bias_pct", method="rf", distribution="mild", **j4_cells)}% when
      nonnormality is mild, where the paper finds over 10%. Reading its "size 5" as the smallest leaf, and
      not as the largest unsplit node, changes their bias by only {leaf_bias_change} points.
    - *The forest can overstate the loading's standard error under MCAR* (J13). One cell decides it: with
      30% missing, N = 600 and mild nonnormality the excess is
      {quote("se_bias_pct", method="rf", **j13_cell)}%, and it is
      {quote("se_bias_pct", method="complete", **j13_cell)}% in the same samples with nothing missing.
      On [80 further samples](agreement.html#the-forest-where-two-claims-fail), mice's own forest
      gave the same standard errors, within Monte Carlo error. The other
      reading of "size 5", tried with N = 300, does not shrink them.
    - *The forest does not overcover the paths in every MAR-Tail cell* (J27). With 15% missing, N = 600
      and moderate nonnormality it covers the first path
      {quote("coverage", distribution="moderate", parameter="f2 ~ f1", **j27_cells)}% of the time, where
      the paper finds over 97.5%. On 16 further samples, mice's own forest gave that path the same
      estimate and standard error as ours, within Monte Carlo error. The miss is narrow: with "size 5"
      read as the smallest leaf, the coverage is {leaf_coverage}%, too close to the limit to call. The precision
      run leaves the estimate where it was and slightly widens its error, so its verdict of *reproduced*
      rests on no better evidence.
    - *RFIML and PMM miss some paths under MAR-Tail* (J6). With 30% missing, N = 600 and only moderate
      nonnormality, RFIML's bias in the path from f1 to f2 is
      {quote_long_run("bias_pct", method="rfiml", **j6_rfiml)}% in the precision run, against a limit of 10. In the
      hardest cell PMM's bias in the path from f2 to f3 is {quote("bias_pct", method="pmm", **j6_cell)}%,
      which turns on a few poorly determined fits that we keep.
    - *The factor variance's standard error is often less than 10% too small* (J14). Under MCAR and
      severe nonnormality NORM's is off by {quote("se_bias_pct", method="norm", **j14_cells)}%, but PMM's by
      {quote("se_bias_pct", method="pmm", **j14_cells)}% and the forest's by
      {quote("se_bias_pct", method="rf", **j14_cells)}%. Only the precision run decides this.
    - *RFIML's coverage stays just over 90% under MCAR and moderate nonnormality* (J38). Its lowest in
      the precision run is {quote_long_run("coverage", method="rfiml", **j38_cell)}%, for the factor variance.
      A run of 1,000 replications could easily find less than 90.
    - *CART does not always save the loading* (J8). With 30% missing under severe MAR-Tail and N = 300,
      its bias is {quote("bias_pct", method="cart", **j8_cell)}%. Random order does not restore the
      claim: CART is then off by {quote_order("bias_pct", method="cart", **j8_random)}%, and RFIML by only
      {quote_order("bias_pct", method="rfiml", **j8_random)}%.
    - *Mild MAR-Tail already hurts* (J9). PMM's bias in the factor variance is
      {quote("bias_pct", method="pmm", distribution="mild", **j9_cells)}%, and the trees' is larger. Random
      order is gentler here too. The paper's rule may lie between the two readings.
    - *MAR-Head raises skewness* (J43), from {quote_shape("skewness_before", **j43_cell)} to
      {quote_shape("skewness_after", **j43_cell)}, where the paper reports a fall of about that size. Visiting the
      rows from the top under both mechanisms would delete mainly high values at 15%, which is not
      what the paper describes.
    - *Large nodes do matter to the forest* (J41). Leaving nodes of up to 20 rows unsplit moves its bias
      in the factor variance by {quote_forest("bias_pct", method="node size 20", **minus_default)} points, where we
      allow 5. Nodes of 10 move it by {quote_forest("bias_pct", method="node size 10", **minus_default)}. Both are
      small beside [the forest's bias](#do-the-forest-s-settings-matter), and may not have been visible in the authors' trial.
    """,
)

# %% [markdown]
# ## Beyond the paper
#
# These studies are ours, not the authors'. The book shows them as published; to run them
# yourself, set `side_replications`. Most start from the paper's hardest cell: severe nonnormality, MAR-Tail,
# 30% missing and N = 300. Bias does not depend on the number of imputations, so those that measure
# only bias use two.

# %% tags=["remove-input"]
if not page.shows_side_studies:
    page.omit_section()

# %% [markdown]
# ### Does a larger sample rescue the donor methods?


# %% tags=["hide-input"]
def group_measures(side_results, measures=("bias_pct",)):
    """Return each measure, averaged within each kind of reported parameter."""
    groups = {
        "Paths": path_names,
        "Loading": [loading_name],
        "Factor variance": [variance_name],
    }
    grouped = {}
    for measure in measures:
        values = side_results.measure(measure)
        means = {
            title: values.at(parameter=names).mean("parameter")
            for title, names in groups.items()
        }
        grouped[measure] = sg.Measured.stack(means, "parameter")
    return grouped


if size_results:
    display(
        report.chart(
            size_results,
            group_measures(size_results),
            x="n",
            panels="parameter",
            lines=True,
            description="Bias as the sample grows.",
        )
    )
else:
    page.omit_section()

# %% tags=["remove-input"]
quote_size = page.make_quoter("nonnormal_sizes")
largest = {"n": 10_000}
page.comment(
    size_results,
    f"""
    **In part.** By N = 10,000 the paths are acceptable after PMM
    ({quote_size("bias_pct", method="pmm", parameter=path_names, **largest)}%) and CART
    ({quote_size("bias_pct", method="cart", parameter=path_names, **largest)}%), but the factor variance is still
    off by {quote_size("bias_pct", method="pmm", parameter=variance_name, **largest)}% and
    {quote_size("bias_pct", method="cart", parameter=variance_name, **largest)}%. The forest stays at
    {quote_size("bias_pct", method="rf", parameter=variance_name, **largest)}%. The normal model has the opposite
    trouble: size mends its factor variance, but RFIML's bias in the paths settles at {quote_size("bias_pct", method="rfiml", parameter=path_names, **largest)}%.
    """,
)

# %% [markdown]
# ### Do the forest's settings matter?
#
# The library's default grows ten trees and stops splitting at a *node* of five rows, so a leaf may hold just one.
# The paper describes *leaves* of at least five.

# %% tags=["hide-input"]
if forest_results:
    display(
        report.chart(
            forest_results,
            group_measures(forest_results),
            x="parameter",
            description="Bias of forest imputation under other settings.",
        )
    )
else:
    page.omit_section()

# %% tags=["remove-input"]
page.comment(
    forest_results,
    f"""
    **Not enough to save it.** The default biases the factor variance by
    {quote_forest("bias_pct", method="default", parameter="f1 ~~ f1")}%. A hundred trees change that by
    {quote_forest("bias_pct", method="100 trees", **minus_default)} points, which is nothing. Larger leaves make
    it worse: by {quote_forest("bias_pct", method="leaf size 5", **minus_default)} points at the paper's five, and
    {quote_forest("bias_pct", method="leaf size 20", **minus_default)} at twenty. So do larger nodes, by
    {quote_forest("bias_pct", method="node size 20", **minus_default)} at twenty. The two readings of "size 5"
    tell the same story.
    """,
)

# %% [markdown]
# ### Which pooled test of fit holds its level?
#
# The model is true, so a test should reject it 5% of the time. D2 pools the chi-square statistics; D3
# and D4 pool likelihood ratios. Their scaled forms apply the MLR correction: D2 pools the scaled
# statistics, while D3 and D4 are divided by the mean scaling factor. We use 20 imputations.


# %% tags=["study", "hide-input"]
def replicate_fit_tests(
    method, sample_rng, method_rng, n, distribution, missing_rate, mechanism
):
    skewness, kurtosis = distribution
    complete_data = sg.generate(
        population, n, skewness=skewness, kurtosis=kurtosis, seed=sample_rng
    )
    fit = sg.fit_sem(
        model,
        method(mechanism(complete_data, missing_rate, sample_rng), method_rng),
        "MLR",
    )
    # A negative D3 has no p-value. It counts as not rejecting, as in semTools. So a
    # test is left out only if D2, in the same plain or scaled form, cannot be computed.
    rejected = {
        name: test.pvalue < 0.05
        for name, test in fit.tests.items()
        if np.isfinite(fit.tests["D2" + name[2:]].pvalue)
    }
    return sg.record(fit, **rejected)


test_study = define_side_study(
    "nonnormal_tests",
    replicate_fit_tests,
    {name: make_imputer(name, m=20) for name in ["norm", "pmm"]},
    distribution=paper_shapes,
    mechanism={"mcar": mcar, "mar_tail": mar_tail},
)

# %% tags=["hide-input"]
test_results = page.run_side_study(test_study)
if test_results:
    test_names = ["D2", "D3", "D4", "D2_scaled", "D3_scaled", "D4_scaled"]
    rejections = sg.Measured.stack(
        {
            name.replace("_", " "): test_results.measure(name) * 100
            for name in test_names
        },
        "test",
    )
    display(
        report.chart(
            test_results,
            {"Rejections of the true model (%)": rejections},
            x="distribution",
            panels="test",
            bands={"Rejections of the true model (%)": (2.5, 7.5)},
            lines=True,
            description="The level of six pooled tests.",
        )
    )
else:
    page.omit_section()

# %% tags=["remove-input"]
quote_test = page.make_quoter("nonnormal_tests")
severe_mcar = {"mechanism": "mcar", "distribution": "severe", "times": 100}
page.comment(
    test_results,
    f"""
    **None holds it everywhere.** D3 and D4 are right for normal data, but under MCAR and severe
    nonnormality D3 after NORM rejects {quote_test("D3", method="norm", **severe_mcar)}% of the time. Scaling
    helps. In that cell scaled D4 rejects {quote_test("D4_scaled", method="norm", **severe_mcar)}% after NORM and
    {quote_test("D4_scaled", method="pmm", **severe_mcar)}% after PMM. Scaled D2 does better there, at
    {quote_test("D2_scaled", **severe_mcar)}% over the two, but rejects too often with normal data:
    {quote_test("D2_scaled", **severe_mcar | {"distribution": "normal"})}%. Under MAR-Tail, every test after PMM
    almost never rejects once the data are skewed, so a good fit there means little. The safest in that
    case is D4 after NORM, scaled or not, at
    {quote_test("D4_scaled", method="norm", mechanism="mar_tail", times=100)}% on average when scaled.
    """,
)

# %% [markdown]
# ### How much rests on the order of deletion?
#
# MAR-Tail visits rows until enough values are gone, and the paper does not say in what order. The
# published run starts from the top, which all but empties the tail. A random order only thins it.


# %% tags=["study", "hide-input"]
def delete_tail_in_random_order(data, rate, rng):
    return sg.mar_ranked(data, causes, rate, end="tail", order="random", seed=rng)


order_study = define_side_study(
    "nonnormal_order",
    replicate,
    two_imputation_methods,
    distribution=sg.choose("distribution", ["mild", "severe"], paper_shapes),
    mechanism={"mar_tail": mar_tail, "random_order": delete_tail_in_random_order},
)

# %% tags=["hide-input"]
order_results = page.run_side_study(order_study)
# With deletion_order="random", both of its mechanisms would be the same one.
if order_results and deletion_order == "likeliest":
    display(
        report.chart(
            order_results,
            group_measures(order_results),
            x="parameter",
            panels="mechanism",
            start={"distribution": "severe"},
            description="Bias under the two readings of MAR-Tail.",
        )
    )
else:
    page.omit_section()

# %% tags=["remove-input"]
likeliest_order = severe_tail | {"parameter": variance_name}
random_order = likeliest_order | {"mechanism": "random_order"}
page.comment(
    order_results,
    f"""
    **Most of it.** In random order, PMM's bias in the factor variance falls from
    {quote_order("bias_pct", method="pmm", **likeliest_order)}% to {quote_order("bias_pct", method="pmm", **random_order)}%, and
    CART's from {quote_order("bias_pct", method="cart", **likeliest_order)}% to
    {quote_order("bias_pct", method="cart", **random_order)}%. What defeats the donor methods is a tail with no
    donors left, more than a tail that is thinned. RF stays poor, at
    {quote_order("bias_pct", method="rf", **random_order)}%.
    """,
)

# %% [markdown]
# ### Do the findings hold under another generator?
#
# Vale and Maurelli's method makes each variable nonnormal but leaves their dependence nearly normal.
# The *independent generator* of [Foldnes and Olsson (2016)](#foldnes-olsson-2016)
# mixes independent nonnormal variables, and reaches the same covariances,
# skewness and kurtosis with another dependence. We run both, with five imputations and with
# intervals from Student's t, which allows for so few.


# %% tags=["study", "hide-input"]
def replicate_generator(
    method, sample_rng, method_rng, n, distribution, missing_rate, mechanism, generator
):
    skewness, kurtosis = distribution
    shape = {"skewness": skewness, "kurtosis": kurtosis}
    complete_data = sg.generate(
        population, n, generator=generator, seed=sample_rng, **shape
    )
    incomplete = mechanism(complete_data, missing_rate, sample_rng)
    treated = method(complete_data if method is complete else incomplete, method_rng)
    return sg.record(sg.fit_sem(model, treated, "MLR"), population.values)


paper_mechanisms = {"mcar": mcar, "mar_head": mar_head, "mar_tail": mar_tail}
five_imputation_methods = {"complete": complete, "rfiml": rfiml}
five_imputation_methods |= {
    name: make_imputer(name, m=5) for name in ["norm", "pmm", "cart", "rf"]
}
generator_study = define_side_study(
    "nonnormal_generators",
    replicate_generator,
    five_imputation_methods,
    mechanism=paper_mechanisms,
    generator=["vale_maurelli", "independent"],
)

# %% tags=["hide-input"]
generator_results = page.run_side_study(generator_study)
if generator_results:
    display(
        report.chart(
            generator_results,
            group_measures(generator_results, ["bias_pct", "coverage"]),
            x="generator",
            panels="mechanism",
            description="The same skewness and kurtosis from two generators.",
        )
    )
else:
    page.omit_section()

# %% tags=["remove-input"]
quote_generator = page.make_quoter("nonnormal_generators")
independent_mcar = {"generator": "independent", "mechanism": "mcar"}
independent_tail = {"generator": "independent", "mechanism": "mar_tail"}
paper_tail = {"generator": "vale_maurelli", "mechanism": "mar_tail"}
page.comment(
    generator_results,
    f"""
    **In direction, but under MAR-Tail the normal model fares much worse.** Under MCAR the forest is still the one
    method that shrinks the factor variance, by
    {quote_generator("bias_pct", method="rf", parameter=variance_name, **independent_mcar)}%. Under MAR-Tail the
    donor methods still fall short of it: PMM by
    {quote_generator("bias_pct", method="pmm", parameter=variance_name, **independent_tail)}%.

    With the independent generator and MAR-Tail, RFIML's bias in the factor variance grows from
    {quote_generator("bias_pct", method="rfiml", parameter=variance_name, **paper_tail)}% to
    {quote_generator("bias_pct", method="rfiml", parameter=variance_name, **independent_tail)}%, and that in the paths from
    {quote_generator("bias_pct", method="rfiml", parameter=path_names, **paper_tail)}% to
    {quote_generator("bias_pct", method="rfiml", parameter=path_names, **independent_tail)}%. Its intervals then cover the paths
    {quote_generator("coverage", method="rfiml", parameter=path_names, **independent_tail)}% of the time, and PMM's
    {quote_generator("coverage", method="pmm", parameter=path_names, **independent_tail)}%. NORM follows RFIML. So
    skewness and kurtosis alone do not tell you how far off the normal model will be.
    """,
)

# %% [markdown]
# ### Do the findings hold for five-point items?
#
# We cut normal indicators into five categories. The *symmetric* items have 7, 24, 38, 24 and 7% of the
# answers in them. The *skewed* items have 60, 20, 10, 6 and 4%, a skewness of 1.5 as at the paper's mild
# level. Every method treats the scores as numbers, and NORM's imputations are not rounded. There are
# again five imputations.
#
# Cutting changes the scale and weakens the correlations. So the true values here are those of the
# model fitted to the items' exact covariances: what complete data would give in an infinite sample.


# %% tags=["study", "hide-input"]
def build_likert_scale(percentages):
    """Return each indicator's thresholds, and a population with the items' covariances."""
    cumulative = np.cumsum(percentages[:-1]) / 100
    quantiles = stats.norm.ppf(cumulative)
    quantile_pairs = [(a, b) for a in quantiles for b in quantiles]
    sd = np.sqrt(np.diag(population.covariance))
    correlations = (population.covariance / np.outer(sd, sd)).round(10)

    # A score is 1 plus the number of thresholds that are exceeded. So the covariance of
    # two scores is the sum, over pairs of thresholds, of P(both below) - P(below) P(below).
    joint_sums = {1: np.minimum.outer(cumulative, cumulative).sum()}
    for r in np.unique(correlations)[:-1]:
        normal = stats.multivariate_normal(cov=[[1, r], [r, 1]])
        joint_sums[r] = normal.cdf(quantile_pairs).sum()
    terms = [
        f"{a} ~~ {joint_sums[r] - cumulative.sum() ** 2:.6f}*{b}"
        for (a, b), r in correlations.stack().items()
        if a <= b
    ]
    thresholds = dict(zip(correlations, np.outer(sd, quantiles).round(6), strict=True))
    return thresholds, sg.Population("; ".join(terms))


def replicate_likert(
    method, sample_rng, method_rng, n, distribution, missing_rate, mechanism
):
    thresholds, item_population = distribution
    continuous_data = sg.generate(population, n, seed=sample_rng)
    complete_data = sg.discretize(continuous_data, thresholds)
    incomplete = mechanism(complete_data, missing_rate, sample_rng)
    treated = method(complete_data if method is complete else incomplete, method_rng)
    return sg.record(sg.fit_sem(model, treated, "MLR"), item_population.values)


likert_study = define_side_study(
    "nonnormal_likert",
    replicate_likert,
    five_imputation_methods,
    distribution={
        "symmetric": build_likert_scale([7, 24, 38, 24, 7]),
        "skewed": build_likert_scale([60, 20, 10, 6, 4]),
    },
    mechanism=paper_mechanisms,
)

# %% tags=["hide-input"]
likert_results = page.run_side_study(likert_study)
if likert_results:
    display(
        report.chart(
            likert_results,
            group_measures(likert_results, ["bias_pct", "coverage"]),
            x="distribution",
            panels="mechanism",
            start={"parameter": "Factor variance"},
            description="Five-point items, treated as numbers.",
        )
    )
else:
    page.omit_section()

# %% tags=["remove-input"]
quote_likert = page.make_quoter("nonnormal_likert")
likert_mcar = {"mechanism": "mcar", "parameter": variance_name}
symmetric_mar = {
    "distribution": "symmetric",
    "mechanism": ["mar_head", "mar_tail"],
    "parameter": variance_name,
}
skewed_tail = {"distribution": "skewed", "mechanism": "mar_tail"}
page.comment(
    likert_results,
    f"""
    **Broadly, yes.** Under MCAR the forest again shrinks the factor variance, by
    {quote_likert("bias_pct", method="rf", **likert_mcar)}% over the two kinds of item. With symmetric items the two MAR
    mechanisms mirror each other, and the normal model does best: RFIML biases the factor variance by
    {quote_likert("bias_pct", method="rfiml", **symmetric_mar)}%, PMM by {quote_likert("bias_pct", method="pmm", **symmetric_mar)}%,
    CART by {quote_likert("bias_pct", method="cart", **symmetric_mar)}% and the forest by
    {quote_likert("bias_pct", method="rf", **symmetric_mar)}%. So the donor methods need no skew to fall short.

    With skewed items MAR-Tail is again the hard case, and harder than the paper's. It takes the values of about
    three in four rows whose cause is above the lowest category, and the fits become unstable: after PMM,
    {quote_likert("improper", method="pmm", times=100, **skewed_tail)}% of the replications have an improper one, and
    {quote_likert("failed", method="pmm", times=100, **skewed_tail)}% are left out as failed. A few
    wild estimates then dominate the mean bias, as the long bars show, so read the coverage instead. RFIML covers
    the factor variance {quote_likert("coverage", method="rfiml", parameter=variance_name, **skewed_tail)}% of the time,
    PMM {quote_likert("coverage", method="pmm", parameter=variance_name, **skewed_tail)}% and the forest
    {quote_likert("coverage", method="rf", parameter=variance_name, **skewed_tail)}%, in the same order as with continuous data.
    """,
)

# %% [markdown]
# ### Does two-stage ML beat robust FIML?
#
# Two-stage ML estimates the means and covariances by EM, fits the model to them, and corrects the
# standard errors for the missing values and for nonnormality. Ours is lavaan's `robust.two.stage`. We
# give it the same samples as RFIML.


# %% tags=["study", "hide-input"]
def make_estimator(missing):
    def method(data, rng):
        return sg.fit_sem(model, data, "MLR", missing)

    return method


def replicate_estimator(
    method, sample_rng, method_rng, n, distribution, missing_rate, mechanism
):
    skewness, kurtosis = distribution
    complete_data = sg.generate(
        population, n, skewness=skewness, kurtosis=kurtosis, seed=sample_rng
    )
    fit = method(mechanism(complete_data, missing_rate, sample_rng), method_rng)
    return sg.record(fit, population.values)


two_stage_study = define_side_study(
    "nonnormal_two_stage",
    replicate_estimator,
    {"rfiml": make_estimator("fiml"), "two_stage": make_estimator("two_stage")},
    distribution=paper_shapes,
    mechanism=paper_mechanisms,
)

# %% tags=["hide-input"]
two_stage_results = page.run_side_study(two_stage_study)
if two_stage_results:
    display(
        report.chart(
            two_stage_results,
            group_measures(two_stage_results, ["coverage", "se_bias_pct", "bias_pct"]),
            x="mechanism",
            panels="distribution",
            description="Two-stage ML beside robust FIML.",
        )
    )
else:
    page.omit_section()

# %% tags=["remove-input"]
quote_two_stage = page.make_quoter("nonnormal_two_stage")
skewed_paths = {"distribution": ["mild", "moderate", "severe"], "parameter": path_names}
tail_variances = skewed_paths | {"mechanism": "mar_tail", "parameter": variance_name}
page.comment(
    two_stage_results,
    f"""
    **No.** Its estimates are nearly RFIML's, and share their faults. Under MAR-Tail with skewed data it
    biases the factor variance by {quote_two_stage("bias_pct", method="two_stage", **tail_variances)}%, and RFIML by
    {quote_two_stage("bias_pct", method="rfiml", **tail_variances)}%. Its standard errors are smaller, when
    RFIML's are already too small: for the paths, over the three levels of skew and the three mechanisms, they are off by
    {quote_two_stage("se_bias_pct", method="two_stage", **skewed_paths)}% against
    {quote_two_stage("se_bias_pct", method="rfiml", **skewed_paths)}%. So its intervals cover
    {quote_two_stage("coverage", method="two_stage", **skewed_paths)}% of the time, and RFIML's
    {quote_two_stage("coverage", method="rfiml", **skewed_paths)}%. It is a simple way to include
    [auxiliary variables](inclusive_cfa.html#does-two-stage-ml-match-inclusive-imputation).
    """,
)

# %% [markdown]
# ### Do the trees win where there is an interaction?
#
# The case for trees is that they find interactions that the imputation model does not state. The
# paper's population has none, so this study uses a moderated regression instead,
# `y = 0.3 x + 0.3 z + 0.4 xz + e`. The predictors are standard normal and correlate 0.3, and `e` has a
# standard deviation of 0.75. Either the outcome `y` loses 30% of its values, mostly where `x` is
# high, or the moderator `z` does, mostly where `y` is high.
#
# The design favours the trees: the interaction is strong, no predictor is irrelevant, and rows are
# deleted in random order, which leaves donors everywhere. The four imputers see only `x`, `z` and `y`,
# and the product is computed from each of their 20 imputations. RFIML and "NORM + product" are given
# the product as one more variable, which is missing wherever `z` is.

# %% tags=["study", "hide-input"]
moderation_slopes = {"y ~ x": 0.3, "y ~ z": 0.3, "y ~ xz": 0.4}
predictor_population = sg.Population("x ~~ 0.3*z")


def add_product(data):
    return data.assign(xz=data.x * data.z)


def make_product_imputer(name, **settings):
    def method(data, rng):
        imputed = sg.impute(data[["x", "z", "y"]], name, 20, rng, **settings)
        return [add_product(data_set) for data_set in imputed]

    return method


def replicate_interaction(method, sample_rng, method_rng, n, incomplete_variable):
    data = add_product(sg.generate(predictor_population, n, seed=sample_rng))
    prediction = data[["x", "z", "xz"]] @ list(moderation_slopes.values())
    data["y"] = prediction + sample_rng.normal(scale=0.75, size=n)
    if method is not complete:
        data = sg.mar_ranked(
            data, incomplete_variable, 0.3, end="tail", order="random", seed=sample_rng
        )
    treated = method(add_product(data), method_rng)
    return sg.record(sg.fit_sem("y ~ x + z + xz", treated, "MLR"), moderation_slopes)


interaction_methods = {
    "complete": complete,
    "rfiml": rfiml,
    "norm_product": make_imputer("norm", m=20),
    "norm": make_product_imputer("norm"),
}
# With one incomplete variable, the first sweep is already a draw from the final model.
interaction_methods |= {
    name: make_product_imputer(name, sweeps=1) for name in ["pmm", "cart", "rf"]
}
interaction_study = sg.Study(
    "nonnormal_interaction",
    replicate_interaction,
    {
        "n": [300, 1000],
        "incomplete_variable": {"outcome": {"y": "x"}, "moderator": {"z": "y"}},
    },
    interaction_methods,
    side_replications,
    seed,
)

# %% tags=["hide-input"]
interaction_results = page.run_side_study(interaction_study)
if interaction_results:
    display(
        report.chart(
            interaction_results,
            ["bias_pct", "coverage", "rmse"],
            x="n",
            panels="incomplete_variable",
            start={"parameter": "y ~ xz"},
            description="The slopes of a moderated regression; that of xz is the interaction.",
        )
    )
else:
    page.omit_section()

# %% tags=["remove-input"]
quote_interaction = page.make_quoter("nonnormal_interaction")
product_slope = {"parameter": "y ~ xz"}
missing_outcome = product_slope | {"incomplete_variable": "outcome"}
missing_moderator = {"incomplete_variable": "moderator", "parameter": "y ~ x"}
page.comment(
    interaction_results,
    f"""
    **Yes, over imputers that lack the product.** NORM biases the interaction by
    {quote_interaction("bias_pct", method="norm", **product_slope)}% and PMM by
    {quote_interaction("bias_pct", method="pmm", **product_slope)}%. CART biases it by
    {quote_interaction("bias_pct", method="cart", **product_slope)}% and the forest by
    {quote_interaction("bias_pct", method="rf", **product_slope)}%, and their biases about halve from
    300 rows to 1,000.

    If the *outcome* is incomplete, stating the product is better still. RFIML is then unbiased
    ({quote_interaction("bias_pct", method="rfiml", **missing_outcome)}%) and covers
    {quote_interaction("coverage", method="rfiml", **missing_outcome)}% of the time, against CART's
    {quote_interaction("coverage", method="cart", **missing_outcome)}%. If the *moderator* is incomplete,
    the product is too, and treating it as one more normal variable goes wrong. RFIML then biases the
    slope of x by {quote_interaction("bias_pct", method="rfiml", **missing_moderator)}%, and the forest by
    {quote_interaction("bias_pct", method="rf", **missing_moderator)}%. There the trees are the best of these
    methods: over the three slopes the forest covers
    {quote_interaction("coverage", method="rf", incomplete_variable="moderator")}% of the time, CART
    {quote_interaction("coverage", method="cart", incomplete_variable="moderator")}% and RFIML
    {quote_interaction("coverage", method="rfiml", incomplete_variable="moderator")}%. We did not try methods that
    derive the imputation model from the moderated regression itself.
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
    - If the gaps are spread over the whole range, robust FIML, NORM and PMM all give good estimates.
    - Do not use mice's random forest for a factor model. It shrinks the factors even under MCAR.
    - If the model has an interaction, give its product to FIML or to the imputer. If a variable in that
      product is incomplete, trees do better.
    - Before you choose a donor method, plot the gaps against their predictors. Where a region has no
      observed cases, donors will understate variances, however large the sample.
    - With severe skew, expect intervals to be somewhat too narrow even if nothing is missing.
    - Under MAR-Tail, run one method of each family. If they disagree, your conclusion rests on how
      the tail is filled in, and you should say so.
    """,
)
