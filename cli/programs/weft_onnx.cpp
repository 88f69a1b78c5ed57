// What `weft export` becomes.

#include <weft/onnx/export.hpp>

#include "../commands.hpp"

int main(int count, char** words) {
  using namespace weft;
  return cli::guarded_main(count, words, [](const cli::Arguments& arguments) {
    if (arguments.command != "export")
      throw SettingError("this program is for `weft export` to call");
    cli::write_output(arguments.output, to_onnx(*Model::load(arguments.model_file)));
  });
}
