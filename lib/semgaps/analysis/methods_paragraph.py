"""Write the paragraph on missing data and estimation for a paper's methods section."""

from collections.abc import Iterator
from importlib.metadata import version

import pandas as pd

from semgaps.analysis.comparison import Comparison
from semgaps.analysis.dataset import Dataset
from semgaps.analysis.estimates import format_parameter_phrases
from semgaps.analysis.fitters import PlsFitter, SemFitter
from semgaps.analysis.methods import get_full_name
from semgaps.analysis.missingness import count_patterns
from semgaps.analysis.primary import PrimaryAnalysis
from semgaps.analysis.sections.elements import format_count
from semgaps.estimators import PlsFit
from semgaps.imputers import METHODS, MULTIPLE_METHOD_NAMES
from semgaps.report import format_list
from semgaps.syntax import list_variables, parse_model

# Each is formatted with the method's options.
_IMPUTATION_DESCRIPTIONS = {
    "norm": "a multivariate normal model, fitted by EM to a bootstrap sample for each imputation",
    "mcmc": "data augmentation under a multivariate normal model ({burn_in} burn-in iterations,"
    " and {thin} between imputations)",
    "pmm": "chained equations with predictive mean matching ({donors} donors, {sweeps} iterations)",
    "cart": "chained equations with classification and regression trees ({sweeps} iterations)",
    "rf": "chained equations with random forests ({trees} trees, {sweeps} iterations)",
}
_OTHER_DESCRIPTIONS = {
    "rfiml": "we used full-information maximum likelihood",
    "em": "we estimated the indicators' correlations by the EM algorithm",
    "listwise": "we deleted the incomplete cases",
    "mean": "we replaced each missing value by its variable's mean",
}


def write_methods_paragraph(
    comparison: Comparison, primary: PrimaryAnalysis, changes: pd.DataFrame
) -> str:
    """Describe the sample, its missing values, their treatment, the estimator and the software.

    Parameters
    ----------
    comparison : Comparison
    primary : PrimaryAnalysis
    changes : DataFrame
        As returned by `find_changed_conclusions`.
    """
    dataset = comparison.dataset
    sentences = [*_describe_sample(dataset), *_describe_missing_values(dataset)]
    if dataset.has_missing_values:
        sentences += _describe_treatment(comparison, primary)
    sentences += _describe_estimation(comparison, primary)
    sentences += _describe_other_methods(comparison, primary, changes)
    is_random = primary.method in MULTIPLE_METHOD_NAMES or isinstance(primary.fit, PlsFit)
    is_random |= "mc_lower" in comparison.estimates
    seed = f", with the random seed {comparison.seed}" if is_random else ""
    sentences.append(f"The analysis used semgaps {version('semgaps')}{seed}.")
    return " ".join(sentences)


def _describe_sample(dataset: Dataset) -> Iterator[str]:
    yield f"The data had {format_count(len(dataset.data) + dataset.unlabeled_count, 'case')}."
    if dataset.unlabeled_count:
        count = format_count(dataset.unlabeled_count, "case")
        yield f"We excluded {count} with no value of {dataset.group}."
    if dataset.group is not None:
        groups = format_list(f"{name} (n = {size:,})" for name, size in dataset.group_sizes.items())
        yield f"The groups, by {dataset.group}, were {groups}."


def _describe_missing_values(dataset: Dataset) -> Iterator[str]:
    data = dataset.model_data
    is_missing = data.isna()
    rates = is_missing.mean()
    if not rates.any():
        yield f"The model's {len(rates)} observed variables had no missing values."
        return
    is_complete = ~is_missing.any(axis=1)
    yield (
        f"On the model's {len(rates)} observed variables, {rates.mean():.1%} of the values were"
        f" missing, from {rates.min():.1%} to {rates.max():.1%} ({rates.idxmax()}) of a variable,"
        f" in {format_count(len(count_patterns(data)), 'pattern')}."
    )
    yield f"The number of complete cases was {is_complete.sum():,} ({is_complete.mean():.1%})."


