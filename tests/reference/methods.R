# Reference values for tests/methods/test_against_r.py. From the project's root: Rscript tests/reference/methods.R
suppressMessages({ library(FactoMineR); library(missMDA); library(ade4); library(ca) })

read <- function(name, ...) read.csv(file.path("examples", name), stringsAsFactors = TRUE, na.strings = "", ...)
top <- function(table) unname(head(as.matrix(table), 12))
cloud <- function(result, ...) {
  names <- c(coordinates = "coord", cos2 = "cos2", contributions = "contrib", v_test = "v.test", eta2 = "eta2",
             correlations = "cor")[c("coordinates", "cos2", ...)]
  lapply(names, function(name) top(result[[name]]))
}
rows <- function(result) cloud(result, "contributions")

penguins <- read("penguins.csv")
whole <- na.omit(penguins)
weights <- 1 + seq_len(nrow(whole)) %% 3
titanic <- read("titanic.csv")
people <- titanic[rep(seq_len(nrow(titanic)), titanic$people), 1:4]
cases <- list()

for (scaled in c(TRUE, FALSE)) {
  fit <- PCA(whole, scale.unit = scaled, ncp = 2, quali.sup = c(1, 2, 7), quanti.sup = 6, row.w = weights,
             col.w = c(1, 2, 0.5), graph = FALSE)
  cases[[if (scaled) "pca_scaled" else "pca_unscaled"]] <- list(
    eigenvalues_ = top(fit$eig), rows_ = rows(fit$ind), columns_ = cloud(fit$var, "contributions", "correlations"),
    supplementary_columns_ = cloud(fit$quanti.sup, "correlations"),
    supplementary_categories_ = cloud(fit$quali.sup, "v_test", "eta2"))
}

fit <- CA(read("hair_eyes.csv", row.names = 1), ncp = 2, col.sup = 3, graph = FALSE)
cases$ca <- list(eigenvalues_ = top(fit$eig), rows_ = rows(fit$row), columns_ = rows(fit$col),
                 supplementary_columns_ = cloud(fit$col.sup))

measured <- cbind(read("hair_eyes.csv", row.names = 1), shade = c(-1.5, 0.25, 2, 7.5), age = c(41, 35, 28, 19))
fit <- CA(measured, ncp = 2, quanti.sup = 5:6, graph = FALSE)
cases$ca_measures <- list(supplementary_measures_ = list(correlations = top(fit$quanti.sup$coord)))

fit <- MCA(titanic[1:4], ncp = 2, quali.sup = 4, row.w = titanic$people, graph = FALSE)
cases$mca <- list(eigenvalues_ = top(fit$eig), rows_ = rows(fit$ind),
                  categories_ = cloud(fit$var, "contributions", "v_test", "eta2"),
                  supplementary_categories_ = cloud(fit$quali.sup, "v_test", "eta2"))

fit <- MCA(people, ncp = 2, excl = 4, graph = FALSE)
cases$specific_mca <- list(eigenvalues_ = top(fit$eig[, 1:3]), rows_ = rows(fit$ind))
benzecri <- top(fit$eig[, 4])

fit <- FAMD(whole, ncp = 3, sup.var = c(2, 6), row.w = weights, graph = FALSE)
cases$famd <- list(eigenvalues_ = top(fit$eig), rows_ = rows(fit$ind), columns_ = rows(fit$quanti.var),
                   categories_ = cloud(fit$quali.var, "contributions", "v_test"),
                   supplementary_categories_ = cloud(fit$quali.sup, "v_test", "eta2"))

fit <- MFA(whole, group = c(2, 2, 1, 2), type = c("n", "c", "s", "m"), num.group.sup = 3, ncp = 3, row.w = weights,
           graph = FALSE)
cases$mfa <- list(eigenvalues_ = top(fit$eig[1:7, ]), rows_ = rows(fit$ind), groups_ = rows(fit$group),
                  columns_ = cloud(fit$quanti.var, "contributions", "correlations"),
                  categories_ = cloud(fit$quali.var, "contributions", "v_test"),
                  supplementary_groups_ = list(coordinates = top(fit$group$coord.sup), cos2 = top(fit$group$cos2.sup)),
                  lg_ = top(fit$group$Lg), rv_ = top(fit$group$RV), partial_rows_ = top(fit$ind$coord.partiel),
                  partial_axes_ = top(fit$partial.axes$cor[1:3, ]))

between <- bca(dudi.pca(whole[3:6], row.w = weights / sum(weights), scannf = FALSE), whole$species, scannf = FALSE)
within <- wca(dudi.pca(whole[3:6], row.w = weights / sum(weights), scannf = FALSE), whole$species, scannf = FALSE)
classes <- list(
  between = list(values = between$eig, ratio = between$ratio, columns = top(between$co), rows = top(between$ls),
                 classes = top(between$li)),
  within = list(values = within$eig, ratio = within$ratio, columns = top(within$co), rows = top(within$li)))

spotify <- read("spotify.csv")[4:11]
gaps <- outer(seq_len(nrow(spotify)) - 1, 0:7, function(row, column) (row * 5 + column * 3) %% 11 == 0)
spotify[gaps] <- NA
imputed <- top(imputePCA(spotify, ncp = 2, threshold = 1e-14, maxiter = 5000)$completeObs)

greenacre <- with(mjca(people, lambda = "adjusted"), cbind(sv^2, 100 * inertia.e))
jsonlite::write_json(list(cases = cases, benzecri = benzecri, greenacre = top(greenacre), imputed = imputed, classes = classes),
                     "tests/reference/methods.json", digits = 11, auto_unbox = TRUE)
