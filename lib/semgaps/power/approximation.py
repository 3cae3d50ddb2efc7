"""Approximate power from the information in one large sample, before any simulation.

An estimate's Wald statistic is asymptotically noncentral chi-square with 1 degree of freedom and
the noncentrality ``n * effect**2``, where ``effect`` is the estimate's limit over its standard
error for one row. Its root is therefore normal with the mean ``sqrt(n) * effect``.
"""

import functools
import itertools
import math
import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import ndtr, ndtri

from semgaps._terminal import get_terminal_stream
from semgaps.errors import InputError, SampleError
from semgaps.generators import build_population
from semgaps.power.curves import CRITICAL_Z, check_target_power
from semgaps.power.parameters import classify_parameters, resolve_focal, select_default_focal
from semgaps.power.plan import Plan
from semgaps.report import ParameterNames
from semgaps.simulation import BaseStudy, record
from semgaps.syntax import parse_model

CONDITION_FACTORS = ["missing_rate", "mechanism"]
DEFAULT_TARGET_POWER = 0.8
# A smaller effect needs half a million rows, and is within the error of discretized true values.
_MIN_EFFECT = 0.004
# The approximate N may be this many times the largest `n` before it counts as out of range. The
# standard error of a product or a variance grows with its estimate, so that its Wald statistic
# varies less than a normal one, and the approximate N is up to half as large again as the true one.
_RANGE_TOLERANCE = 1.1
_RANGE_TOLERANCE_OF_KIND = {"definition": 1.6, "variance": 1.6, "loading": 1.6}
_LARGE_SAMPLE_VALUE_COUNT = 300_000
_MIN_LARGE_SAMPLE_ROW_COUNT = 10_000


@dataclass(frozen=True, repr=False)
class Approximation:
    """What is known about a planned study's power without simulating it.

    Attributes
    ----------
    plan : Plan
    design : mapping
        The levels of ``n``, ``missing_rate`` and ``mechanism``.
    method : str
        The planned method: the study's first, other than complete data.
    target_power : float
    kinds : dict of str to str
        The kind of each tested parameter, such as ``"path"``. The focal parameters come first.
    focal : list of str
        The parameters for which the study is planned.
    null : list of str
        The parameters that are 0 or nearly so, whose rejection rate is not power.
    table : pandas.DataFrame
        For each ``missing_rate``, ``mechanism``, ``method`` (complete data and the planned one) and
        ``parameter``: its ``true`` value, its ``effect``, the approximate ``power`` at the largest
        ``n``, and the ``approximate_n`` that reaches the target.
    """

    plan: Plan
    design: Mapping[str, Any]
    method: str
    target_power: float
    kinds: dict[str, str]
    focal: list[str]
    null: list[str]
    table: pd.DataFrame

    @functools.cached_property
    def names(self) -> ParameterNames:
        """The wording of the model's parameters."""
        return ParameterNames(term.name for term in parse_model(self.plan.model))

    def describe_shortfall(self) -> str:
        """Name the weakest focal parameter if the largest ``n`` is too small; else return ''."""
        rows = self.table[
            (self.table.method == self.method) & self.table.parameter.isin(self.focal)
        ]
        max_n = max(self.design["n"])
        kinds = rows.parameter.map(self.kinds)
        tolerances = kinds.map(_RANGE_TOLERANCE_OF_KIND).fillna(_RANGE_TOLERANCE)
        rows = rows[rows.approximate_n > tolerances * max_n]
        if rows.empty:
            return ""
        weakest = rows.loc[rows.approximate_n.idxmax()]
        return (
            f"The range of n does not reach target_power={self.target_power:g} for "
            f"{self.names.format_phrase(weakest.parameter)}: at the largest n, {max_n:,}, "
            f"its power is about {weakest.power:.2f}, and it needs roughly "
            f"N = {weakest.approximate_n:,.0f}. "
            "Add larger values to n, or name other parameters in focal."
        )

    def warn_of_shortfall(self) -> None:
        """Print any shortfall to the terminal, which a batch run shows before it simulates."""
        if message := self.describe_shortfall():
            print(f"semgaps: {message}", file=get_terminal_stream())


def approximate_power(
    plan: Plan, study: BaseStudy, target_power: float | None = None, focal: Sequence[str] = ()
) -> Approximation:
    """Check that a planned study can be analyzed, and approximate its power.

    The model is fitted to one large sample that has exactly the population's means and covariances,
    before and after deletion. Methods other than listwise deletion are approximated by FIML.

    Parameters
    ----------
    plan : Plan
    study : Study
        Its design has the factors ``n``, ``missing_rate`` and ``mechanism``.
    target_power : float, optional
        0.8 by default. If it is given, the largest ``n`` must reach it.
    focal : sequence of str
        Names or labels of the parameters to plan for. By default the model's defined parameters or,
        without any, its paths, then factor means, covariances or loadings.

    Raises
    ------
    InputError
        If the data cannot determine a parameter, or `target_power` is out of reach.
    """
    target = DEFAULT_TARGET_POWER if target_power is None else target_power
    check_target_power(target)
    method = next((name for name in study.methods if name != "complete"), "complete")
    table = _tabulate_effects(plan, study, method)

    complete = table[table.method == "complete"].drop_duplicates("parameter")
    kinds = classify_parameters(plan.model, complete.parameter.tolist())
    is_null = (complete["true"] == 0) | (complete.effect < _MIN_EFFECT)
    null = complete.parameter[is_null].tolist()
    focal = resolve_focal(plan.model, focal, complete.parameter.tolist(), null)
    focal = focal or select_default_focal(kinds, null)
    kinds = {name: classify_parameters(plan.model, [name])[name] for name in focal} | kinds

    table = table[table.parameter.isin(kinds)].reset_index(drop=True)
    effects = table.effect.mask(table.parameter.isin(null))
    table["power"] = compute_wald_power(effects, max(study.design["n"]))
    table["approximate_n"] = np.ceil(((CRITICAL_Z + ndtri(target)) / effects) ** 2)
    approximation = Approximation(plan, study.design, method, target, kinds, focal, null, table)
    if target_power is not None and approximation.describe_shortfall():
        raise InputError(approximation.describe_shortfall())
    return approximation


