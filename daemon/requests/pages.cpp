// The requests whose answers grow with the archive, and so come a page at a time.
#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "daemon/protocol/format.hpp"
#include "daemon/reporting/dataset.hpp"
#include "daemon/requests/handlers.hpp"
#include "daemon/requests/views.hpp"
#include "util/nearest_name.hpp"
#include "util/text.hpp"

namespace kevo::requests {
namespace {

std::size_t page_size(const api::PageRequest& request) {
  return std::min(request.limit, api::max_page_size);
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

/// Folds ASCII only, so that a place in the result is the same place in `text`.
std::string lower_case(std::string text) {
  for (char& c : text) c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return text;
}

/// The first line of `text` that holds `sought`, in three parts.
std::optional<api::Match> match_in(const std::string& text, const std::string& sought) {
  constexpr std::size_t margin = 120;
  const std::string folded = lower_case(text);
  const std::size_t start = folded.find(sought);
  if (start == std::string::npos) return std::nullopt;
  std::int64_t count = 0;
  for (std::size_t at = start; at != std::string::npos;
       at = folded.find(sought, at + sought.size())) {
    ++count;
  }
  const std::string_view head = std::string_view(text).substr(0, start);
  const std::string_view tail = std::string_view(text).substr(start + sought.size());
  std::string_view before = head.substr(head.rfind('\n') + 1);
  before.remove_prefix(before.size() - std::min(before.size(), margin));
  while (!before.empty() && (before[0] & 0xC0) == 0x80) before.remove_prefix(1);
  return api::Match{.line = std::ranges::count(head, '\n') + 1,
                    .count = count,
                    .before = std::string(before),
                    .match = text.substr(start, sought.size()),
                    .after = shortened(tail.substr(0, tail.find('\n')), margin)};
}

/// Where `search` looks, in turn: the ideas, then the kernels of each origin but the tuner's, whose
/// sources are their parents'. A cursor is the number of its part, then that part's own cursor.
constexpr std::array<std::optional<Origin>, 5> search_parts{
    std::nullopt, Origin::model, Origin::user, Origin::seed, Origin::reference};

}  // namespace

api::PageOf<api::KernelRow> list(Backend& backend, const api::ListRequest& request) {
  const Archive& archive = backend.archive();
  ProblemRecord record = backend.added(request.problem).record;
  if (request.device) record = on_device(archive, record, *request.device);
  KernelFilter filter = dataset::kernel_filter(request.filter, record.context);
  filter.judged_only = request.device.has_value();
  filter.island = request.island;
  if (request.idea) {
    filter.idea =
        backend.find_id(*request.idea, {RecordKind::idea}, "`kevo ideas PROBLEM` gives their ids");
  }
  const Page page =
      request.fastest
          ? archive.fastest_kernels(record.name, filter, page_size(request), request.after)
          : archive.newest_kernels(record.name, filter, page_size(request), request.after);
  api::PageOf<api::KernelRow> rows{.next = page.next};
  for (const Id& id : page.ids)
    rows.items.push_back(kernel_row(archive, record, archive.kernel(id).value()));
  return rows;
}

api::PageOf<Idea> ideas(Backend& backend, const api::PageRequest& request) {
  const Archive& archive = backend.archive();
  const ProblemRecord& record = backend.added(request.problem).record;
  const Page page = archive.best_ideas(record.name, page_size(request), request.after);
  api::PageOf<Idea> found{.next = page.next};
  for (const Id& id : page.ids)
    found.items.push_back(idea_view(archive, record, archive.idea(id).value()));
  // The archive ranks them by the gains that they first had.
  std::ranges::stable_sort(found.items, std::greater{}, &Idea::gain);
  return found;
}

api::PageOf<Event> log(Backend& backend, const api::LogRequest& request) {
  const ProblemNames names = backend.names(request.problems);
  api::PageOf<Event> page;
  bool too_old = false;
  page.next = backend.archive().events(names, request.after, [&](Event event) {
    too_old = event.when < request.since;
    if (!too_old) page.items.push_back(std::move(event));
    return !too_old && page.items.size() < std::min(request.limit, api::max_page_size);
  });
  if (too_old) page.next.clear();
  return page;
}

api::PageOf<api::Match> search(Backend& backend, const api::SearchRequest& request) {
  const Archive& archive = backend.archive();
  const std::string& name = backend.added(request.problem).record.name;
  const std::string sought = lower_case(request.text);
  if (sought.empty()) throw Error("the text to find is empty");
  std::string cursor = request.after;
  if (cursor.empty()) cursor = request.in == "sources" ? "1" : "0";
  const auto part = static_cast<std::size_t>(cursor[0] - '0');
  if (part >= search_parts.size()) throw Error("`after` is not the `next` of an earlier page");

  const std::optional<Origin> origin = search_parts[part];
  const Page page = origin ? archive.newest_kernels(name, {.origin = origin}, page_size(request),
                                                    cursor.substr(1))
                           : archive.best_ideas(name, page_size(request), cursor.substr(1));
  const bool is_last_part = request.in == "ideas" || part + 1 == search_parts.size();
  const std::string next_part = is_last_part ? "" : std::to_string(part + 1);
  api::PageOf<api::Match> found{.next = page.next.empty() ? next_part : cursor[0] + page.next};
  for (const Id& id : page.ids) {
    auto match = match_in(
        origin ? archive.kernel(id).value().candidate.source : archive.idea(id).value().text,
        sought);
    if (!match) continue;
    match->id = id;
    match->kind = origin ? "kernel" : "idea";
    match->problem = name;
    found.items.push_back(std::move(*match));
  }
  return found;
}

}  // namespace kevo::requests
