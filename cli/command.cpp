#include "cli/command.hpp"

#include <fmt/format.h>

#include <boost/program_options.hpp>
#include <charconv>
#include <cmath>

#include "daemon/protocol/wording.hpp"

namespace kevo::cli {
namespace {

namespace po = boost::program_options;

std::vector<Option> options_of(const Command& command) {
  std::vector<Option> options = command.options;
  if (!command.verbatim) options.push_back({"json", "", "print JSON"});
  options.push_back({"help,h", "", "print this"});
  return options;
}

std::string long_name(const Option& option) {
  return "--" + option.name.substr(0, option.name.find(','));
}

std::vector<po::option> read_options(const Command& command,
                                     const std::vector<std::string>& arguments) {
  po::options_description description;
  std::vector<std::string> names;
  for (const Option& option : options_of(command)) {
    names.push_back(long_name(option));
    if (option.value.empty()) {
      description.add_options()(option.name.c_str(), "");
    } else {
      description.add_options()(option.name.c_str(), po::value<std::string>(), "");
    }
  }
  // An abbreviation that works today would break when an option is added.
  const int style = po::command_line_style::default_style & ~po::command_line_style::allow_guessing;
  try {
    return po::command_line_parser(arguments).options(description).style(style).run().options;
  } catch (const po::unknown_option& error) {
    const auto near = near_names(error.get_option_name(), names);
    throw UsageError(near.empty() ? error.what()
                                  : fmt::format("{}; did you mean {}?", error.what(), near[0]));
  } catch (const po::error& error) {
    throw UsageError(error.what());
  }
}

/// Takes a number that is not negative off the front of `text`.
std::optional<double> take_number(std::string_view& text) {
  double value = 0;
  const auto [end, error] =
      std::from_chars(text.data(), text.data() + text.size(), value, std::chars_format::fixed);
  if (error != std::errc() || !std::isfinite(value) || value < 0) return std::nullopt;
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return value;
}

}  // namespace

std::optional<double> Invocation::number(const std::string& option) const {
  if (!has(option)) return std::nullopt;
  std::string_view rest = options.at(option);
  const auto value = take_number(rest);
  if (!value || !rest.empty()) {
    throw UsageError(
        fmt::format("--{} takes a number of 0 or more, not '{}'", option, options.at(option)));
  }
  return value;
}

std::optional<double> Invocation::seconds(const std::string& option) const {
  if (!has(option)) return std::nullopt;
  const std::map<char, double> units{{'s', 1}, {'m', 60}, {'h', 3600}, {'d', 86'400}};
  std::string_view rest = options.at(option);
  double total = 0;
  do {
    const auto count = take_number(rest);
    if (!count || rest.empty() || !units.contains(rest.front())) {
      throw UsageError(fmt::format("--{} takes a time such as 45s, 20m, 1h30m or 2d, not '{}'",
                                   option, options.at(option)));
    }
    total += *count * units.at(rest.front());
    rest.remove_prefix(1);
  } while (!rest.empty());
  return total;
}

Invocation parse_invocation(const Command& command, const std::vector<std::string>& arguments) {
  if (command.verbatim && !arguments.empty() && !arguments[0].starts_with('-')) {
    return {.words = arguments};
  }
  Invocation invocation;
  for (const po::option& option : read_options(command, arguments)) {
    const std::string value = option.value.empty() ? "" : option.value[0];
    if (option.position_key >= 0) {
      invocation.words.push_back(value);
    } else {
      invocation.options[option.string_key] = value;
    }
  }
  const std::size_t count = invocation.words.size();
  if (!invocation.has("help") && (count < command.min_words || count > command.max_words)) {
    throw UsageError(fmt::format("{} takes {}", command.name,
                                 command.arguments.empty() ? "no arguments" : command.arguments));
  }
  return invocation;
}

std::string help_of(const Command& command) {
  std::string text =
      fmt::format("Usage: kevo {}{}{} [OPTIONS]\n\n{}.\n", command.name,
                  command.arguments.empty() ? "" : " ", command.arguments, command.summary);
  if (!command.details.empty()) text += command.details + '\n';
  text += "\nOptions:\n";
  for (const Option& option : options_of(command)) {
    const std::size_t comma = option.name.find(',');
    const std::string brief =
        comma == std::string::npos ? "" : "-" + option.name.substr(comma + 1) + ", ";
    text +=
        fmt::format("  {:<20}{}\n", brief + long_name(option) + ' ' + option.value, option.help);
  }
  return text + fmt::format("\nExample:\n  {}\n", command.example);
}

}  // namespace kevo::cli
