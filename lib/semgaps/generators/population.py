"""A population, described by a model in which every parameter has a value."""

import functools
from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np
import pandas as pd

from semgaps.errors import InputError
from semgaps.syntax import (
    Definitions,
    Term,
    apply_equalities,
    build_ram_index,
    build_ram_matrices,
    list_variables,
    parse_model,
)

MAX_POPULATION_VARIABLES = 1000
_TOLERANCE = 1e-10


class PopulationValue(float):
    """A parameter's value that keeps a reference to its population.

    `semgaps.record` uses the reference to express the value under a fitted model's identification.
    It is stored on each number, and not on ``Population.values``, so that it survives in any subset
    or copy of that dict. ``float(value)`` and arithmetic give plain numbers.

    Attributes
    ----------
    model : str
        The population's model.
    name : str
        The parameter's name in that model.
    """

    __slots__ = ("model", "name")
    model: str
    name: str

    def __new__(cls, value: float, model: str, name: str) -> Self:
        """Attach `model` and `name` to `value`."""
        instance = super().__new__(cls, value)
        instance.model = model
        instance.name = name
        return instance

    def __reduce__(self) -> tuple[type[Self], tuple[float, str, str]]:
        return type(self), (float(self), self.model, self.name)


@dataclass
class Population:
    """The means and covariances that a fully specified model implies.

    Parameters
    ----------
    model : str
        lavaan syntax with a number on every term. Omitted covariances and intercepts are 0. An
        omitted variance is solved for, so that its variable has a total variance of 1: standardised
        loadings and paths are enough. To label a term for ``:=``, write ``0.5*x + a*x``.

    Attributes
    ----------
    mean, covariance : pandas.Series, pandas.DataFrame
        The moments of the observed variables.
    joint_mean, joint_covariance : pandas.Series, pandas.DataFrame
        The moments of the observed and the latent variables.
    terms : list of Term
        The relations of the model, and the solved variances, each with its value.
    values : dict
        The value of each parameter, defined ones included, named as in results. Give it, or a
        subset of it, to `record`, which converts it to the fitted model's identification.

    Examples
    --------
    >>> population = Population("f =~ 0.6*x1 + 0.8*x2")
    >>> population.covariance.round(2)
          x1    x2
    x1  1.00  0.48
    x2  0.48  1.00
    >>> round(population.values["x1 ~~ x1"], 2)
    0.64
    >>> Population("m ~ 0.5*x + a*x; y ~ 0.4*m + b*m; ab := a*b").values["ab := a*b"]
    0.2
    """

    model: str
    mean: pd.Series = field(init=False, repr=False, compare=False)
    covariance: pd.DataFrame = field(init=False, repr=False, compare=False)
    joint_mean: pd.Series = field(init=False, repr=False, compare=False)
    joint_covariance: pd.DataFrame = field(init=False, repr=False, compare=False)
    terms: list[Term] = field(init=False, repr=False, compare=False)
    values: dict[str, float] = field(init=False, repr=False, compare=False)

    def __post_init__(self) -> None:
        parsed = parse_model(self.model)
        observed, latent = list_variables(parsed)
        variables = observed + latent
        if not observed or len(variables) > MAX_POPULATION_VARIABLES:
            raise InputError(
                f"The population has {len(observed):,} observed and {len(latent):,} latent "
                f"variables. Expected at least 1 observed, and at most "
                f"{MAX_POPULATION_VARIABLES:,} in all."
            )
        relations = _complete_relations(parsed, variables)
        index = build_ram_index(relations, variables)
        stated = np.array([term.value for term in relations], dtype=float)
        paths, psi, intercepts = build_ram_matrices(index, stated, len(variables))
        effects = _compute_total_effects(paths)
        psi = _solve_variances(psi, effects, variables)

        labels = pd.Index(variables)
        self.joint_mean = pd.Series(effects @ intercepts, labels)
        self.joint_covariance = pd.DataFrame(effects @ psi @ effects.T, labels, labels)
        self.mean = self.joint_mean.iloc[: len(observed)]
        self.covariance = self.joint_covariance.iloc[: len(observed), : len(observed)]
        _check_positive_definite(psi, self.covariance.to_numpy())

        term_values = np.where(np.isnan(stated), psi.diagonal()[index.row], stated)
        self.terms = [
            replace(term, value=value) if term.value is None else term
            for term, value in zip(relations, term_values.tolist(), strict=True)
        ]
        definitions = Definitions([term for term in parsed if term.op == ":="], relations)
        all_values = np.concatenate([term_values, definitions.evaluate(term_values)])
        self.values = {
            term.name: PopulationValue(value, self.model, term.name)
            for term, value in zip(relations + definitions.terms, all_values, strict=True)
        }


