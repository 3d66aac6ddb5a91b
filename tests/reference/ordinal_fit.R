# lavaan's tests of fit on latent correlations. From the project's root: Rscript tests/reference/ordinal_fit.R
suppressMessages(library(lavaan))
set.seed(1)

# The same tables are built in tests/factors/test_adjusted_chi_square.py.
answers <- read.csv("examples/questionnaire.csv")
complete <- na.omit(answers)

fitted <- function(table, count, ordered = names(table), ...) {
  model <- paste(paste0('efa("all")*f', 1:count, collapse = " + "), "=~", paste(names(table), collapse = " + "))
  cfa(model, table, ordered = ordered, estimator = "ULSMV", ...)
}
measures <- function(...) {
  wanted <- c("chisq", "df", "pvalue", "cfi", "tli", "rmsea", "rmsea.ci.upper")
  values <- as.list(fitMeasures(fitted(...), paste0(wanted, ".scaled")))
  setNames(values, c("chi2", "df", "pvalue", "cfi", "tli", "rmsea", "rmsea_upper"))
}
gamma <- function(table, ordered) {
  whole <- lavInspect(fitted(table, 1, ordered), "gamma")
  pairs <- tail(seq_len(nrow(whole)), choose(ncol(table), 2))
  unname(unclass(whole)[pairs, pairs])
}

jsonlite::write_json(list(
  true = measures(complete, 3),
  short = measures(complete, 2),
  binary = measures(as.data.frame((complete[1:10] > 3) + 0), 2),
  gaps = measures(answers, 3, missing = "pairwise"),
  gamma = gamma(complete[1:5], names(complete)[1:5])
), "tests/reference/ordinal_fit.json", auto_unbox = TRUE, digits = 6)