def compute_wald_power(effect: Any, n: int) -> Any:
    """Return the asymptotic power of a two-sided Wald test at the 5% level.

    Examples
    --------
    >>> compute_wald_power(np.array([0, 0.28]), 100).round(2).tolist()
    [0.05, 0.8]
    """
    mean_z = effect * math.sqrt(n)
    return ndtr(mean_z - CRITICAL_Z) + ndtr(-mean_z - CRITICAL_Z)


def _tabulate_effects(plan: Plan, study: BaseStudy, method: str) -> pd.DataFrame:
    """Return the true values and effects in each condition, with complete data and by `method`."""
    rng = np.random.default_rng(0)
    complete = _generate_exact_sample(plan, rng)
    complete_effects = _estimate_effects(plan, complete, "listwise")
    if complete_effects is None:
        raise InputError(
            "model cannot be estimated in this population, even from complete data. Look for a "
            "factor whose loadings are 0, or one with two indicators and no covariance."
        )
    parts = []
    for rate, mechanism in itertools.product(*(study.design[name] for name in CONDITION_FACTORS)):
        condition = {"missing_rate": rate, "mechanism": mechanism}
        parts.append(complete_effects.assign(**condition, method="complete"))
        if method == "complete":
            continue
        incomplete = plan.ampute(complete, mechanism, rate, rng)
        effects = _estimate_effects(
            plan, incomplete, "listwise" if method == "listwise" else "fiml"
        )
        _check_pairs(incomplete[plan.analysis_variables], list(study.methods), effects is not None)
        if effects is None:
            raise InputError(
                f"model cannot be estimated by method {method!r} at missing_rate={rate:g} and "
                f"mechanism={mechanism!r}, even from {len(complete):,} rows: too few values remain."
            )
        parts.append(effects.assign(**condition, method=method))
    return pd.concat(parts)[[*CONDITION_FACTORS, "method", "parameter", "true", "effect"]]


def _generate_exact_sample(plan: Plan, rng: np.random.Generator) -> pd.DataFrame:
    """Draw a large sample, and transform it linearly to the population's exact moments."""
    row_count = _LARGE_SAMPLE_VALUE_COUNT // len(plan.population_variables)
    population = build_population(plan.observed_population)
    data = plan.generate(max(row_count, _MIN_LARGE_SAMPLE_ROW_COUNT), rng)[population.mean.index]
    centered = (data - data.mean()).to_numpy()
    sample_root = np.linalg.cholesky(centered.T @ centered / len(data))
    transform = np.linalg.solve(sample_root.T, np.linalg.cholesky(population.covariance).T)
    return pd.DataFrame(centered @ transform, columns=data.columns) + population.mean


def _estimate_effects(plan: Plan, data: pd.DataFrame, missing: str) -> pd.DataFrame | None:
    """Return each parameter's true value and effect, or None if `data` do not determine them."""
    with warnings.catch_warnings(action="ignore"):  # The caller reports a failure, with its cause.
        try:
            fit = plan.fit(data, missing)
        except SampleError:
            return None
    if not fit.converged or np.isnan(fit.estimates.se).any():
        return None
    fields = record(fit, plan.true_values)
    names = [key.removeprefix("est|") for key in fields if key.startswith("est|")]
    if not names:
        raise InputError("model has no free parameter, so there is nothing to test.")
    est, se, true = (
        pd.Series([fields[f"{field}|{name}"] for name in names]) for field in ("est", "se", "true")
    )
    effects = est.abs() / (se * math.sqrt(len(data)))
    return pd.DataFrame({"parameter": names, "true": true, "effect": effects})


def _check_pairs(data: pd.DataFrame, methods: list[str], is_estimable: bool) -> None:
    """Refuse a pair that is never observed together, if the model or a method needs it."""
    is_observed = data.notna().to_numpy(float)
    pairs = np.argwhere(np.triu(is_observed.T @ is_observed == 0, 1))
    if len(pairs) == 0:
        return
    first, second = data.columns[pairs[0]]
    others = f" (one of {len(pairs)} such pairs)" if len(pairs) > 1 else ""
    cause = f"Under these forms {first!r} and {second!r} are never observed together{others}"
    remedy = "Change forms so that some form omits neither."
    if not is_estimable:
        raise InputError(f"{cause}, so model cannot be estimated. {remedy}")
    for method in methods:
        if method not in ("complete", "listwise", "fiml", "rfiml"):
            raise InputError(f"{cause}, but method {method!r} needs every covariance. {remedy}")