@functools.lru_cache(maxsize=128)
def build_population(model: str) -> Population:
    """Return the population of `model` from a cache. Callers must not modify it."""
    return Population(model)


def _complete_relations(terms: list[Term], variables: list[str]) -> list[Term]:
    """Return the relations and a variance for every variable. Only variances may lack a value."""
    # lavaan's simulateData also reads a starting value as the population value.
    relations = [
        replace(term, value=term.start) if term.value is None else term
        for term in terms
        if term.is_relation
    ]
    relations, keys = apply_equalities(relations, [term for term in terms if term.op == "=="])
    term_counts = Counter(keys)
    for term, key in zip(relations, keys, strict=True):
        if term.op == "<~":
            raise term.make_error("composites ('<~') are not supported in a population")
        is_solvable = term.is_variance and term_counts[key] == 1
        if term.value is None and not is_solvable:
            variable = term.rhs or "1"
            example = (
                f"0.5*{variable} + {term.label}*{variable}" if term.label else f"0.5*{variable}"
            )
            raise term.make_error(f"{term.name!r} needs a population value, such as {example}")
    has_variance = {term.lhs for term in relations if term.is_variance}
    return relations + [Term(name, "~~", name) for name in variables if name not in has_variance]


def _compute_total_effects(paths: np.ndarray) -> np.ndarray:
    """Return ``T = inv(I - B)``, so that ``v = T (a + e)``."""
    system = np.eye(len(paths)) - paths
    # The determinant, unlike the numerical rank, does not depend on the variables' units.
    if not abs(np.linalg.det(system)) > _TOLERANCE:
        raise InputError("Impossible population: its feedback loop has no solution.")
    return np.linalg.inv(system)


def _solve_variances(psi: np.ndarray, effects: np.ndarray, variables: list[str]) -> np.ndarray:
    """Replace each NaN on the diagonal of `psi` so that its variable has a total variance of 1.

    The total variances, ``diag(T Psi T')``, are linear in the diagonal of Psi, with the
    coefficients ``T**2``.
    """
    unknown = np.flatnonzero(np.isnan(psi.diagonal()))
    psi = np.nan_to_num(psi)
    if len(unknown):
        explained = np.diag(effects @ psi @ effects.T)[unknown]
        coefficients = effects[np.ix_(unknown, unknown)] ** 2
        if not abs(np.linalg.det(coefficients)) > _TOLERANCE:
            raise InputError(
                "Impossible population: the variances in its feedback loop cannot be solved for. "
                "Give each a value."
            )
        psi[unknown, unknown] = np.linalg.solve(coefficients, 1 - explained)
    for name, variance in zip(variables, psi.diagonal(), strict=True):
        if variance < -_TOLERANCE:
            raise InputError(
                f"Impossible population: the (residual) variance of {name} would be {variance:.3g}."
            )
    return psi


def _check_positive_definite(psi: np.ndarray, covariance: np.ndarray) -> None:
    """Require a positive semidefinite `psi` and a positive definite observed `covariance`."""
    if not (
        np.isfinite(covariance).all()
        and _compute_min_scaled_eigenvalue(psi) > -_TOLERANCE
        and _compute_min_scaled_eigenvalue(covariance) > _TOLERANCE
    ):
        raise InputError(
            "Impossible population: its covariance matrix is not positive definite. "
            "Look for a correlation of 1 or more, or correlations that contradict each other."
        )


def _compute_min_scaled_eigenvalue(matrix: np.ndarray) -> float:
    scale = np.sqrt(np.where(matrix.diagonal() > 0, matrix.diagonal(), 1))
    return float(np.linalg.eigvalsh(matrix / np.outer(scale, scale))[0])
