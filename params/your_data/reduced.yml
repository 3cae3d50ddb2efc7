# Every method, at low counts.
imputations: 5
simulations: 10
simulated_methods: [listwise, rfiml, norm]
replications: 5
