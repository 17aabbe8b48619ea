// The requests whose answers grow with the archive, and so come a page at a time.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "daemon/protocol/format.hpp"
#include "daemon/requests/queries.hpp"
#include "daemon/requests/views.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"
#include "util/nearest_name.hpp"
#include "util/text.hpp"

namespace kevo::requests {
namespace {

constexpr std::size_t max_page = 200;

std::size_t page_size(const Json& request) {
  return std::min(request.value("limit", max_page), max_page);
}

/// The problem as it last was on the device whose name holds `typed`.
ProblemRecord on_device(const Archive& archive, const ProblemRecord& present,
                        const std::string& typed) {
  std::vector<ProblemRecord> records = archive.contexts(present.name);
  std::ranges::sort(records, {}, [&](const ProblemRecord& record) {
    return std::pair(record.context == present.context, record.added);
  });
  std::set<std::string> devices;
  std::map<std::string, ProblemRecord> latest;
  for (const ProblemRecord& record : records) {
    const std::string& device = record.validation.environment.device;
    devices.insert(device);
    if (contains(folded_name(device), folded_name(typed))) latest[device] = record;
  }
  if (latest.contains(typed)) return latest[typed];
  if (latest.size() == 1) return latest.begin()->second;
  throw Error(fmt::format("'{}' names {} of the devices that {} was judged on. Give one of: {}",
                          headline(typed, 80), latest.empty() ? "none" : "several", present.name,
                          fmt::join(devices, ", ")));
}

KernelFilter filter_of(const Archive& archive, const Id& context, const Json& request) {
  KernelFilter filter{.context = context, .judged_only = request.contains("device")};
  read_member(request, "verdict", filter.verdict);
  read_member(request, "origin", filter.origin);
  read_member(request, "island", filter.island);
  read_member(request, "model", filter.model);
  read_member(request, "since", filter.since);
  if (request.contains("idea")) {
    const std::string typed = folded_name(request["idea"].get<std::string>());
    filter.idea = only_match(typed, archive.ids_starting_with(RecordKind::idea, typed, 3), "idea",
                             "`kevo ideas PROBLEM` gives their ids");
  }
  return filter;
}

/// Folds ASCII only, so that a place in the result is the same place in `text`.
std::string lower_case(std::string text) {
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text;
}

/// The first line of `text` that holds `sought`, in three parts; null if there is none.
Json match_in(const std::string& text, const std::string& sought) {
  constexpr std::size_t margin = 120;
  const std::string folded = lower_case(text);
  const std::size_t start = folded.find(sought);
  if (start == std::string::npos) return nullptr;
  std::size_t count = 0;
  for (std::size_t at = start; at != std::string::npos;
       at = folded.find(sought, at + sought.size())) {
    ++count;
  }
  const std::string_view head = std::string_view(text).substr(0, start);
  const std::string_view tail = std::string_view(text).substr(start + sought.size());
  std::string_view before = head.substr(head.rfind('\n') + 1);
  before.remove_prefix(before.size() - std::min(before.size(), margin));
  while (!before.empty() && (before[0] & 0xC0) == 0x80) before.remove_prefix(1);
  return {{"line", std::ranges::count(head, '\n') + 1},
          {"count", count},
          {"before", before},
          {"match", text.substr(start, sought.size())},
          {"after", shortened(tail.substr(0, tail.find('\n')), margin)}};
}

/// Where `search` looks, in turn: the ideas, then the kernels of each origin but the tuner's, whose
/// sources are their parents'. A cursor is the number of its part, then that part's own cursor.
constexpr std::array<std::optional<Origin>, 5> search_parts{
    std::nullopt, Origin::model, Origin::user, Origin::seed, Origin::reference};

}  // namespace

Json list(Context& context, const Json& request) {
  const Archive& archive = context.archive();
  ProblemRecord record = context.catalogue.added(request.at("problem")).record;
  if (request.contains("device")) record = on_device(archive, record, request["device"]);
  const KernelFilter filter = filter_of(archive, record.context, request);
  const std::string after = request.value("after", "");
  const Page page = request.value("fastest", false)
                        ? archive.fastest_kernels(record.name, filter, page_size(request), after)
                        : archive.newest_kernels(record.name, filter, page_size(request), after);
  Json items = Json::array();
  for (const Id& id : page.ids) {
    items.push_back(kernel_view(archive, record, archive.kernel(id).value()));
  }
  return {{"items", items}, {"next", page.next}};
}

Json ideas(Context& context, const Json& request) {
  const std::string& name = context.catalogue.added(request.at("problem")).record.name;
  const Page page =
      context.archive().best_ideas(name, page_size(request), request.value("after", ""));
  Json items = Json::array();
  for (const Id& id : page.ids) items.push_back(context.archive().idea(id).value());
  return {{"items", items}, {"next", page.next}};
}

Json search_text(Context& context, const Json& request) {
  const Archive& archive = context.archive();
  const std::string& name = context.catalogue.added(request.at("problem")).record.name;
  const std::string sought = lower_case(request.at("text"));
  if (sought.empty()) throw Error("the text to find is empty");
  const std::string place = request.value("in", "");
  std::string cursor = request.value("after", "");
  if (cursor.empty()) cursor = place == "sources" ? "1" : "0";
  const auto part = static_cast<std::size_t>(cursor[0] - '0');
  if (part >= search_parts.size()) throw Error("`after` is not the `next` of an earlier page");

  const std::optional<Origin> origin = search_parts[part];
  const Page page = origin ? archive.newest_kernels(name, {.origin = origin}, page_size(request),
                                                    cursor.substr(1))
                           : archive.best_ideas(name, page_size(request), cursor.substr(1));
  Json items = Json::array();
  for (const Id& id : page.ids) {
    Json match = match_in(
        origin ? archive.kernel(id).value().candidate.source : archive.idea(id).value().text,
        sought);
    if (match.is_null()) continue;
    match.update({{"id", id}, {"kind", origin ? "kernel" : "idea"}, {"problem", name}});
    items.push_back(std::move(match));
  }
  const bool is_last_part = place == "ideas" || part + 1 == search_parts.size();
  const std::string next_part = is_last_part ? "" : std::to_string(part + 1);
  return {{"items", items}, {"next", page.next.empty() ? next_part : cursor[0] + page.next}};
}

}  // namespace kevo::requests
