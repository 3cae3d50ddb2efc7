# The paper's counts.
replications: 500
resamples: 200
