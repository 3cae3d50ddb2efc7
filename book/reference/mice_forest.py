"""Write mice_forest.csv: our forest and mice's, on the cells that decide J13 and J27.

Both impute the same samples, with fewer imputations and sweeps than the paper's, because
mice takes about a second for five sweeps of one imputation.
"""

import io
import subprocess

import numpy as np
import pandas as pd
from cases import REFERENCE_DIRECTORY

import semgaps as sg

# Sixteen samples leave an error of about 4% in the ratio of J13's standard errors.
SAMPLE_COUNTS = {"J13": 80, "J27": 16}
IMPUTATION_COUNT = 5
SWEEP_COUNT = 5
# The distribution, missing rate, mechanism and parameter of each cell, all with N = 600
CELLS = {
    "J13": ("mild", 0.3, "mcar", "f1 =~ x3"),
    "J27": ("moderate", 0.15, "mar_tail", "f2 ~ f1"),
}


def draw_samples(chapter, rng):
    """Return the incomplete samples, by claim and sample index."""
    samples = {}
    for claim, (distribution, rate, mechanism, _) in CELLS.items():
        skewness, kurtosis = chapter.shapes[distribution]
        for index in range(SAMPLE_COUNTS[claim]):
            data = sg.generate(
                chapter.population, 600, skewness=skewness, kurtosis=kurtosis, seed=rng
            )
            samples[claim, index] = chapter.deletions[mechanism](data, rate, rng)
    return samples


def estimate_with_mice(samples):
    """Return the pooled est and se, indexed by claim, sample and parameter."""
    stacked = pd.concat(samples, names=["claim", "sample", "row"])
    output = subprocess.check_output(
        ["Rscript", "mice_forest.R", str(IMPUTATION_COUNT), str(SWEEP_COUNT)],
        input=stacked.to_csv(),
        text=True,
        cwd=REFERENCE_DIRECTORY,
    )
    return pd.read_csv(io.StringIO(output), index_col=["claim", "sample", "parameter"])


def main():
    chapter = sg.load_chapter("nonnormal_mi")
    rng = np.random.default_rng(1)
    samples = draw_samples(chapter, rng)
    mice_estimates = estimate_with_mice(samples)
    rows = []
    for (claim, index), data in samples.items():
        *_, parameter = CELLS[claim]
        imputed = sg.impute(data, "rf", IMPUTATION_COUNT, rng, sweeps=SWEEP_COUNT)
        estimates = sg.fit_sem(chapter.model, imputed, "MLR").estimates
        position = estimates.names.index(parameter)
        rows.append(
            {
                "claim": claim,
                "sample": index,
                "parameter": parameter,
                "est": estimates.est[position],
                "se": estimates.se[position],
                **mice_estimates.loc[claim, index, parameter].add_prefix("mice_"),
            }
        )
    table = pd.DataFrame(rows).round(5)
    table.to_csv(REFERENCE_DIRECTORY / "mice_forest.csv", index=False)


if __name__ == "__main__":
    main()
