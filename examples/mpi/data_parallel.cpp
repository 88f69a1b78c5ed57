// A network trained across ranks, each of which has other rows: mpirun -n 3 data_parallel.
// The marked lines are all that a single-process program lacks.

#include <weft/mpi/world.hpp>
#include <weft/weft.hpp>

int main() {
  using namespace weft;
  const MpiWorld world;  // Added.
  const int rank = world.ranks()->rank();

  Graph g;
  g.distribute(world.ranks());  // Added.
  const Value x = g.input("x", {batch, 1});
  const Value loss = mean(squared_error(dense(tanh(dense(x, 16)), 1), sin(2 * x)));

  // Rank r has only x from r - 1 to r, yet the network learns the whole curve.
  Random random(rank);
  const Tensor rows = init::uniform(rank - 1, rank)({200 + 100 * rank, 1}, random).cast(DType::f32);
  const Summary summary =
      fit(compile({x}, {loss}, Adam{.rate = 0.01}.minimize(loss)), {rows}, {.epochs = 60});

  const std::vector<Tensor> whole =
      compile({x}, {row_count(x), sum_over_ranks(g.constant(1))})({rows});
  if (rank == 0) fmt::print("On {} rows of {} ranks, training {}.\n", whole[0], whole[1], summary);
  return summary.loss() < 0.01 && whole[1].item() == world.ranks()->count() ? 0 : 1;
}
