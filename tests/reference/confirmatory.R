# Reference values for confirmatory models and scales. From the project's root: Rscript tests/reference/confirmatory.R
suppressMessages({
  library(lavaan)
  library(psych)
})
options(mc.cores = 1)

# The same tables are built in tests/factors/conftest.py.
survey <- read.csv("examples/survey.csv", na.strings = c("", "-99"))
items <- names(survey)[5:19]
survey <- survey[rowSums(!is.na(survey[items])) > 0, ]
survey$weight <- 1 + seq_len(nrow(survey)) %% 4 / 2
survey <- survey[order(survey$region), ]
complete <- na.omit(survey)
binary <- complete
binary[items] <- (complete[items] > 3) + 0

line <- function(name, own) paste(name, "=~", paste(own, collapse = " + "))
traits <- split(items, rep(c("calm", "order", "warm"), each = 5))
simple <- paste(mapply(line, names(traits), traits), collapse = "\n")
crossed <- paste(simple, "order =~ calm_patient", "calm_worries ~~ calm_tense", "order_tidy ~~ warm_helps", sep = "\n")
second <- paste(simple, line("g", names(traits)), sep = "\n")
bifactor <- paste(line("general", items), simple, sep = "\n")

described <- function(fit, suffix = "", scores = FALSE) {
  standard <- standardizedSolution(fit)
  raw <- parameterEstimates(fit)
  kept <- standard$op %in% c("=~", "~~")
  indices <- modindices(fit, sort. = TRUE, maximum.number = 5)
  list(
    parameters = cbind(standard[kept, c("lhs", "op", "rhs", "est.std", "se")], est = raw$est[kept], raw_se = raw$se[kept]),
    measures = as.list(fitMeasures(fit)),
    indices = indices$mi,
    changes = indices$sepc.all,
    scores = if (scores) unname(lavPredict(fit)[1:40, ])
  )
}
fit <- function(model, data, ..., scores = FALSE) described(cfa(model, data, std.lv = TRUE, ...), scores = scores)

models <- list(
  simple = fit(simple, complete, scores = TRUE),
  crossed = fit(crossed, complete),
  second = fit(second, complete),
  bifactor = fit(bifactor, complete, orthogonal = TRUE),
  gaps = fit(crossed, survey, missing = "ml", scores = TRUE),
  robust = fit(crossed, complete, estimator = "MLR"),
  robust_second = fit(second, complete, estimator = "MLR"),
  robust_gaps = fit(crossed, survey, missing = "ml", estimator = "MLR"),
  weighted = fit(simple, complete, sampling.weights = "weight", estimator = "MLR"),
  ordinal = fit(simple, complete, ordered = items, scores = TRUE),
  ordinal_crossed = fit(crossed, complete, ordered = items),
  ordinal_second = fit(second, complete, ordered = items),
  ordinal_gaps = fit(simple, survey, ordered = items, missing = "pairwise"),
  binary = fit(simple, binary, ordered = items)
)

ladder <- function(fits) {
  list(
    measures = lapply(fits, function(each) as.list(fitMeasures(each))),
    differences = sapply(seq_along(fits)[-1], function(at) lavTestLRT(fits[[at - 1]], fits[[at]])[2, "Chisq diff"])
  )
}
equal <- list("", "loadings", c("loadings", "intercepts"), c("loadings", "intercepts", "residuals"))
normal_steps <- function(data, ...) ladder(lapply(equal, function(own) cfa(simple, data, group = "region", group.equal = own, ...)))

# Wu and Estabrook's models, with every constraint written out.
ordinal_step <- function(step, data, n_cuts) {
  tie <- function(label, from) if (step >= from) sprintf("c(%s, %s)*", label, label) else ""
  later <- function(value, free) sprintf("c(%s, %s)*", value, if (free) "NA" else value)
  owner <- rep(names(traits), each = 5)
  cuts <- expand.grid(cut = seq_len(n_cuts), item = items)
  model <- c(
    sprintf("%s =~ c(NA, NA)*%s + %s%s", owner, items, tie(paste0("l", items), 2), items),
    sprintf("%s | %st%d", cuts$item, tie(paste0("t", cuts$item, cuts$cut), 2), cuts$cut),
    sprintf("%s ~ %s1", items, later(0, step == 2)),
    sprintf("%s ~~ %s%s", items, later(1, step %in% 2:3), items),
    sprintf("%s ~~ %s%s", names(traits), later(1, step > 1), names(traits)),
    sprintf("%s ~ %s1", names(traits), later(0, step > 2))
  )
  cfa(paste(model, collapse = "\n"), data, group = "region", ordered = items, parameterization = "theta")
}
partial <- cfa(simple, complete, group = "region", group.equal = equal[[3]], group.partial = "warm_hugs ~ 1", std.lv = TRUE)
means <- subset(parameterEstimates(partial), op == "~1" & group == 2 & lhs %in% names(traits))
invariance <- list(
  plain = normal_steps(complete),
  robust_gaps = normal_steps(survey, missing = "ml", estimator = "MLR"),
  ordinal = ladder(lapply(1:4, ordinal_step, complete, 4)),
  binary = ladder(lapply(c(1, 3, 4), ordinal_step, binary, 1)),
  means = means[c("est", "se")]
)

reversed <- c("calm_worries", "calm_tense", "order_forgets", "warm_distant")
keyed <- survey[items]
keyed[reversed] <- 6 - keyed[reversed]
scales <- lapply(traits, function(own) {
  found <- psych::alpha(na.omit(keyed)[own])
  list(
    alpha = found$total$raw_alpha, lower = found$feldt$lower.ci[[1]], upper = found$feldt$upper.ci[[1]],
    item_rest = found$item.stats$r.drop, dropped = found$alpha.drop$raw_alpha,
    ordinal = psych::alpha(polychoric(na.omit(keyed)[own], correct = 0)$rho)$total$raw_alpha,
    with_gaps = psych::alpha(keyed[own])$total$raw_alpha
  )
})
hierarchy <- omega(complete[items], 3, plot = FALSE)
screening <- describe(survey[items], type = 2)
exploratory <- sapply(1:4, function(count) unlist(fa(complete[items], count, fm = "ml", rotate = "none")[c("STATISTIC", "TLI", "BIC")]))

results <- list(
  models = models, invariance = invariance, scales = scales, exploratory = unname(t(exploratory)),
  omega = list(
    hierarchical = hierarchy$omega_h, total = hierarchy$omega.tot, common = unname(hierarchy$ECV[1]),
    loadings = unname(unclass(hierarchy$schmid$sl[, 1:4]))
  ),
  screening = list(skew = screening$skew, kurtosis = screening$kurtosis, sd = screening$sd),
  distances = unname(mahalanobis(complete[items], colMeans(complete[items]), cov(complete[items]))[1:20])
)
wanted <- "^(chisq|df|pvalue|cfi|tli|rmsea|srmr|logl|aic|bic|baseline.chisq|baseline.df)($|\\.)"
trim <- function(x) if (!is.list(x) || is.data.frame(x)) x else if ("npar" %in% names(x)) x[grepl(wanted, names(x))] else lapply(x, trim)
jsonlite::write_json(trim(results), "tests/reference/confirmatory.json", digits = I(8), auto_unbox = TRUE, dataframe = "columns", na = "null")
