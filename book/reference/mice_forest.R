# Imputes each sample by mice's forest, and pools lavaan's fits. mice_forest.py runs it:
# Rscript mice_forest.R IMPUTATIONS SWEEPS < samples.csv > estimates.csv
source("case_files.R")

counts <- as.integer(commandArgs(trailingOnly = TRUE))
stacked <- read.csv("stdin")
set.seed(1)
samples <- split(stacked, stacked[c("claim", "sample")], drop = TRUE)
estimates <- lapply(samples, function(data) {
  datasets <- impute_with_mice(data[paste0("x", 1:9)], counts[1], "rf", counts[2],
                               rfPackage = "randomForest")
  pooled <- fit_and_pool(paper1_model, datasets, se = "robust.huber.white",
                         information = "observed")
  cbind(claim = data$claim[1], sample = data$sample[1], pooled)
})
write.csv(do.call(rbind, estimates), row.names = FALSE)
