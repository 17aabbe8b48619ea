#include "store/archive.hpp"

#include <limits>

#include "store/batch.hpp"
#include "store/decode.hpp"
#include "store/keys.hpp"
#include "store/migration.hpp"

namespace kevo {
namespace {

constexpr std::size_t all = std::numeric_limits<std::size_t>::max();

template <class T>
std::vector<T> decode_each(const std::vector<Database::Entry>& entries) {
  std::vector<T> records;
  records.reserve(entries.size());
  for (const Database::Entry& entry : entries) records.push_back(*decode<T>(entry.value));
  return records;
}

}  // namespace

Archive::Archive(const std::filesystem::path& folder, Database::Warn warn)
    : database_(folder, std::move(warn)) {
  migrate(*this);
}

std::vector<ProblemRecord> Archive::problems() const {
  return decode_each<ProblemRecord>(database_.range(keys::problem(), all));
}

std::optional<Problem> Archive::problem(const std::string& name, const Id& version) const {
  return decode<Problem>(database_.get(keys::version(name, version)));
}

std::vector<ProblemRecord> Archive::contexts(const std::string& problem) const {
  return decode_each<ProblemRecord>(database_.range(keys::context(problem, {}), all));
}

std::optional<Kernel> Archive::kernel(const Id& id) const {
  auto kernel = decode<Kernel>(database_.get(keys::kernel(id)));
  if (kernel) kernel->candidate.source = text(kernel->candidate.source);
  return kernel;
}

std::optional<Idea> Archive::idea(const Id& id) const {
  return decode<Idea>(database_.get(keys::idea(id)));
}

std::optional<Prompt> Archive::prompt(const Id& id) const {
  auto prompt = decode<Prompt>(database_.get(keys::prompt(id)));
  if (prompt) prompt->stable = text(prompt->stable);
  return prompt;
}

std::optional<Reply> Archive::reply(const Id& prompt) const {
  return decode<Reply>(database_.get(keys::reply(prompt)));
}

std::vector<Reply> Archive::turns(const Id& prompt) const {
  return decode_each<Reply>(database_.range(keys::turn(prompt), all));
}

std::optional<std::string> Archive::loaded_from(const Id& id) const {
  return database_.get(keys::loaded(id));
}

std::vector<Id> Archive::ids_starting_with(RecordKind kind, const std::string& start,
                                           std::size_t limit) const {
  const std::string prefix = kind == RecordKind::kernel ? keys::kernel(start)
                             : kind == RecordKind::idea ? keys::idea(start)
                                                        : keys::prompt(start);
  std::vector<Id> ids;
  for (const auto& entry : database_.range(prefix, limit)) ids.push_back(start + entry.key);
  return ids;
}

std::optional<Id> Archive::kernel_with_code(const Id& context, const Id& code_hash) const {
  return database_.get(keys::code(context, code_hash));
}

Page Archive::newest_kernels(const std::string& problem, std::size_t limit,
                             const std::string& after) const {
  return page(keys::newest(problem), limit, after);
}

Page Archive::best_ideas(const std::string& problem, std::size_t limit,
                         const std::string& after) const {
  return page(keys::best_idea(problem), limit, after);
}

Page Archive::children(const Id& kernel, std::size_t limit, const std::string& after) const {
  return page(keys::child(kernel), limit, after);
}

Page Archive::loaded_kernels(const std::string& problem, std::size_t limit,
                             const std::string& after) const {
  return page(keys::loaded_kernel(problem), limit, after);
}

std::vector<QueuedJob> Archive::jobs() const {
  auto jobs = decode_each<QueuedJob>(database_.range(keys::job(), all));
  for (QueuedJob& job : jobs) job.kernel.candidate.source = text(job.kernel.candidate.source);
  return jobs;
}

std::vector<OpenPrompt> Archive::open_prompts() const {
  return decode_each<OpenPrompt>(database_.range(keys::open_prompt(), all));
}

std::string Archive::search_state() const {
  return database_.get(keys::search).value_or("");
}

std::string Archive::ledger() const {
  return database_.get(keys::ledger).value_or("");
}

void Archive::put_reply(const Reply& reply) {
  Batch batch(*this);  // it touches no counter, so another may be at work
  batch.put_reply(reply);
  batch.commit();
}

void Archive::put_ledger(const std::string& ledger) {
  database_.write({{keys::ledger, ledger}});
}

std::string Archive::text(const Id& hash) const {
  auto found = database_.get(keys::text(hash));
  if (!found) throw Error("the archive is damaged: it has lost the text " + hash);
  return std::move(*found);
}

Page Archive::page(const std::string& prefix, std::size_t limit, const std::string& after) const {
  const auto entries = database_.range(prefix, limit, after);
  Page page;
  for (const Database::Entry& entry : entries) page.ids.push_back(entry.value);
  if (!entries.empty() && entries.size() == limit) page.next = entries.back().key;
  return page;
}

}  // namespace kevo
