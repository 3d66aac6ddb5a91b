# Reference values from MASS, vegan and ade4. From the project's root: Rscript tests/reference/ordination.R
suppressMessages({library(MASS); library(vegan); library(ade4); library(jsonlite)})
meadows <- read.csv("examples/dune.csv", row.names = 1, stringsAsFactors = TRUE)
plants <- meadows[, 1:30]
flowers <- read.csv("examples/iris.csv", stringsAsFactors = TRUE)[13:150, ]
men <- read.csv("examples/linnerud.csv")
birds <- na.omit(read.csv("examples/penguins.csv", stringsAsFactors = TRUE, na.strings = c("", "NA")))

priors <- c(0.5, 0.2, 0.3)
fit <- lda(species ~ ., flowers, prior = priors)
discriminant <- list(
  scores = predict(fit)$x, posterior = predict(fit)$posterior,
  left_out = lda(species ~ ., flowers, prior = priors, CV = TRUE)$posterior,
  wilks = summary(manova(as.matrix(flowers[, 1:4]) ~ flowers$species), test = "Wilks")$stats[1, 2]
)

constrained <- function(model) list(
  eigenvalues = unname(model$CCA$eig), total = model$tot.chi, conditions = model$pCCA$tot.chi,
  rows = model$CCA$wa, fitted = model$CCA$u, biplot = model$CCA$biplot[1, ],
  by_term = anova(model, by = "terms", permutations = 9)$F[1:2],
  by_axis = anova(model, by = "axis", permutations = 9)$F[1:2],
  pvalue = anova(model, permutations = 9999)$`Pr(>F)`[1]
)
set.seed(1)
redundancy <- rda(decostand(plants, "hellinger") ~ soil_depth + use + Condition(moisture), meadows)
canonical <- cca(plants ~ soil_depth + use + Condition(moisture), meadows)

bray <- vegdist(plants)
corrections <- lapply(c(none = FALSE, lingoes = "lingoes", cailliez = "cailliez"), function(add) {
  found <- wcmdscale(bray, eig = TRUE, add = if (add == "FALSE") FALSE else add)
  list(eigenvalues = found$eig, rows = found$points[, 1:3])
})
euclid <- dist(plants)
spread <- betadisper(euclid, meadows$management, bias.adjust = TRUE)
distances <- list(
  jaccard = cmdscale(vegdist(plants, "jaccard", binary = TRUE), 3),
  weighted = wcmdscale(bray, 3, w = 1:20),
  permanova = adonis2(bray ~ use, meadows, permutations = 9999)[1, c("R2", "F", "Pr(>F)")],
  dispersion = anova(spread)$F[1]
)

counts <- dudi.coa(plants, scannf = FALSE)
answers <- dudi.acm(birds[, c("island", "sex")], scannf = FALSE)
classed <- function(model, rows) list(eigenvalues = model$eig, ratio = model$ratio, rows = as.matrix(model[[rows]]))
classes <- list(
  BetweenCA = classed(bca(counts, meadows$management, scannf = FALSE), "ls"),
  WithinCA = classed(wca(counts, meadows$management, scannf = FALSE), "li"),
  BetweenMCA = classed(bca(answers, birds$species, scannf = FALSE), "ls"),
  WithinMCA = classed(wca(answers, birds$species, scannf = FALSE), "li")
)
both <- coinertia(dudi.pca(men[, c("chins", "situps", "jumps")], scannf = FALSE),
                  dudi.pca(men[, c("weight", "waist", "pulse")], scannf = FALSE), scannf = FALSE)

write_json(list(
  discriminant = discriminant, RDA = c(constrained(redundancy), adjusted = RsquareAdj(redundancy)$adj.r.squared),
  CanonicalCA = constrained(canonical), corrections = corrections, distances = distances, classes = classes,
  coinertia = list(eigenvalues = both$eig, rv = both$RV, exercise = as.matrix(both$lX), body = as.matrix(both$lY))
), "tests/reference/ordination.json", digits = I(11), auto_unbox = TRUE)
