#include <weft/graph/run/parallel.hpp>
#include <weft/io/text/option_names.hpp>
#include <weft/io/words.hpp>
#include <weft/models/prepare/strata.hpp>
#include <weft/models/svm/pairs.hpp>
#include <weft/models/svm/smo.hpp>

#include <algorithm>
#include <cmath>
#include <mutex>

namespace weft {
namespace {

constexpr Index max_classes = 256;

using Members = std::vector<std::vector<std::int32_t>>;

struct Pair {
  Index first;
  Index second;
  /// The rows with a multiplier above 0.
  std::vector<std::pair<std::int32_t, double>> support{};
  DualSolution solution{};
  double noise = 0;
};

std::vector<double> class_costs(const Training& training, const Members& members,
                                const SvmOptions& options) {
  const std::vector<std::string>& labels = training.schema.labels();
  std::vector<double> costs(labels.size(), options.cost);
  if (options.class_weights == "balanced") {
    for (std::size_t i = 0; i < costs.size(); ++i) {
      costs[i] *= static_cast<double>(training.data.rows()) /
                  static_cast<double>(labels.size() * members[i].size());
    }
    return costs;
  }
  for (const std::string& entry : split(options.class_weights, ',')) {
    const std::size_t sign = std::min(entry.rfind('='), entry.size());
    const auto label = std::ranges::find(labels, trimmed(std::string_view(entry).substr(0, sign)));
    const std::optional<double> weight =
        positive_number().parse(entry.substr(std::min(sign + 1, entry.size())));
    if (label == labels.end() || !weight) {
      throw SettingError(fmt::format("{} must be balanced, or CLASS=WEIGHT for some of {}, not {}",
                                     option("class_weights"), list_in_quotes(labels),
                                     in_quotes(entry)));
    }
    costs[label - labels.begin()] *= *weight;
  }
  return costs;
}

/// How far the rounding of the kernel to f32 may move a typical row's decision value, whose margin
/// is 1. It rests on |K_ij| <= sqrt(K_ii K_jj).
double rounding_noise(const std::vector<double>& beta, std::vector<double> diagonal) {
  double squares = 0;
  for (std::size_t i = 0; i < beta.size(); ++i)
    squares += beta[i] * beta[i] * std::abs(diagonal[i]);
  const auto middle = diagonal.begin() + std::ssize(diagonal) / 2;
  std::ranges::nth_element(diagonal, middle);
  return 0x1p-24 * std::sqrt(squares * std::abs(*middle));
}

/// The KKT conditions prove nothing where rounding is a large part of the margin.
Stop overall_stop(const std::vector<Pair>& pairs, double gap, Notices& notices) {
  const auto any_ended = [&](Stop stop) {
    return std::ranges::any_of(pairs, [&](const Pair& pair) { return pair.solution.stop == stop; });
  };
  if (any_ended(Stop::interrupted)) return Stop::interrupted;
  const std::string remedy = fmt::format("scale the inputs, or lower {}, {} or {}", option("cost"),
                                         option("gamma"), option("degree"));
  const double noise = std::ranges::max_element(pairs, {}, &Pair::noise)->noise;
  if (noise > 1)
    fail("svm: the kernel's values are so large that their rounding swamps the margin; {}", remedy);
  if (any_ended(Stop::limit)) {
    notices.push_back(fmt::format(
        "the solver reached its limit of iterations with a KKT gap of {:.3g}; lower {} or raise {}",
        gap, option("cost"), option("iterations")));
    return Stop::limit;
  }
  if (noise < 0.02) return Stop::settled;
  notices.push_back(
      fmt::format("the kernel's rounding is about {:.0f}% of the margin; {}", 100 * noise, remedy));
  return Stop::stalled;
}

Tensors collect(const Dataset& data, const Members& members, const std::vector<Pair>& pairs) {
  std::vector<Index> position(data.rows(), -1);
  for (const Pair& pair : pairs) {
    for (const auto& [row, lambda] : pair.support) position[row] = 0;
  }
  std::vector<std::int32_t> rows;
  std::vector<std::int32_t> counts(members.size());
  for (std::size_t label = 0; label < members.size(); ++label) {
    for (const std::int32_t row : members[label]) {
      if (position[row] < 0) continue;
      position[row] = std::ssize(rows);
      rows.push_back(row);
      ++counts[label];
    }
  }
  const Index classes = std::ssize(members);
  std::vector<double> multipliers(rows.size() * classes);
  std::vector<double> biases(classes * classes);
  double gap = 0;
  for (const auto& [first, second, support, solution, noise] : pairs) {
    for (const auto& [row, beta] : support)
      multipliers[position[row] * classes + (beta > 0 ? second : first)] = std::abs(beta);
    biases[first * classes + second] = solution.bias;
    biases[second * classes + first] = -solution.bias;
    gap = std::max(gap, solution.gap);
  }
  return {{"vectors", select_rows(data.x, rows)},
          {"rows", Tensor::from(rows, {rows.size()})},
          {"counts", Tensor::from(counts, {classes})},
          {"multipliers", Tensor::from(multipliers, {rows.size(), classes})},
          {"biases", Tensor::from(biases, {classes, classes})},
          {"kkt_gap", Tensor::full({}, gap, DType::f64)}};
}

}  // namespace

Learned train_pairs(const Training& training, const SvmKernel& kernel, const SvmOptions& options) {
  const Index classes = training.schema.outputs();
  if (classes > max_classes)
    fail("an svm needs a machine for each pair of classes, so it takes at most {}, not {}",
         max_classes, classes);
  const Members members = rows_by_class(training.data.y, classes);
  if (std::ranges::any_of(members, &std::vector<std::int32_t>::empty))
    fail("an svm needs rows of every class");
  const std::vector<double> costs = class_costs(training, members, options);
  const std::vector<double> diagonal = kernel_diagonal(kernel, training.data.x);
  std::vector<Pair> pairs;
  for (Index first = 0; first < classes; ++first) {
    for (Index second = first + 1; second < classes; ++second) pairs.push_back({first, second});
  }

  const Index cache_bytes =
      options.cache * 1'000'000 / std::min<Index>(thread_count(), std::ssize(pairs));
  std::mutex reporting;
  Index done = 0;
  parallel_for_uneven(static_cast<int>(pairs.size()), [&](int number) {
    Pair& pair = pairs[number];
    std::vector<std::int32_t> rows = members[pair.first];
    rows.insert(rows.end(), members[pair.second].begin(), members[pair.second].end());
    DualProblem problem{std::vector(members[pair.first].size(), costs[pair.first]), {}};
    problem.bounds.resize(rows.size(), -costs[pair.second]);
    for (const std::int32_t row : rows) problem.diagonal.push_back(diagonal[row]);
    problem.max_iterations =
        options.iterations.value_or(std::max<Index>(1'000'000, 100 * std::ssize(rows)));
    problem.interrupt = training.control.interrupt;

    KernelRows kernel_rows(kernel, select_rows(training.data.x, rows), cache_bytes,
                           pairs.size() == 1);
    pair.solution = solve_dual(problem, kernel_rows);
    const std::vector<double> beta = std::move(pair.solution.beta);
    pair.noise = rounding_noise(beta, std::move(problem.diagonal));
    for (std::size_t i = 0; i < rows.size(); ++i) {
      if (beta[i] != 0) pair.support.emplace_back(rows[i], beta[i]);
    }
    const std::scoped_lock lock(reporting);
    if (training.control.on_epoch)
      training.control.on_epoch(
          {.number = ++done, .limit = std::ssize(pairs), .loss = std::nan(""), .phase = "pair"});
  });

  Tensors tensors = collect(training.data, members, pairs);
  const Stop stop = overall_stop(pairs, tensors["kkt_gap"].item(), training.notices);
  return {std::move(tensors), {.stop = stop}};
}

}  // namespace weft
