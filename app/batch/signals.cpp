#include "app/batch/signals.hpp"

#include <unistd.h>

#include <atomic>
#include <csignal>
#include <vector>

namespace bitkin::app {
namespace {

constexpr std::pair<int, char const*> stopping_signals[] = {{SIGINT, "SIGINT"},   {SIGTERM, "SIGTERM"},
                                                            {SIGHUP, "SIGHUP"},   {SIGUSR1, "SIGUSR1"},
                                                            {SIGUSR2, "SIGUSR2"}, {SIGXCPU, "SIGXCPU"}};

// Never freed, so that the handler may read it at any time and on any thread.
std::atomic<std::vector<std::string> const*> temporary_paths{nullptr};
std::atomic<int> received{0};

void remove_and_stop(int signal) {
  received = signal;
  if (temporary_paths == nullptr) return;
  for (std::string const& path : *temporary_paths) unlink(path.c_str());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

}  // namespace

void defer_signals() {
  for (auto const& [signal, name] : stopping_signals) {
    // A signal that nohup or the shell has set to be ignored stays ignored.
    if (std::signal(signal, remove_and_stop) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

int deferred_signal() { return received; }

char const* signal_name(int signal) {
  for (auto const& [number, name] : stopping_signals) {
    if (number == signal) return name;
  }
  return "a signal";
}

void remove_on_signal(io::OutputFiles const& files) {
  auto* const paths = new std::vector<std::string>;
  for (io::OutputFile const& file : files.all()) paths->push_back(file.temporary_path());
  temporary_paths = paths;
  if (received != 0) remove_and_stop(received);
}

void finish_despite_signals() {
  for (auto const& [signal, name] : stopping_signals) std::signal(signal, SIG_IGN);
}

}  // namespace bitkin::app
