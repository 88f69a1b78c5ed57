#include "terminal.hpp"

#include <weft/io/output_file.hpp>
#include <weft/io/words.hpp>

#include <unistd.h>

#include <cmath>

namespace weft::cli {
namespace {

constexpr std::string_view clear_line = "\r\x1b[K";

/// Nobody may be listening, and that is no reason to stop.
void tell(const std::string& text) { static_cast<void>(std::fputs(text.c_str(), stderr)); }

}  // namespace

void print_result(std::string_view text) { write_file("-", text); }

void print_notices(const Notices& notices) {
  for (const std::string& notice : first_few(notices)) tell(fmt::format("note: {}\n", notice));
}

ProgressBar::~ProgressBar() {
  if (last_drawn_ > 0) tell(std::string(clear_line));
}

void ProgressBar::show(const Epoch& epoch) {
  const double now = stopwatch_.seconds();
  if (first_.number == 0 || epoch.phase != first_.phase || epoch.number <= first_.number) {
    first_ = epoch;
    first_time_ = now;
  }
  if (now - last_drawn_ < 0.1 || isatty(STDERR_FILENO) == 0) return;
  last_drawn_ = now;
  constexpr Index width = 24;
  std::string line = fmt::format("{} [{:.<{}}] {}/{}", epoch.phase.empty() ? "epoch" : epoch.phase,
                                 std::string(width * epoch.number / epoch.limit, '#'), width,
                                 epoch.number, epoch.limit);
  if (!std::isnan(epoch.loss)) line += fmt::format("  loss {:.4g}", epoch.loss);
  if (epoch.number > first_.number) {
    const double pace = (now - first_time_) / static_cast<double>(epoch.number - first_.number);
    line += fmt::format("  up to {:.0f} s left",
                        pace * static_cast<double>(epoch.limit - epoch.number));
  }
  tell(fmt::format("{}{}", clear_line, line));
}

}  // namespace weft::cli
