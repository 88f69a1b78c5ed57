#pragma once

// Fashion-MNIST (Zalando SE, MIT licence), as Debian's dataset-fashion-mnist installs it.

#include <weft/weft.hpp>

#include <cstdio>
#include <filesystem>

/// The arguments are [--short] [FOLDER]. A short run trains on a tenth of the images.
struct Fashion {
  Fashion(int count, char** words) {
    for (const std::string_view word : std::span(words, count).subspan(1)) {
      is_short = is_short || word == "--short";
      if (word != "--short") folder = word;
    }
  }

  [[nodiscard]] bool is_installed() const {
    const bool found = std::filesystem::exists(folder + "/train-images-idx3-ubyte.gz");
    if (!found)
      fmt::print(
          "There are no images in {}; install dataset-fashion-mnist, or name their folder.\n",
          folder);
    return found;
  }

  /// Pixels from 0 to 1 as [images, 28, 28], and labels. `part` is "train" or "t10k".
  [[nodiscard]] std::vector<weft::Tensor> read(const std::string& part) const {
    const weft::Tensor labels = weft::read_array(folder + "/" + part + "-labels-idx1-ubyte.gz");
    const weft::Index rows = labels.size() / (is_short && part == "train" ? 10 : 1);
    weft::Tensor images = weft::read_array(folder + "/" + part + "-images-idx3-ubyte.gz")
                              .rows(0, rows)
                              .cast(weft::DType::f32);
    for (float& pixel : images.elements<float>()) pixel /= 255;
    return {images, labels.rows(0, rows)};
  }

  static void show(const weft::Epoch& epoch) {
    fmt::print("epoch {:2} of {}: loss {:.4f}\n", epoch.number, epoch.limit, epoch.loss);
    static_cast<void>(std::fflush(stdout));
  }

  std::string folder = "/usr/share/datasets/fashion-mnist";
  bool is_short = false;
};