def _describe_treatment(comparison: Comparison, primary: PrimaryAnalysis) -> Iterator[str]:
    dataset = comparison.dataset
    method = primary.method
    mechanism = "completely at random" if method in ("listwise", "mean") else "at random"
    assumption = f"Assuming that the values were missing {mechanism},"
    auxiliary = format_list(dataset.auxiliary)
    if method not in MULTIPLE_METHOD_NAMES:
        correlates = ""
        if method == "rfiml" and auxiliary:
            correlates = f", with {auxiliary} as auxiliary variables (saturated correlates)"
        elif method == "rfiml":
            correlates = ", with no auxiliary variables"
        yield f"{assumption} {_OTHER_DESCRIPTIONS[method]}{correlates}."
        return
    description = _IMPUTATION_DESCRIPTIONS.get(method, METHODS[method].label)
    yield (
        f"{assumption} we created {comparison.imputation_count:,} imputed data sets by"
        f" {description.format(**METHODS[method].options)}."
    )
    if dataset.data.select_dtypes("category").isna().any(axis=None):
        yield "Categorical variables were imputed as categories."
    others = f"the auxiliary variables {auxiliary}" if auxiliary else "no auxiliary variables"
    separately = ", and was fitted in each group separately" if dataset.group else ""
    yield f"The imputation model had all the model's observed variables and {others}{separately}."
    estimates = comparison.estimates
    fmi = estimates.fmi[(estimates.method == method) & estimates.free].max()
    yield (
        "Estimates were pooled by Rubin's rules; the largest fraction of missing information was"
        f" {fmi:.2f}."
    )


def _describe_estimation(comparison: Comparison, primary: PrimaryAnalysis) -> Iterator[str]:
    dataset = comparison.dataset
    fitter = comparison.fitter
    fit = primary.fit
    for name, level in dataset.reference_levels.items():
        if name in dataset.variables:
            yield f"The variable {name} was dummy coded, with {level} as the reference category."
    cases = format_count(fit.n, "case")
    if fit.dropped:
        cause = "incomplete" if primary.method == "listwise" else "with no observed value"
        cases += f" (excluding {fit.dropped:,} {cause})"
    if isinstance(fitter, PlsFitter):
        yield (
            f"The model was fitted to {cases} by partial least squares with the path weighting"
            f" scheme, and standard errors came from {fitter.resample_count:,} bootstrap resamples"
            " of each data set."
        )
    else:
        yield (
            f"The model was fitted to {cases} by maximum likelihood, with robust (sandwich)"
            " standard errors and the Yuan-Bentler scaled test."
        )
        yield from _describe_constraints(fitter)
    if "mc_lower" in comparison.estimates:
        yield "Intervals for defined parameters were obtained by the Monte Carlo method."
    result = comparison.results[primary.method]
    if result.failed_count:
        yield f"Of {result.fit_count} fits, {result.failed_count} failed and were left out."
    if result.improper_count:
        yield "At least one solution was improper."


def _describe_constraints(fitter: SemFitter) -> Iterator[str]:
    _, factors = list_variables(parse_model(fitter.model, group_index=0))
    if fitter.defaults not in (None, "sem"):
        yield f"Parameters that the model did not name followed lavaan's {fitter.defaults}()."
    if factors and fitter.std_lv:
        yield "Factors were scaled by fixing their variances, or residual variances, at 1."
    if len(factors) > 1 and fitter.orthogonal:
        yield "Covariances among factors were fixed at 0 unless the model named them."
    if fitter.group_equal:
        yield f"The {format_list(fitter.group_equal)} were constrained to be equal across groups."
    elif fitter.group is not None:
        yield "No class of parameters was constrained to be equal across groups."


def _describe_other_methods(
    comparison: Comparison, primary: PrimaryAnalysis, changes: pd.DataFrame
) -> Iterator[str]:
    others = [method for method in comparison.fits if method != primary.method]
    if not others or not comparison.dataset.has_missing_values:
        return
    check = f"As a check, we repeated the analysis by {format_list(map(get_full_name, others))}"
    if changes.empty:
        yield f"{check}. No conclusion changed, as judged by whether a 95% interval included 0."
    else:
        methods = format_list(map(get_full_name, changes.method.unique()))
        parameters = format_list(format_parameter_phrases(changes, comparison.estimates).unique())
        yield (
            f"{check}. As judged by the 95% intervals, the conclusion about {parameters} changed"
            f" under {'at least one of ' if changes.method.nunique() > 1 else ''}{methods}."
        )
