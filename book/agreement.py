# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Agreement with other software
#
# The three papers used R and SAS. This book uses its own Python library, so a replication means
# little unless that library computes the same things. Here it is run on fixed data sets and
# compared with results saved from other software. Our side is computed when the page
# is built, unless a table says otherwise. The saved results, with their scripts, data, options and
# software versions, are in `book/reference/`.

# %% tags=["hide-input"]
import sys
from importlib.util import find_spec

import pandas as pd
from IPython.display import Markdown

from semgaps import report
from semgaps.project import find_book_directory

sys.path.insert(0, str(find_book_directory() / "book" / "reference"))
import cases

PARAMETER_COLUMNS = {"est": "Estimates", "se": "Standard errors"}
LAVAAN_COLUMNS = PARAMETER_COLUMNS | {"fit": "Fit"}
DATA_LABELS = {
    "paper1_complete.csv": "Skewed sample",
    "paper1_mar_tail.csv": "Skewed, incomplete",
    "paper2_incomplete.csv": "Normal, incomplete",
    "holzinger.csv": "Three-factor CFA",
    "democracy.csv": "Equal loadings",
    "mimic.csv": "Covariates, incomplete",
}


def show_differences(comparisons, columns, title, note="", folded=False):
    """Show the maximum absolute difference for each case and quantity."""
    differences = {
        name: cases.compute_max_differences(comparison)
        for name, comparison in comparisons.items()
    }
    table = pd.DataFrame(differences).T[list(columns)].rename(columns=columns)
    return report.show(
        table.map("{:.0e}".format).rename_axis(index="Case", columns=None),
        title,
        note=f"Largest absolute differences; 1e-06 is one in the sixth decimal place. {note}",
        folded=folded,
    )


def format_case_name(key):
    return key.replace("_", " ").capitalize()


# %% [markdown]
# ## Structural equation models: lavaan
#
# Fitting a model involves no chance, so the numbers should match to many decimals. "Fit" covers the
# test statistics, log-likelihoods and fit indices. For the first table, [lavaan](#rosseel-2012)'s
# solutions were refined beyond the point at which its optimiser stops. In the second they were not,
# and the differences are larger.

# %% tags=["hide-input"]
refined_comparisons = {
    f"{DATA_LABELS[case['data']]}, {case['estimator']}": cases.compare_with_lavaan(
        case
    )[1]
    for case in map(cases.load_case, cases.REFINED_CASES)
}
show_differences(
    refined_comparisons,
    LAVAAN_COLUMNS,
    "Against lavaan",
    note="Missing values are handled by FIML.",
)

# %% tags=["hide-input"]
unrefined_comparisons = {
    format_case_name(key): cases.compare_with_lavaan(case)[1]
    for key, case in cases.load_case("lavaan_models").items()
}
show_differences(
    unrefined_comparisons,
    LAVAAN_COLUMNS,
    f"{len(unrefined_comparisons)} further kinds of model",
    note="The cases with auxiliary variables were fitted through semTools.",
    folded=True,
)

# %% tags=["hide-input"]
show_differences(
    {
        DATA_LABELS[case["data"]]: cases.compare_with_lavaan_em(case)
        for case in map(cases.load_case, ["paper1_em", "paper2_em"])
    },
    {"mean": "Means", "covariance": "Covariances", "logl": "Log-likelihood"},
    "Moments of incomplete data, by EM",
    folded=True,
)

# %% [markdown]
# ## Imputation: mice and Amelia
#
# Imputations are random, so only their distributions can agree. We impute one skewed data set many
# times, as did [mice](#van-buuren-2011) and [Amelia](#honaker-2011), and take the means and
# covariances of every completed version. For each of those moments, $z$ is the difference between
# our average and theirs, divided by its Monte Carlo error. The largest of some fifty $|z|$ is
# usually between 2 and 3 by chance, and we require it to be under 4.
#
# To show that the check can fail, the last column compares our method with the nearest *wrong* one
# in R.

