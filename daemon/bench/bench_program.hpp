// The command line and the statistics that the benchmarks share.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "util/numbers.hpp"
#include "util/quantile.hpp"

namespace kevo::bench {

struct Options {
  bool json = false;
  int seeds = 50;
  std::vector<std::string> files;
};

inline std::filesystem::path share_folder() {
  const auto program = std::filesystem::read_symlink("/proc/self/exe");
  return program.parent_path().parent_path() / "share" / "kevo";
}

inline bool read_count(std::string_view word, int& count) {
  count = parse_number<int>(word).value_or(0);
  return count > 0;
}

/// Returns the exit status: 0 done, 1 failed, 2 wrong usage. `options` holds the defaults.
inline int run_program(int argc, char** argv, std::string_view usage, bool takes_files,
                       void (*run)(const Options&), Options options = {}) {
  for (int i = 1; i < argc; ++i) {
    const std::string_view word = argv[i];
    if (word == "--help" || word == "-h") {
      fmt::print("{}", usage);
      return 0;
    }
    if (word == "--json") {
      options.json = true;
    } else if (word == "--seeds" && i + 1 < argc && read_count(argv[i + 1], options.seeds)) {
      ++i;
    } else if (takes_files && !word.starts_with('-')) {
      options.files.emplace_back(word);
    } else {
      fmt::print(stderr, "kevo: cannot use '{}' like that\n{}", word, usage);
      return 2;
    }
  }
  try {
    run(options);
    return 0;
  } catch (const std::exception& error) {
    fmt::print(stderr, "kevo: {}\n", error.what());
    return 1;
  }
}

}  // namespace kevo::bench
