#pragma once

#include <weft/models/training/summary.hpp>

#include <functional>
#include <string>

namespace weft::cli {

/// While one lives, Ctrl-C, SIGTERM and SIGHUP only raise a flag. Signals
/// often come in pairs, so for a second after the last one, others are ignored too.
class HeldSignals {
 public:
  HeldSignals();
  ~HeldSignals();
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;

  static const InterruptFlag* flag();
  /// Until this is called nothing would be lost, so a signal that comes over a second after another
  /// ends the program.
  static void note_work_to_keep();
};

/// A signal ended the work before there was anything to keep.
class Interrupted : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;

  /// As a shell gives it for that signal.
  static int status();
};

/// Calls `write`, which writes the file at `path`, and lets no signal cut that short. One that
/// nothing else holds takes effect afterwards. A pipe may block for ever, so nothing protects that.
void write_unbroken(const std::string& path, const std::function<void()>& write);

}  // namespace weft::cli