# %% tags=["hide-input"]
R_LABELS = {
    "amelia": "Amelia",
    "norm": "mice norm",
    "pmm": "mice pmm",
    "cart": "mice cart",
    "rf_randomForest": "mice rf (randomForest)",
    "rf_ranger": "mice rf (ranger)",
}


def compute_nearest_wrong_z(method):
    """Return the maximum |z| against the nearest R method that has another model."""
    same_model = cases.R_IMPUTERS[method]
    if method in ("norm", "mcmc"):
        same_model = ["amelia", "norm"]
    return min(
        cases.compare_with_r_imputer(method, r_method)[0]
        for r_method in R_LABELS
        if r_method not in same_model
    )


def compare_imputers(method, r_method):
    max_z, sd_ratio = cases.compare_with_r_imputer(method, r_method)
    return {
        "Ours": report.label(method),
        "In R": R_LABELS[r_method],
        "Largest |z|": max_z,
        "Spread": sd_ratio,
        "Wrong method's |z|": compute_nearest_wrong_z(method),
    }


report.show(
    pd.DataFrame(
        compare_imputers(method, r_method)
        for method, r_methods in cases.R_IMPUTERS.items()
        for r_method in r_methods
    ),
    "Against mice and Amelia",
    note="Spread is the median ratio of our standard deviation between imputations to theirs, and"
    " should be near 1. The two normal-model methods do not count as wrong for each other.",
    digits=2,
)

# %% [markdown]
# MCMC stands in for SAS's PROC MI, which we have not run. It is checked against mice's `norm`, a
# different algorithm for the same model.
#
# ### The forest where two claims fail
#
# Claims J13 and J27 of [Imputing skewed data](nonnormal_mi.ipynb) turn on the forest's standard errors
# in one cell each. We gave new samples from those cells to our forest and to mice's. Both made five
# imputations of five sweeps, since mice is slow. This table shows the saved results of both sides.


# %% tags=["hide-input"]
def compare_forests(rows, column):
    differences = rows[column] - rows[f"mice_{column}"]
    return {
        "Samples": len(rows),
        "Ours": rows[column].mean(),
        "mice": rows[f"mice_{column}"].mean(),
        "Difference": differences.mean(),
        "Monte Carlo error": differences.sem(),
    }


report.show(
    pd.DataFrame(
        {"Claim": claim, "Mean of": quantity} | compare_forests(rows, column)
        for claim, rows in cases.load_data("mice_forest.csv").groupby("claim")
        for column, quantity in PARAMETER_COLUMNS.items()
    ),
    "Against mice's forest, on the same samples",
    note="J13 concerns the loading of x3, and J27 the path from f1 to f2.",
)

# %% [markdown]
# All four differences are within two Monte Carlo errors, so the misses are not peculiar to our forest.
# In J27's cell the check is rough: it rules out only a difference of over 15% in the standard errors.
#
# ## Pooling: mice, mitml and semTools
#
# Given the same ten imputed data sets, pooling involves no chance either.

# %% tags=["hide-input"]
show_differences(
    {"Two-factor CFA": cases.compare_with_mice_pooling()},
    PARAMETER_COLUMNS | {"df": "Degrees of freedom", "fmi": "Missing information"},
    "Rubin's rules, against mice",
)

# %% tags=["hide-input"]
show_differences(
    {name: cases.compare_with_mitml(name) for name in ["D1", "D2", "D3", "D4"]},
    {"statistic": "Statistic", "df2": "Denominator df", "pvalue": "p-value"},
    "Pooled tests, against mitml",
    note="The saved D4 was computed in R from its definition, with a refined fit to the stacked data.",
)

# %% tags=["hide-input"]
show_differences(
    {
        format_case_name(key): cases.compare_with_semtools(case)
        for key, case in cases.load_case("semtools_measures").items()
    },
    {"chisq": "χ²", "cfi": "CFI", "tli": "TLI", "rmsea": "RMSEA"},
    "Pooled fit indices, against semTools",
    note="The indices come from the pooled statistic D3. For imputed covariates, semTools was given"
    " the baseline model explicitly.",
)

