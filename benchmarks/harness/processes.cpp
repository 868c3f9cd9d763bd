#include "benchmarks/harness/processes.hpp"

#include <bitkin/core/errors.hpp>

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>

namespace bitkin::bench {
namespace {

Index peak_resident_kib(pid_t process) {
  std::ifstream status(fmt::format("/proc/{}/status", process));
  Index kib = 0;
  for (std::string word; status >> word;) {
    if (word == "VmHWM:") status >> kib;
  }
  return kib;
}

}  // namespace

ScratchFolder::ScratchFolder() : folder_(std::filesystem::temp_directory_path() / "bitkin-bench.XXXXXX") {
  if (mkdtemp(folder_.data()) == nullptr) throw Error("cannot make a folder like " + folder_);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

Index execute(Words words, std::string const& transcript) {
  std::vector<char*> arguments;
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, transcript.c_str(), O_WRONLY | O_CREAT | O_TRUNC, 0600);
  posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  int status = posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  Index peak_kib = 0;
  while (status == 0 && waitpid(child, &status, WNOHANG) == 0) {
    peak_kib = max(peak_kib, peak_resident_kib(child));
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  if (status == 0) return peak_kib;
  std::string last;
  std::ifstream output(transcript);
  for (std::string line; std::getline(output, line);) last = line;
  throw Error("{} failed: {}", words[0], last);
}

}  // namespace bitkin::bench
