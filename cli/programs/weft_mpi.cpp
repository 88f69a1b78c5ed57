// What `weft` becomes under mpirun.

#include <weft/mpi/world.hpp>

#include <cstdlib>

#include "../commands.hpp"
#include "../launcher.hpp"

int main(int count, char** words) {
  using namespace weft;
  const cli::Launch launch = cli::find_launch().value_or(cli::Launch{});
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
      throw SettingError("this program is for `weft train` to call");
    if (world->ranks()->count() < launch.ranks) {
      throw SettingError(
          fmt::format("{0} says that this is one of several ranks, but it cannot reach the others; "
                      "start it with the mpirun of the MPI that Weft was built with, "
                      "or unset {0} to train alone",
                      launch.variable));
    }
    if (world->ranks()->count() == 1) return cli::train(arguments);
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
