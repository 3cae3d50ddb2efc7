# Every cell, at low counts.
replications: 20
imputations: 3
