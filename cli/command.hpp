// What a command is, and how its part of the command line is read.
#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "util/error.hpp"
#include "util/names.hpp"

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
  std::optional<std::string> text(const std::string& option) const;
  /// The value of -o, which help calls `what`. Throws UsageError if there is none.
  std::string output(const std::string& what) const;
  /// Both throw UsageError for a value that is malformed or negative.
  std::optional<double> number(const std::string& option) const;
  std::optional<double> seconds(const std::string& option) const;
  /// Also throws for a fraction.
  std::optional<std::size_t> whole_number(const std::string& option) const;
  /// Empty if the option is not given. Throws UsageError, with a suggestion, for another value.
  std::string choice(const std::string& option, const std::vector<std::string>& choices) const;
  template <NamedEnum E>
  std::optional<E> choice(const std::string& option) const {
    const auto names = names_of(E{});
    return from_name<E>(choice(option, {names.begin(), names.end()}));
  }
};

struct Option {
  std::string name;   ///< "output,o" also gives it a short form.
  std::string value;  ///< As help names it; empty for a flag.
  std::string help;
  bool repeats = false;  ///< It may be given again, and its values are then joined by commas.
};

struct Command {
  /// "diff [FROM] ID". The words up to the first option say how many arguments it takes.
  std::string usage;
  std::string summary;
  std::string details;
  std::string example;
  std::vector<Option> options;  ///< Every command also takes --json and --help.
  int (*run)(const Invocation&) = nullptr;
  bool verbatim = false;  ///< The words after the first are another program's to read.

  std::string name() const { return usage.substr(0, usage.find(' ')); }
  /// The name, and then what help calls each argument.
  std::vector<std::string_view> places() const;
};

/// Throws UsageError.
Invocation parse_invocation(const Command& command, const std::vector<std::string>& arguments);

/// With --json and --help.
std::vector<Option> options_of(const Command& command);

/// "--output", "-o" and "-o, --output FILE", for "output,o". The second may be empty.
std::string long_name(const Option& option);
std::string short_name(const Option& option);
std::string spelling(const Option& option);

}  // namespace kevo::cli
