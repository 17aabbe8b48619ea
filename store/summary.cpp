#include "store/summary.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "util/error.hpp"
#include "util/numbers.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

/// Takes a row's fields from the left. Each ends with a tab.
class Fields {
 public:
  explicit Fields(std::string_view row) : rest_(row) {}

  bool done() const { return rest_.empty(); }

  std::string_view word() {
    const std::size_t end = rest_.find('\t');
    if (end == std::string_view::npos) fail();
    const std::string_view field = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return field;
  }

  std::string text() { return std::string(word()); }
  bool flag() { return word() == "1"; }

  template <class T>
  T number() {
    const auto value = parse_number<T>(word());
    if (!value) fail();
    return *value;
  }

  template <NamedEnum E>
  E name() {
    const auto value = from_name<E>(word());
    if (!value) fail();
    return *value;
  }

 private:
  [[noreturn]] static void fail() {
    throw Error("an index of the archive is damaged. `kevo gc` rebuilds the indexes");
  }

  std::string_view rest_;
};

std::string field(std::string text) {
  std::ranges::replace(text, '\t', ' ');
  return text;
}

std::vector<Id> ids_in(std::string_view list) {
  if (list.empty()) return {};
  const auto pieces = split(list, ',');
  return {pieces.begin(), pieces.end()};
}

}  // namespace

const Standing* KernelSummary::in(const Id& context) const {
  const auto found = std::ranges::find(standings, context, &Standing::context);
  return found != standings.end() ? &*found : nullptr;
}

bool KernelFilter::passes(const KernelSummary& kernel) const {
  const Standing* standing = kernel.in(context);
  if ((judged_only || verdict) && standing == nullptr) return false;
  return (!verdict || standing->verdict == verdict) && (!island || kernel.island == island) &&
         (!origin || kernel.origin == origin) && (idea.empty() || kernel.idea == idea) &&
         (model.empty() || kernel.model == model) && kernel.created >= since;
}

std::string row_of(const KernelSummary& kernel) {
  std::string row =
      fmt::format("{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t{:d}\t", kernel.id, kernel.source,
                  name_of(kernel.origin), field(kernel.model), fmt::join(kernel.parents, ","),
                  kernel.idea, kernel.prompt, kernel.island, kernel.generation, kernel.repairs,
                  kernel.created, kernel.loaded);
  for (const Standing& standing : kernel.standings) {
    row += fmt::format("{}\t{}\t{}\t{:d}\t{}\t", standing.context, name_of(standing.verdict),
                       field(standing.family), standing.duplicate, standing.time_ms);
  }
  return row;
}

std::string row_of(const ReplyCost& cost) {
  return fmt::format("{}\t{}\t{}\t{}\t{}\t{}\t{}\t{}\t", cost.prompt, name_of(cost.kind),
                     field(cost.model), name_of(cost.ending), cost.input_tokens, cost.output_tokens,
                     cost.usd, cost.created);
}

KernelSummary summary_from(std::string_view row) {
  Fields fields(row);
  KernelSummary kernel{.id = fields.text(),
                       .source = fields.text(),
                       .origin = fields.name<Origin>(),
                       .model = fields.text(),
                       .parents = ids_in(fields.word()),
                       .idea = fields.text(),
                       .prompt = fields.text(),
                       .island = fields.number<int>(),
                       .generation = fields.number<int>(),
                       .repairs = fields.number<int>(),
                       .created = fields.number<Timestamp>(),
                       .loaded = fields.flag()};
  while (!fields.done()) {
    kernel.standings.push_back({.context = fields.text(),
                                .verdict = fields.name<Verdict>(),
                                .family = fields.text(),
                                .duplicate = fields.flag(),
                                .time_ms = fields.number<double>()});
  }
  return kernel;
}

ReplyCost cost_from(std::string_view row) {
  Fields fields(row);
  return {.prompt = fields.text(),
          .kind = fields.name<PromptKind>(),
          .model = fields.text(),
          .ending = fields.name<Ending>(),
          .input_tokens = fields.number<std::int64_t>(),
          .output_tokens = fields.number<std::int64_t>(),
          .usd = fields.number<double>(),
          .created = fields.number<Timestamp>()};
}

}  // namespace kevo
