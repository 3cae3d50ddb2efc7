# Every method, in two cells.
replications: 4
n: [200]
missing_rate: [0.2]
mechanisms: [mar-mar, mar-mnar]
shape: [convex]
