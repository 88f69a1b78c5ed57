// A perceptron on a made-up table of loans, with its separating line in the table's own units.

#include <weft/weft.hpp>

int main() {
  using namespace weft;
  const Table table{{Column::of_numbers("income", {3000, 17000, 15000, 31000, 1000, 10000, 25000,
                                                   9000, 12000, 22000, 5000, 28000}),
                     Column::of_numbers("balance", {15000, 15000, 2000, 1000, 3000, 5000, 9000,
                                                    60000, 30000, 500, 12000, 20000}),
                     Column::of_text("employed", {"no", "yes", "no", "no", "yes", "no", "yes", "no",
                                                  "yes", "yes", "yes", "no"}),
                     Column::of_text("home", {"rents", "owns", "rents", "owns", "family", "family",
                                              "rents", "owns", "family", "rents", "owns", "rents"}),
                     Column::of_text("loan", {"no", "yes", "no", "yes", "no", "no", "yes", "yes",
                                              "yes", "yes", "no", "yes"})}};
  Perceptron perceptron;
  const FitReport report = perceptron.fit(table);

  const LinearFunction line = perceptron.coefficients()[0];
  fmt::print("Grant the loan if {:.4g}", line.intercept);
  for (std::size_t i = 0; const Field& feature : perceptron.schema().features())
    fmt::print(" {:+.4g} [{}]", line.slopes[i++], feature.name);
  fmt::print(" is at least 0.\n");
  return report.train["accuracy"] == 1 && line.slopes[0] > 0 && line.slopes[1] > 0 ? 0 : 1;
}
