#include "cli/command.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <boost/program_options.hpp>
#include <charconv>
#include <cmath>

#include "util/nearest_name.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

namespace po = boost::program_options;

std::string unknown_option_text(const Command& command, std::string_view typed) {
  typed = typed.substr(0, typed.find('='));
  std::vector<std::string> names;
  for (const Option& option : options_of(command)) names.push_back(long_name(option).substr(2));
  const auto near =
      nearest_name(typed.substr(std::min(typed.find_first_not_of('-'), typed.size())), names);
  return fmt::format("{} has no option '{}'{}", command.name(), typed,
                     near ? "; did you mean --" + *near + '?' : "");
}

void add_option(const Command& command, Invocation& invocation, const std::string& name,
                const std::string& value) {
  const auto [entry, is_first] = invocation.options.emplace(name, value);
  if (is_first || entry->second == value) return;
  const auto option = std::ranges::find(command.options, "--" + name, long_name);
  if (option == command.options.end() || !option->repeats) {
    throw UsageError(fmt::format("--{} is given twice; give it once", name));
  }
  entry->second += ',' + value;
}

std::vector<po::option> read_options(const Command& command,
                                     const std::vector<std::string>& arguments) {
  po::options_description description;
  for (const Option& option : options_of(command)) {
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
    throw UsageError(unknown_option_text(command, error.get_option_name()));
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

void check_word_count(const Command& command, std::size_t count) {
  const std::vector<std::string_view> places = command.places();
  const auto optional = std::ranges::count(command.usage, '[');
  if (count + optional + 1 >= places.size() &&
      (count < places.size() || contains(command.usage, "...")))
    return;
  throw UsageError("the usage is: kevo " + command.usage);
}

}  // namespace

std::optional<std::string> Invocation::text(const std::string& option) const {
  return has(option) ? std::optional(options.at(option)) : std::nullopt;
}

std::string Invocation::output(const std::string& what) const {
  if (text("output").value_or("").empty()) throw UsageError("this command needs -o " + what);
  return options.at("output");
}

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

std::optional<std::size_t> Invocation::whole_number(const std::string& option) const {
  constexpr double largest = 1e9;
  const auto value = number(option);
  if (!value) return std::nullopt;
  if (*value != std::floor(*value)) {
    throw UsageError(
        fmt::format("--{} takes a whole number, not '{}'", option, options.at(option)));
  }
  return static_cast<std::size_t>(std::min(*value, largest));
}

std::string Invocation::choice(const std::string& option,
                               const std::vector<std::string>& choices) const {
  if (!has(option)) return "";
  const std::string& typed = options.at(option);
  if (std::ranges::count(choices, typed) > 0) return typed;
  throw UsageError(
      fmt::format("--{} cannot be '{}'; {}", option, typed, name_advice(typed, choices)));
}

std::vector<std::string_view> Command::places() const {
  return split(std::string_view(usage).substr(0, usage.find(" -o")), ' ');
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
      add_option(command, invocation, option.string_key, value);
    }
  }
  if (!invocation.has("help")) check_word_count(command, invocation.words.size());
  return invocation;
}

std::vector<Option> options_of(const Command& command) {
  std::vector<Option> options = command.options;
  if (!command.verbatim) {
    options.push_back({"json", "", "print JSON"});
    options.push_back(
        {"allow-unconfined", "", "go on even if this machine lacks part of the sandbox"});
  }
  options.push_back({"help,h", "", "print this"});
  return options;
}

std::string long_name(const Option& option) {
  return "--" + option.name.substr(0, option.name.find(','));
}

std::string short_name(const Option& option) {
  return contains(option.name, ",") ? std::string{'-', option.name.back()} : "";
}

std::string spelling(const Option& option) {
  const std::string brief = short_name(option);
  return (brief.empty() ? "" : brief + ", ") + long_name(option) +
         (option.value.empty() ? "" : ' ' + option.value);
}

}  // namespace kevo::cli
