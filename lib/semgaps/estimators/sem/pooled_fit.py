"""The result of fitting a model to imputed data sets."""

import functools
from collections.abc import Hashable, Mapping

import numpy as np
import pandas as pd

from semgaps.estimators.estimates import Estimates, compute_wald_columns, is_fixed_parameter
from semgaps.estimators.pooling import PooledEstimates, PooledTest, rubin
from semgaps.estimators.sem.base_fit import BaseFit
from semgaps.estimators.sem.pooled_measures import PooledFitTests
from semgaps.estimators.sem.sem_fit import SemFit, build_parameter_table, select_estimates
from semgaps.estimators.sem.solution import Solution


class PooledFit(BaseFit):
    """A model fitted to each imputed data set, and pooled over the fits that converged.

    Attributes
    ----------
    n : int
        The number of rows used in each.
    dropped : int
        The number of rows not used, because they have no group label.
    failed : int
        The number of fits that did not converge.
    improper : int
        The number of fits that converged to an inadmissible solution.
    converged : bool
        Whether `failed` is 0.
    admissible : bool
        Whether `improper` is 0.
    reference_levels : dict
        The reference level of each categorical column that is dummy coded.
    """

    def __init__(self, solutions: list[Solution], dropped: int = 0) -> None:
        self._fits = [SemFit(solution, dropped) for solution in solutions]
        self.dropped = dropped
        self.n = solutions[0].sample.row_count
        self.failed = sum(not fit.converged for fit in self.fits)
        self.improper = sum(fit.converged and not fit.admissible for fit in self.fits)
        self.converged = self.failed == 0
        self.admissible = self.improper == 0
        self.reference_levels: dict[str, object] = {}
        self._model = solutions[0].model
        # If no fit converged, the last iterates are shown.
        self._solutions = [solution for solution in solutions if solution.converged] or solutions
        self._tests = PooledFitTests(self._solutions)

    @property
    def fits(self) -> list[SemFit]:
        """The fit to each data set."""
        return self._fits

    @property
    def undetermined(self) -> list[str]:
        """The parameters without an estimate, as some variables are never observed together."""
        return self.fits[0].undetermined

    @property
    def group_sizes(self) -> dict[Hashable, int]:
        """The number of rows in each group of the first data set. It is empty without groups."""
        return self.fits[0].group_sizes

    @functools.cached_property
    def parameters(self) -> pd.DataFrame:
        """As for one fit, with ``df``, ``fmi``, ``riv`` and the ``*_barnard_rubin`` forms."""
        pooled = self._pool_estimates()
        small_sample = self._pool_estimates(max(self.n - self._model.parameter_count, 1))
        columns = compute_wald_columns(pooled.est, pooled.se, pooled.df)
        columns |= {"df": pooled.df, "fmi": pooled.fmi, "riv": pooled.riv}
        columns |= {"df_barnard_rubin": small_sample.df, "fmi_barnard_rubin": small_sample.fmi}
        return build_parameter_table(self._model, columns, self._solutions)

    @property
    def tests(self) -> Mapping[str, PooledTest]:
        """The tests ``"D2"``, ``"D3"`` and ``"D4"``, and under MLR ``"D2_scaled"`` and so on.

        Each has ``statistic``, ``df1``, ``df2``, ``pvalue`` and ``riv``. Where the formula of D3
        gives a negative value, its statistic and p-value are NaN; use D4 then.
        """
        return self._tests

    @functools.cached_property
    def measures(self) -> dict[str, float]:
        """The test and the fit indices, with the same keys as for one fit.

        ``chisq`` is ``df`` times D3, and the log-likelihoods and the SRMR are evaluated at the
        pooled estimates. If D3 is undefined or its ``riv`` is negative, they come from D4 and the
        fit to the stacked data instead.
        """
        return self._tests.compute_measures()

    @property
    def estimates(self) -> Estimates:
        """The free and defined parameters, as a simulation records them."""
        pooled = self._pool_estimates()
        return select_estimates(self._model, pooled.est, pooled.se, pooled.df)

    def __repr__(self) -> str:
        counts = f"{len(self.fits)} data sets, {self.failed} failed, {self.improper} improper"
        return f"<PooledFit: {counts}>"

    def _pool_estimates(self, df_complete: float = np.inf) -> PooledEstimates:
        """Apply Rubin's rules to every term and every defined parameter."""
        results = np.array([solution.compute_estimates() for solution in self._solutions])
        estimates = results[:, 0]
        variances = results[:, 1]
        # The moments of fixed covariates differ between data sets, by imputation or by rounding.
        # They are not estimated, so that difference must not give them a standard error.
        is_fixed = is_fixed_parameter(estimates, np.sqrt(variances)).all(axis=0)
        variances[:, is_fixed] = 0
        fixed_values = estimates[:, is_fixed]
        estimates[:, is_fixed] = fixed_values[0] + (fixed_values - fixed_values[0]).mean(axis=0)
        return rubin(estimates, variances, df_complete)
