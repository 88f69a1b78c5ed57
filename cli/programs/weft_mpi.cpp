// What `weft` becomes under mpirun.

#include <weft/mpi/world.hpp>

#include <cstdlib>

#include "../commands.hpp"

int main(int count, char** words) {
  using namespace weft;
  std::optional<MpiWorld> world;
  std::string failure;
  try {
    world.emplace();
  } catch (const Error& error) {
    failure = error.what();
  }
  const auto run = [&](cli::Arguments arguments) {
    if (!world) throw Error(failure);
    if (arguments.command != "train")
      throw SettingError("only train can be distributed; run this without mpirun");
    if (arguments.data == "-")
      throw SettingError("every rank reads the table, so it must be a file");
    arguments.read.ranks = world->ranks();
    cli::train(arguments);
  };
  const int status = cli::guarded_main(count, words, run, !world || world->ranks()->rank() == 0);
  // Leaving without ending MPI makes mpirun end the other ranks, which may be waiting for this one.
  if (status != 0) std::_Exit(status);
  return 0;
}
