#include "signals.hpp"

#include <weft/io/output_file.hpp>

#include <chrono>
#include <csignal>
#include <optional>

namespace weft::cli {
namespace {

using Clock = std::chrono::steady_clock;

std::atomic<int> holders = 0;
std::atomic<int> latest_signal = 0;
std::atomic<Clock::time_point> latest_time;
std::atomic<bool> has_work_to_keep = false;
InterruptFlag interrupted = false;

void end_by(int signal) {
  static_cast<void>(std::signal(signal, SIG_DFL));
  static_cast<void>(std::raise(signal));
}

void on_signal(int signal) {
  const Clock::time_point now = Clock::now();
  const bool is_twin = interrupted && now - latest_time.load() < std::chrono::seconds(1);
  if (is_twin) return;
  if (holders == 0 || (interrupted && !has_work_to_keep)) return end_by(signal);
  latest_signal = signal;
  latest_time = now;
  interrupted = true;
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

void HeldSignals::note_work_to_keep() { has_work_to_keep = true; }

int Interrupted::status() { return 128 + latest_signal; }

void write_unbroken(const std::string& path, const std::function<void()>& write) {
  const bool was_interrupted = interrupted;
  const bool had_work = has_work_to_keep.exchange(!is_stream(path));
  {
    std::optional<HeldSignals> held;
    if (has_work_to_keep) held.emplace();
    write();
  }
  has_work_to_keep = had_work;
  if (holders == 0 && interrupted && !was_interrupted) end_by(latest_signal);
}

}  // namespace weft::cli
