#include "cli/commands/commands.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

using Offers = std::map<std::string, std::string>;  ///< Words, each with its meaning or none.

/// Starts no kevod where there is no archive yet, and a kevod's trouble is no concern here.
void offer_from_archive(Offers& offers, const std::string& place, const std::string& typed) try {
  if (!exists(locate_folders().archive())) return;
  Client client;
  if (place == "PROMPT") {
    for (const auto& one : client.call(api::ask))
      offers[short_id(one.id)] = one.kind + ", " + one.problem;
    return;
  }
  const api::Status status = client.call(api::status);
  if (place == "MODEL") {
    for (const api::Model& model : status.models) offers[model.name] = model.api;
    return;
  }
  for (const api::ProblemStatus& problem : status.problems) offers[problem.problem] = problem.state;
  if (!mentions(place, "ID") || typed.empty()) return;
  for (const Id& id : client.call(api::ids, {{typed}}))
    offers[typed.size() > short_id(id).size() ? id : short_id(id)];
} catch (const Error&) {  // NOLINT(bugprone-empty-catch)
}

/// `place` is as help shows it: "PROBLEM", "DIR" or "cmake|torch".
Offers offers_for(const std::string& place, const std::string& typed) {
  Offers offers;
  const auto offer = [&](const auto& words) {
    for (const auto& word : words) offers[std::string(word)];
  };
  for (const std::string_view choice : split(place, '|')) {
    if (!choice.empty() && std::islower(choice[0]) != 0) offers[std::string(choice)];
  }
  if (place == "VERDICT") offer(names_of(Verdict{}));
  if (place == "ORIGIN") offer(names_of(Origin{}));
  if (mentions(place, "PROBLEM")) offer(locate_folders().built_in_names());
  if (mentions(place, "PROBLEM") || mentions(place, "ID") || place == "PROMPT" ||
      place == "MODEL") {
    offer_from_archive(offers, place, typed);
  }
  return offers;
}

/// What help calls the word that follows `before`, which are the command's arguments.
std::string place_after(const Command& command, const std::vector<std::string>& before) {
  const std::vector<Option> options = options_of(command);
  std::size_t position = 1;
  std::string value;
  for (const std::string& word : before) {
    const auto option = std::ranges::find_if(options, [&](const Option& one) {
      return word == long_name(one) || word == short_name(one);
    });
    if (value.empty() && !word.starts_with('-')) ++position;
    value = option == options.end() ? "" : option->value;
  }
  if (!value.empty()) return value;

  const std::vector<std::string_view> places = command.places();
  if (position >= places.size() && !contains(places.back(), "...")) return "";
  std::string place(places[std::min(position, places.size() - 1)]);
  std::erase_if(place, [](char c) { return c == '[' || c == ']' || c == '.'; });
  return place == "FROM" ? "ID" : place;
}

}  // namespace

std::string completions(const std::vector<std::string>& words) {
  const std::string typed = words.empty() ? "" : words.back();
  Offers offers;
  std::string place;
  if (words.size() <= 1 || words[0] == "help") {
    offers["help"] = "Tell more about a command";
    for (const Command& command : all_commands()) offers[command.name()] = command.summary;
  } else if (const Command& command = find_command(words[0]); typed.starts_with('-')) {
    for (const Option& option : options_of(command)) offers[long_name(option)] = option.help;
  } else {
    place = place_after(command, {words.begin() + 1, words.end() - 1});
    offers = offers_for(place, typed);
  }
  const bool takes_file = place == "FILE" || (place == "PROBLEM" && words[0] == "add");
  std::string text = takes_file                                     ? "files\n"
                     : mentions(place, "PROBLEM") || place == "DIR" ? "folders\n"
                                                                    : "none\n";
  for (const auto& [word, meaning] : offers) {
    if (word.starts_with(typed)) text += word + (meaning.empty() ? "" : '\t' + meaning) + '\n';
  }
  return text;
}

}  // namespace kevo::cli
