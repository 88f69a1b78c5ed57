#include "signals.hpp"

#include <weft/io/output_file.hpp>

#include <chrono>
#include <csignal>

namespace weft::cli {
namespace {

using Clock = std::chrono::steady_clock;

std::atomic<int> holders = 0;
std::atomic<int> latest_signal = 0;
std::atomic<Clock::time_point> latest_time;
InterruptFlag interrupted = false;

void end_by(int signal) {
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

void on_signal(int signal) {
  if (holders > 0) {
    latest_signal = signal;
    latest_time = Clock::now();
    interrupted = true;
  } else if (!interrupted || Clock::now() - latest_time.load() > std::chrono::seconds(1)) {
    end_by(signal);
  }
}

}  // namespace

HeldSignals::HeldSignals() {
  ++holders;
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    const bool is_under_nohup = std::signal(signal, on_signal) == SIG_IGN && signal == SIGHUP;
    if (is_under_nohup) static_cast<void>(std::signal(signal, SIG_IGN));
  }
}

HeldSignals::~HeldSignals() { --holders; }

const InterruptFlag* HeldSignals::flag() { return &interrupted; }

int Interrupted::status() { return 128 + latest_signal; }

void write_unbroken(const std::string& path, const std::function<void()>& write) {
  if (is_stream(path)) return write();
  const bool was_interrupted = interrupted;
  {
    const HeldSignals held;
    write();
  }
  if (holders == 0 && interrupted && !was_interrupted) end_by(latest_signal);
}

}  // namespace weft::cli
