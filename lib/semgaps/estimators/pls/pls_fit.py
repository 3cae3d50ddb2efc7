"""The result of fitting a PLS path model, with the bootstrap and pooling over imputations."""

import functools
from collections.abc import Sequence

import numpy as np
import pandas as pd

from semgaps.data import Seed
from semgaps.estimators.estimates import Estimates, compute_wald_columns
from semgaps.estimators.pls.algorithm import PlsSolution, estimate_model, estimate_resamples
from semgaps.estimators.pls.correlations import Correlations
from semgaps.estimators.pls.model import PlsModel
from semgaps.estimators.pls.summary import summarize_pls_fit
from semgaps.estimators.pooling import PooledEstimates, rubin
from semgaps.estimators.summary import Summary

# The limit on the row indices, and on the correlations, that one batch of resamples holds.
MAX_BATCH_ELEMENTS = 2**18


class PlsFit:
    """A fitted PLS path model. With imputed data, every estimate is a mean over the data sets.

    Attributes
    ----------
    n : int
        The number of rows used.
    dropped : int
        The number of rows not used: incomplete ones under listwise deletion, and wholly missing
        ones under EM.
    converged : bool
        Whether the fit converged in every data set.
    admissible : bool
        Whether no loading exceeds 1 and the correlation matrix of the constructs is positive
        semidefinite. Only PLSc can violate these conditions.
    failed : int
        The number of data sets whose fit did not converge. They are left out of the pooling.
    failed_resamples : int
        The number of bootstrap resamples that were dropped because their fit did not converge or
        was inadmissible.
    reference_levels : dict
        The reference level of each categorical column that is dummy coded.
    """

    def __init__(
        self,
        model: PlsModel,
        samples: Sequence[Correlations],
        consistent: bool,
        resample_count: int,
        seed: Seed,
        dropped: int,
    ) -> None:
        self._model = model
        self._kernel_arguments = (model.block_starts, model.is_mode_b, model.adjacency, consistent)
        self._consistent = consistent
        self._dataset_count = len(samples)
        self._resample_count = resample_count
        self.n = samples[0].row_count
        self.dropped = dropped
        self.reference_levels: dict[str, object] = {}

        equal_weights = np.ones(len(model.indicators))
        solutions = [
            estimate_model(sample.matrix, equal_weights, *self._kernel_arguments)
            for sample in samples
        ]
        converged_indices = [i for i, solution in enumerate(solutions) if solution.converged]
        self.failed = len(solutions) - len(converged_indices)
        self.converged = self.failed == 0
        # If no fit converged, the last iterates are shown.
        used_indices = converged_indices or range(len(solutions))
        self._solutions = [solutions[i] for i in used_indices]
        self.admissible = all(solution.admissible for solution in self._solutions)

        # Shape (n_used_datasets, n_parameters).
        self._parameters = np.array(
            [self._pack_parameters(s.weights, s.loadings, s.paths) for s in self._solutions]
        )
        if len(self._parameters) > 1:
            self._parameters = model.align_signs(self._parameters, self._parameters[0])

        # One array of shape (n_kept_resamples, n_parameters) for each used data set.
        self._resamples: list[np.ndarray] = []
        if resample_count:
            rng = np.random.default_rng(seed)
            self._resamples = [
                self._run_bootstrap(samples[i], solutions[i], resample_count, rng)
                for i in used_indices
            ]
        self.failed_resamples = sum(resample_count - len(kept) for kept in self._resamples)

    @property
    def weights(self) -> pd.DataFrame:
        """The construct (``lhs``), indicator (``rhs``), ``est`` and, if bootstrapped, ``se``."""
        return self._table.iloc[self._model.weight_slice].reset_index(drop=True)

    @property
    def loadings(self) -> pd.DataFrame:
        """The loadings, with the same columns as `weights`."""
        return self._table.iloc[self._model.loading_slice].reset_index(drop=True)

    @property
    def paths(self) -> pd.DataFrame:
        """The outcome (``lhs``), predictor (``rhs``), ``est`` and, if bootstrapped, ``se``."""
        return self._table.iloc[self._model.path_slice].reset_index(drop=True)

    @property
    def estimates(self) -> Estimates:
        """The paths, as a simulation records them."""
        names = [term.name for term in self._model.path_terms]
        pooled = self._pooled
        paths = self._model.path_slice
        return Estimates(names, pooled.est[paths], pooled.se[paths], pooled.df[paths])

    @property
    def ave(self) -> pd.Series:
        """The average variance extracted, by construct. It is the mean of the squared loadings."""
        model = self._model
        loadings = self._parameters[:, model.loading_slice]
        return self._average_datasets(model.sum_by_block(loadings**2) / model.block_sizes)

    @property
    def composite_reliability(self) -> pd.Series:
        """By construct, (sum l)^2 / ((sum l)^2 + sum(1 - l^2)) for the loadings l."""
        model = self._model
        loadings = self._parameters[:, model.loading_slice]
        common_variance = model.sum_by_block(loadings) ** 2
        error_variance = model.sum_by_block(1 - loadings**2)
        return self._average_datasets(common_variance / (common_variance + error_variance))

    @property
    def rho_a(self) -> pd.Series:
        """Dijkstra and Henseler's reliability, by construct."""
        return self._average_datasets(np.array([solution.rho_a for solution in self._solutions]))

    @property
    def r2(self) -> pd.Series:
        """The proportion of variance explained, for each construct that has a predictor."""
        r2 = self._average_datasets(np.array([solution.r2 for solution in self._solutions]))
        return r2[self._model.adjacency.any(axis=1)]

    def summary(self) -> Summary:
        """Return the estimates and the constructs' measures, formatted for reading."""
        return summarize_pls_fit(
            self,
            consistent=self._consistent,
            dataset_count=self._dataset_count,
            resample_count=self._resample_count,
        )

    def __repr__(self) -> str:
        parts = [f"{self.n} rows ({self.dropped} dropped)", f"{self.failed} failed"]
        if self.converged and not self.admissible:
            parts.append("not admissible")
        if self.failed_resamples:
            parts.append(f"{self.failed_resamples} resamples dropped")
        return f"<PlsFit: {', '.join(parts)}>"

    def _pack_parameters(
        self, weights: np.ndarray, loadings: np.ndarray, path_matrix: np.ndarray
    ) -> np.ndarray:
        """Join the estimates into the parameter vector, keeping any leading axis."""
        paths = path_matrix[..., self._model.outcome_indices, self._model.predictor_indices]
        return np.concatenate([weights, loadings, paths], axis=-1)

    def _run_bootstrap(
        self,
        sample: Correlations,
        solution: PlsSolution,
        resample_count: int,
        rng: np.random.Generator,
    ) -> np.ndarray:
        """Return the parameters of the resamples that are kept, one resample in each row."""
        initial_weights = _choose_resample_start(self._model, sample.matrix, solution.loadings)
        batch_size = max(1, MAX_BATCH_ELEMENTS // max(self.n, sample.matrix.size))
        batches = []
        for start in range(0, resample_count, batch_size):
            shape = (min(batch_size, resample_count - start), self.n)
            correlations = sample.resample(rng.integers(self.n, size=shape, dtype=np.uint32))
            estimates = estimate_resamples(correlations, initial_weights, *self._kernel_arguments)
            batches.append(self._pack_parameters(*estimates))
        return np.vstack(batches)

    @property
    def _has_standard_errors(self) -> bool:
        return min(map(len, self._resamples), default=0) >= 2

    @functools.cached_property
    def _pooled(self) -> PooledEstimates:
        if self._has_standard_errors:
            return rubin(self._parameters, [kept.var(axis=0, ddof=1) for kept in self._resamples])
        est = self._parameters.mean(axis=0)
        undefined = np.full_like(est, np.nan)
        return PooledEstimates(est, undefined, np.full_like(est, np.inf), undefined, undefined)

    @functools.cached_property
    def _table(self) -> pd.DataFrame:
        """One row for each element of the parameter vector."""
        pooled = self._pooled
        columns = {"est": pooled.est}
        if self._resamples:
            columns = compute_wald_columns(pooled.est, pooled.se, pooled.df)
        if len(self._resamples) > 1:
            columns |= {"df": pooled.df, "fmi": pooled.fmi}
        elif self._has_standard_errors:
            lower, upper = np.quantile(self._resamples[0], [0.025, 0.975], axis=0)
            columns |= {"ci_lower": lower, "ci_upper": upper}
        model = self._model
        terms = model.indicator_terms + model.indicator_terms + model.path_terms
        labels = {"lhs": [term.lhs for term in terms], "rhs": [term.rhs for term in terms]}
        return pd.DataFrame(labels | columns)

    def _average_datasets(self, values: np.ndarray) -> pd.Series:
        """Average `values`, of shape (n_used_datasets, n_constructs), and label the result."""
        return pd.Series(values.mean(axis=0), self._model.constructs)


def _choose_resample_start(
    model: PlsModel, correlations: np.ndarray, loadings: np.ndarray
) -> np.ndarray:
    """Return the initial weights of the bootstrap's fits, each 1 or -1.

    Equal weights nearly cancel in a mode A block that has reverse-scored indicators. The signs of
    the constructs then change at random between resamples, which inflates the standard errors.
    Starting such a block from the signs of its first principal component is equivalent to
    rescoring the indicators. Aligning each resample with the estimates instead would make null
    paths significant too often, since the estimated weights depend on the paths.
    """
    signs = np.ones(len(loadings))
    for construct in np.flatnonzero(~model.is_mode_b):
        block = slice(*model.block_starts[construct : construct + 2])
        if (correlations[block, block] < 0).any():
            component = np.linalg.eigh(correlations[block, block]).eigenvectors[:, -1]
            signs[block] = np.where(component * component[0] < 0, -1, 1)
    if (signs > 0).all():
        return signs
    # The percentile intervals need each construct to have the same sign as in the estimates.
    construct_signs = np.where(model.sum_by_block(signs * loadings) < 0, -1, 1)
    return signs * construct_signs.repeat(model.block_sizes)
