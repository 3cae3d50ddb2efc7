# Writes bfi_fiml_mlr.json: five factors on all 2,800 rows, by robust FIML. Run it in this folder.
suppressMessages(library(lavaan))
model <- "agreeable =~ A2 + A1 + A3 + A4 + A5
conscientious =~ C1 + C2 + C3 + C4 + C5
extravert =~ E3 + E1 + E2 + E4 + E5
neurotic =~ N1 + N2 + N3 + N4 + N5
open =~ O1 + O2 + O3 + O4 + O5"
data <- "../data/bfi.csv"
fit <- sem(model, read.csv(data), estimator = "MLR", missing = "fiml",
           control = list(rel.tol = 1e-14), check.gradient = FALSE, optim.force.converged = TRUE,
           em.h1.tol = 1e-10, em.h1.iter.max = 10000)
table <- parameterEstimates(fit, standardized = TRUE)
table <- table[table$se > 0, c("lhs", "op", "rhs", "est", "se", "std.all")]
measures <- unclass(fitMeasures(fit, c("df", "chisq.scaled", "cfi.scaled", "rmsea.scaled", "srmr")))
underscored <- function(x) setNames(x, gsub(".", "_", names(x), fixed = TRUE))
jsonlite::write_json(
  list(data = data, model = model, software = paste("lavaan", packageVersion("lavaan")),
       parameters = underscored(table), fit = as.list(underscored(measures))),
  "bfi_fiml_mlr.json", auto_unbox = TRUE, digits = I(9))
