// What a command is, and how its part of the command line is read.
#pragma once

#include <cstddef>
#include <limits>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "util/error.hpp"

namespace kevo::cli {

constexpr int exit_done = 0;
constexpr int exit_failed = 1;
constexpr int exit_usage = 2;

class UsageError : public Error {
 public:
  using Error::Error;
};

struct Invocation {
  std::vector<std::string> words;
  std::map<std::string, std::string> options;  ///< By long name; a flag's value is empty.

  bool has(const std::string& option) const { return options.contains(option); }
  bool json() const { return has("json"); }
  /// Both throw UsageError for a value that is malformed or negative.
  std::optional<double> number(const std::string& option) const;
  std::optional<double> seconds(const std::string& option) const;
  /// Also throws for a fraction.
  std::optional<std::size_t> whole_number(const std::string& option) const;
  /// Empty if the option is not given. Throws UsageError, with a suggestion, for another value.
  std::string choice(const std::string& option, const std::vector<std::string>& choices) const;
};

struct Option {
  std::string name;   ///< "output,o" also gives it a short form.
  std::string value;  ///< As help names it; empty for a flag.
  std::string help;
  bool repeats = false;  ///< It may be given again, and its values are then joined by commas.
};

constexpr std::size_t any_number = std::numeric_limits<std::size_t>::max();

struct Command {
  std::string name;
  std::string arguments;  ///< As help shows them.
  std::size_t min_words = 0;
  std::size_t max_words = 0;
  std::string summary;
  std::string details;
  std::string example;
  std::vector<Option> options;  ///< Every command also takes --json and --help.
  int (*run)(const Invocation&) = nullptr;
  bool verbatim = false;  ///< The words after the first are another program's to read.
};

/// Throws UsageError.
Invocation parse_invocation(const Command& command, const std::vector<std::string>& arguments);

/// With --json and --help.
std::vector<Option> options_of(const Command& command);

/// "--output", for "output,o".
std::string long_name(const Option& option);

}  // namespace kevo::cli
