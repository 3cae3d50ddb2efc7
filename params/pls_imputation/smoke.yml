# Every method, in four cells.
replications: 4
resamples: 20
n: [300]
missing_rate: [0.3]
mechanism: [mcar, mar]
