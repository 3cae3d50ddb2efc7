# Every cell, at a low count.
replications: 20
