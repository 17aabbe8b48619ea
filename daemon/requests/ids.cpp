// From what a user typed to the record that was meant.
#include <fmt/format.h>

#include <algorithm>

#include "daemon/protocol/format.hpp"
#include "daemon/requests/views.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"
#include "util/nearest_name.hpp"

namespace kevo::requests {
namespace {

constexpr std::size_t matches_named = 3;

/// A word that cannot be an id is taken for a problem, so that a slip gets the near names.
bool names_a_problem(Context& context, const Json& typed) {
  if (!typed.is_string()) return true;
  const auto word = typed.get<std::string>();
  return context.journal().problems().contains(word) ||
         folded_name(word).find_first_not_of("0123456789abcdef") != std::string::npos;
}

}  // namespace

Id only_match(const std::string& typed, const std::vector<Id>& matches, const std::string& what,
              const std::string& cure) {
  constexpr std::size_t min_digits = 4;
  if (typed.size() < min_digits) {
    throw Error(
        fmt::format("'{}' is too short for an id. Give {} digits or more", typed, min_digits));
  }
  if (matches.empty()) {
    throw Error(fmt::format("no {} has the id '{}'. {}", what, headline(typed, 40), cure));
  }
  if (matches.size() > 1) {
    throw Error(
        fmt::format("'{}' could be {}. Give more digits", typed, fmt::join(matches, " or ")));
  }
  return matches[0];
}

Id find_id(Context& context, const Json& typed) {
  const Archive& archive = context.archive();
  if (names_a_problem(context, typed)) {
    const ProblemRecord& record = context.catalogue.added(typed).record;
    const auto champions = archive.champions(record.name, record.context, 1);
    if (champions.empty()) throw no_champion(record.name);
    return champions[0].kernel;
  }
  const std::string start = folded_name(typed.get<std::string>());
  std::vector<Id> matches;
  for (const RecordKind kind : {RecordKind::kernel, RecordKind::idea, RecordKind::prompt}) {
    std::ranges::copy(archive.ids_starting_with(kind, start, matches_named),
                      std::back_inserter(matches));
  }
  return only_match(start, matches, "kernel, idea or prompt",
                    "`kevo list PROBLEM` and `kevo ideas PROBLEM` give ids");
}

Error no_champion(const std::string& problem) {
  return Error{fmt::format("{0} has no confirmed kernel yet. Search with `kevo run {0}`", problem)};
}

}  // namespace kevo::requests
