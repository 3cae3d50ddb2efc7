# The paper's counts.
replications: 1000
imputations: 50
