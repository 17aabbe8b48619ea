#include "tests/judge/descendants.hpp"

#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <sstream>
#include <thread>

#include "util/error.hpp"
#include "util/process.hpp"

namespace kevo::test {
namespace {

struct Entry {
  std::string name;
  char state = 0;
  pid_t parent = 0;
};

std::map<pid_t, Entry> all_processes() {
  std::map<pid_t, Entry> processes;
  for (const auto& folder : std::filesystem::directory_iterator("/proc")) {
    std::string line;  // "id (name) state parent ..."
    if (!std::getline(std::ifstream(folder.path() / "stat"), line)) continue;
    const std::size_t open = line.find('(');
    const std::size_t close = line.rfind(')');
    if (close == std::string::npos) continue;
    Entry& entry = processes[std::stoi(line)] = {line.substr(open + 1, close - open - 1)};
    std::istringstream(line.substr(close + 1)) >> entry.state >> entry.parent;
  }
  return processes;
}

template <class Condition>
bool eventually(double seconds, Condition condition) {
  const Deadline deadline = seconds_from_now(seconds);
  while (!condition()) {
    if (Clock::now() > deadline) return false;
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return true;
}

}  // namespace

Descendants::Descendants() : self_(getpid()) {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

std::map<pid_t, std::string> Descendants::now() const {
  const std::map<pid_t, Entry> processes = all_processes();
  std::map<pid_t, std::string> found;
  for (const auto& [id, entry] : processes) {
    pid_t ancestor = entry.parent;
    while (ancestor != self_ && processes.contains(ancestor))
      ancestor = processes.at(ancestor).parent;
    if (ancestor == self_ && entry.state != 'Z') found[id] = entry.name;
  }
  return found;
}

pid_t Descendants::await(const std::string& name) const {
  pid_t found = 0;
  const bool came = eventually(120, [&] {
    for (const auto& [id, its_name] : now()) {
      if (its_name == name) found = id;
    }
    return found != 0;
  });
  if (!came) throw Error(name + " never started");
  return found;
}

bool Descendants::end(const std::string& name) const {
  return eventually(20, [&] {
    return std::ranges::none_of(
        now(), [&](const auto& process) { return name.empty() || process.second == name; });
  });
}

}  // namespace kevo::test
