# Writes lavaan_models.json: further models, fitted by lavaan and semTools. Run it in this folder.
suppressMessages({library(lavaan); library(semTools)})
three <- "visual =~ x1 + x2 + x3\ntextual =~ x4 + x5 + x6\nspeed =~ x7 + x8 + x9"
two <- "visual =~ x1 + x2 + x3\ntextual =~ x4 + x5 + x6"
cases <- list(
  higher_order = list("holzinger.csv", paste(three, "g =~ visual + textual + speed", sep = "\n"), "MLR", "listwise"),
  unit_variances = list("holzinger.csv", "visual =~ NA*x1 + x2 + x3 + x9\nspeed =~ NA*x7 + x8 + x9\nvisual ~~ 1*visual\nspeed ~~ 1*speed", "ML", "listwise"),
  mediation = list("democracy.csv", "y1 ~ a*x1 + x2\ny5 ~ b*y1 + c*x1\ny6 ~ y1\nindirect := a*b\nshare := indirect/(indirect + c)\nroot := sqrt(abs(a))^3", "MLR", "listwise"),
  growth = list("democracy.csv", "i =~ 1*y1 + 1*y2 + 1*y3 + 1*y4\ns =~ 0*y1 + 1*y2 + 0.5*y3 + 2*y4\ny1 + y2 + y3 + y4 ~ 0*1\ni + s ~ 1\ni ~ x1", "MLR", "listwise"),
  equal_intercepts = list("democracy.csv", "a =~ y1 + l*y2 + y3\nb =~ y5 + k*y6 + y7\nl == k\ny1 + y5 ~ m*1\ny2 + y6 ~ n*1\nb ~ 1", "ML", "listwise"),
  single_indicator = list("democracy.csv", "ind =~ x1\ndem =~ y1 + y2 + y3\ndem ~ ind\ny5 ~ ind + x2", "ML", "listwise"),
  feedback = list("democracy.csv", "y1 ~ y5 + y2 + y3\ny5 ~ y1 + y6 + x1\ny1 ~~ y5", "MLR", "listwise"),
  random_covariate = list("democracy.csv", "y1 ~ x1 + x2 + x3\nx1 ~~ x2", "ML", "listwise"),
  two_indicators = list("holzinger.csv", "a =~ x1 + x2\nb =~ x4 + x5", "MLR", "listwise"),
  labelled_marker = list("holzinger.csv", "f =~ a*x4 + a*x5 + x6 + x1", "ML", "listwise"),
  listwise = list("mimic.csv", paste(two, "visual + textual ~ age", sep = "\n"), "MLR", "listwise"),
  incomplete_covariate = list("mimic.csv", "textual =~ x4 + x5 + x6\ntextual ~ x1 + x2 + age", "MLR", "fiml"),
  auxiliary = list("paper2_incomplete.csv", "f1 =~ x1 + x2 + x3\nf2 =~ x4 + x5 + x6", "MLR", "fiml", c("a1", "a2")),
  auxiliary_covariate = list("mimic.csv", "textual =~ x4 + x5 + x6\ntextual ~ age + female", "ML", "fiml", c("x1", "x2"))
)
keys <- c("npar", "chisq", "df", "pvalue", "logl", "baseline.chisq", "baseline.df", "cfi", "tli",
          "rmsea", "srmr", "aic", "bic", "chisq.scaled", "cfi.scaled", "rmsea.scaled")
fit_case <- function(name) {
  case <- cases[[name]]
  auxiliary <- if (length(case) > 4) case[[5]]
  options <- list(model = case[[2]], data = read.csv(case[[1]]), estimator = case[[3]],
                  control = list(rel.tol = 1e-14), check.gradient = FALSE, optim.force.converged = TRUE,
                  em.h1.tol = 1e-10, em.h1.iter.max = 10000)
  fit <- if (is.null(auxiliary)) {
    do.call("sem", c(options, missing = case[[4]], fixed.x = name != "incomplete_covariate"))
  } else do.call("sem.auxiliary", c(options, list(aux = auxiliary)))
  measures <- unclass(fitMeasures(fit))
  measures <- measures[!is.na(measures)]
  # semTools counts the auxiliaries in the SRMR.
  measures <- measures[setdiff(intersect(keys, names(measures)), if (length(auxiliary)) "srmr")]
  table <- parameterEstimates(fit, standardized = TRUE)
  table <- table[table$se > 0, c("lhs", "op", "rhs", "est", "se", "std.lv", "std.all")]
  list(data = case[[1]], model = case[[2]], estimator = case[[3]], missing = case[[4]],
       auxiliary = as.list(auxiliary), software = paste("lavaan", packageVersion("lavaan")),
       parameters = setNames(table, sub(".", "_", names(table), fixed = TRUE)),
       fit = as.list(setNames(measures, gsub(".", "_", names(measures), fixed = TRUE))))
}
jsonlite::write_json(sapply(names(cases), fit_case, simplify = FALSE), "lavaan_models.json",
                     auto_unbox = TRUE, digits = I(9))
