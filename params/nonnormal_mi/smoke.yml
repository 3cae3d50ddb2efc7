# Every method, in two cells.
replications: 4
imputations: 2
n: [300]
distribution: [moderate]
missing_rate: [0.3]
mechanism: [mcar, mar_tail]
