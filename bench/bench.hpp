#pragma once

#include <weft/weft.hpp>

namespace weft::bench {

/// Named numbers, which are printed as a JSON object.
using Figures = std::map<std::string, double>;
using Words = std::vector<std::string>;

/// If WEFT_EXPLAIN is set, prints the plan and the profile to the standard error.
void explain(const Program& program, const std::vector<Tensor>& feeds);

/// The least time that `work` takes, in as many turns as fit in `seconds`.
double best_time(double seconds, const std::function<void()>& work);

/// Times steps of gradient descent on all the data, which it leaves in a file with the first
/// weights.
Figures time_descent(const std::string& file, const Inputs& inputs, const std::vector<Tensor>& data,
                     const std::function<Value()>& build_loss, bool adam = false);
/// The same for `fit`, on minibatches of `rows`.
Figures time_minibatches(const std::string& file, const Inputs& inputs,
                         const std::vector<Tensor>& data, Index rows, bool adam, const Value& loss);

/// A classifier of random rows. bench/peers has the same networks.
struct Workload {
  Shape row;
  Index classes;
  Index batch_size;
  Index steps;
  bool adam;
  std::function<Value(const Value& x, const Value& y)> loss;
};
Figures time_workload(const std::string& file, const Workload& work, DType dtype);

/// WORKLOAD FOLDER [f64]: times a training step, and leaves its data and first weights for peers.
/// For lstm, UNITS STEPS INPUTS ROWS follow the folder.
Figures time_step(const Words& words);
/// NETWORK FOLDER SIZE...: the same for a network of bench/networks.cpp.
Figures time_network(const Words& words);
/// FOLDER POINTS PEAKS [loop]: the same for a step of a curve fit.
Figures time_peaks(const Words& words);
/// FOLDER STEPS [scalars]: the same for fitting the rates of a differential equation.
Figures time_ode(const Words& words);
/// FOLDER STEPS STATES: the same for the likelihood of a hidden Markov model.
Figures time_hmm(const Words& words);
/// STEPS: times building, compiling and running a scalar recurrence with its gradient.
Figures time_recurrence(const Words& words);
/// Times planning the `lstm` step for a new length, and for a new number of rows.
Figures time_new_sizes(const Words& words);
/// FAMILY ROWS SIZE...: times a perceptron's step with each spelling of an optimiser or an
/// activation.
Figures time_spellings(const Words& words);
/// FOLDER [NAME...]: times single ops and their gradients, and leaves their inputs and results.
Figures time_ops(const Words& words);
/// Times one row through the `small` network.
Figures time_prediction(const Words& words);
/// The rate of bare multiply-adds in f32 on one core.
Figures time_peak(const Words& words);
/// TRAIN TEST KIND [OPTION VALUE]...: times a whole fit, and scores it. Arrays in FILE.npy have
/// their labels in FILE.npy.labels.
Figures time_fit(const Words& words);
/// FILE: the cycles and seconds that each way to fit a mixture needs to reach one likelihood.
Figures time_ways_to_fit(const Words& words);
/// FILE [NAME LEAD]...: draws the leads.
Figures draw_chart(const Words& words);
/// FILE: times reading a table.
Figures time_reading(const Words& words);

}  // namespace weft::bench