# %% [markdown]
# ## Partial least squares: seminr
#
# The case is the customer satisfaction model of [Tenenhaus et al. (2005)](#tenenhaus-2005), on
# their mobile phone survey. We do not distribute those data, but read them from the Python package
# `seminr`.

# %% tags=["hide-input"]
PLS_CASES = {"PLS": "mobi_pls", "Consistent PLS": "mobi_plsc"}
PLS_COLUMNS = {
    "paths": "Paths",
    "loadings": "Loadings",
    "weights": "Weights",
    "ave": "AVE",
    "composite_reliability": "Reliability",
    "r2": "R²",
}
if find_spec("seminr"):
    pls_comparisons = {
        label: cases.compare_with_seminr(cases.load_case(name))
        for label, name in PLS_CASES.items()
    }
    pls_output = show_differences(pls_comparisons, PLS_COLUMNS, "Against seminr in R")
else:
    pls_output = Markdown(
        "**This comparison was skipped**, because `seminr` was not installed when the page was"
        " built. Run `pip install seminr` and build again to see it."
    )
pls_output

# %% [markdown]
# ## A second opinion in Python: semopy
#
# These fits are by ordinary maximum likelihood on complete data, against results saved from semopy
# 2.3.11. Its optimiser stops earlier than ours, so expect about three decimals. We do not use it as
# a check on FIML or on robust standard errors, where its defaults disagree with lavaan.

# %% tags=["hide-input"]
show_differences(
    {
        DATA_LABELS[case["data"]]: cases.compare_with_semopy(name)
        for name, case in cases.load_case("semopy_ml").items()
    },
    PARAMETER_COLUMNS,
    "Against semopy",
)

# %% [markdown]
# ## Where we differ on purpose
#
# ### From mice and Amelia
#
# - **Units do not matter.** mice ignores a predictor whose variance is below a fixed limit, so a
#   variable in small units can silently drop out. We apply its limits to standardised values.
# - **The best predictor is kept.** mice drops a predictor that correlates 0.99 or more with the
#   variable being imputed, which biases their relation. We keep it, and where the others explain
#   98% of a variable, our forest tries every predictor at each split.
# - **Every missing value is imputed.** mice does not impute constant or collinear columns, and
#   Amelia returns wholly empty rows still empty. We fill them.
# - **Chains start where they can move.** If two incomplete variables correlate 0.95 or more, chains
#   that start at random barely leave their start. We start them from the normal model.
# - **Scores do not predict their own items.** A sum or mean of the available items implies false
#   values for the missing ones. We leave any linear function of other columns out of the imputation
#   model, and compute its missing values from the imputed items.
# - **Categories are imputed with parameter uncertainty.** mice draws no coefficients for a column
#   with more than two levels. We fit each logistic model to a Bayesian bootstrap sample, under a
#   weak prior. The distributions agree with mice's, and vary more between imputations.
# - **A pair that is never observed together is not fitted.** Its imputed covariance is arbitrary.
#   `fit_sem` treats the missing values of those variables by FIML, and pools by D2 or D4.
#
# ### From lavaan
#
# - **A flat maximum is still a maximum.** Where the likelihood is nearly level, lavaan may stop short
#   and report no convergence, while we go on to the top. We gave lavaan 0.6-14 the six most extreme fits
#   of 100 replications in the first study's hardest forest cell, which hold its two wildest. It gave
#   up on those two, whose standard errors are in the thousands, at the same chi-square as ours. It
#   accepted the other four, with standard errors of 6 to 27, like ours (`book/reference/wild_fits.py`).
# - **An impossible distribution is refused.** When Fleishman's method cannot reach the skewness and
#   kurtosis that were asked for, lavaan warns and carries on. We stop.
#
# The manual lists the other differences in fitting:
# [from lavaan](../docs/models.md#where-fitting-differs-from-lavaan),
# [from semTools and mitml](../docs/models.md#pooled-fit) and [from seminr](../docs/models.md#pls).
#
# The test suite checks the tables on this page with fixed tolerances. It also runs whole cells
# of the first two studies, from generating to pooling, against the same cells run in R.
