# Under 1% of the example's values are missing, so ten imputations are plenty.
imputations: 10
# A short simulation with the quick methods, since it is computed at every build.
simulations: 20
simulated_methods: [listwise, rfiml, norm]
