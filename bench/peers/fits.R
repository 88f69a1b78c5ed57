# Whole fits in R: fits.R WORKLOAD TRAIN TEST. Reading and scaling are not timed.

arguments <- commandArgs(trailingOnly = TRUE)
train <- read.csv(arguments[2], stringsAsFactors = TRUE)
test <- read.csv(arguments[3], stringsAsFactors = TRUE)
last <- ncol(train)
centre <- colMeans(train[-last])
spread <- sqrt(colMeans(sweep(train[-last], 2, centre)^2))
x <- scale(train[-last], centre, spread)
y <- train[[last]]
set.seed(1)

report <- function(seconds, name, value) {
  cat(sprintf('{"seconds": %.6f, "%s": %.6f}\n', seconds[["elapsed"]], name, value))
}

if (arguments[1] == "lvq1") {
  library(class)
  # Its start is left out of its time.
  start <- lvqinit(x, y, size = 10 * nlevels(y), prior = rep(1 / nlevels(y), nlevels(y)), k = 1)
  seconds <- system.time(book <- lvq1(x, y, start, niter = 20 * nrow(x)))
  report(seconds, "test_accuracy", mean(lvqtest(book, scale(test[-last], centre, spread)) == test[[last]]))
} else if (arguments[1] == "em") {
  suppressMessages(library(flexmix))
  table <- data.frame(x, y = y)
  control <- list(iter.max = 50, tolerance = 0, minprior = 0)
  gate <- FLXPmultinom(reformulate(colnames(x)))
  seconds <- system.time(fit <- flexmix(y ~ ., table, k = 4, concomitant = gate, control = control))
  report(seconds, "log_likelihood", fit@logLik)
} else {
  suppressMessages(library(kohonen))
  grid <- somgrid(20, 20, "rectangular", neighbourhood.fct = "gaussian")
  mode <- sub("som-", "", arguments[1])
  seconds <- system.time(map <- som(x, grid, rlen = 20, mode = mode))
  report(seconds, "quantization_error", mean(sqrt(rowSums((x - map$codes[[1]][map$unit.classif, ])^2))))
}
