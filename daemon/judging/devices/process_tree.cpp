#include "daemon/judging/devices/process_tree.hpp"

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>

namespace kevo {
namespace {

std::multimap<pid_t, pid_t> children_by_parent() {
  std::multimap<pid_t, pid_t> children;
  std::error_code ignored;
  for (const auto& folder : std::filesystem::directory_iterator("/proc", ignored)) {
    if (std::isdigit(folder.path().filename().c_str()[0]) == 0) continue;
    std::string line;  // "id (name) state parent ..."
    std::getline(std::ifstream(folder.path() / "stat"), line);
    char state = 0;
    pid_t parent = 0;
    if (std::istringstream(line.substr(line.rfind(')') + 1)) >> state >> parent) {
      children.emplace(parent, std::stoi(folder.path().filename()));
    }
  }
  return children;
}

}  // namespace

std::vector<pid_t> process_tree(pid_t root) {
  std::multimap<pid_t, pid_t> children = children_by_parent();
  std::vector<pid_t> tree{root};
  for (std::size_t i = 0; i < tree.size(); ++i) {
    while (const auto child = children.extract(tree[i])) tree.push_back(child.mapped());
  }
  return tree;
}

}  // namespace kevo
