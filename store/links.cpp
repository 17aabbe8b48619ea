#include "store/links.hpp"

#include <fmt/format.h>

#include "util/numbers.hpp"

namespace kevo {
namespace {

void visit_all(std::initializer_list<Id*> links, const LinkVisit& visit) {
  for (Id* link : links) {
    if (!link->empty()) visit(*link);
  }
}

void visit_list(std::vector<Id>& links, const LinkVisit& visit) {
  for (Id& link : links) visit_all({&link}, visit);
  std::erase(links, Id());
}

std::uint64_t number_of(const Id& id) {
  return leading_number<std::uint64_t>(id, 16);
}

}  // namespace

void visit_links(Kernel& kernel, const LinkVisit& visit) {
  visit_list(kernel.parents, visit);
  visit_all({&kernel.idea, &kernel.prompt}, visit);
}

void visit_links(Idea& idea, const LinkVisit& visit) {
  visit_all({&idea.parent_kernel, &idea.prompt}, visit);
  visit_list(idea.parents, visit);
}

void visit_links(Prompt& prompt, const LinkVisit& visit) {
  visit_all({&prompt.kernel, &prompt.idea}, visit);
}

void visit_links(BundledRecord& record, const LinkVisit& visit) {
  if (auto* bundled = std::get_if<BundledKernel>(&record)) visit_links(bundled->kernel, visit);
  if (auto* idea = std::get_if<Idea>(&record)) visit_links(*idea, visit);
  if (auto* bundled = std::get_if<BundledPrompt>(&record)) visit_links(bundled->prompt, visit);
}

const Id& record_id(const BundledRecord& record) {
  if (const auto* bundled = std::get_if<BundledKernel>(&record)) return bundled->kernel.id;
  if (const auto* idea = std::get_if<Idea>(&record)) return idea->id;
  return std::get<BundledPrompt>(record).prompt.id;
}

Id mixed_id(const Id& id, const std::string& problem, Timestamp created) {
  const Id salt = id_of({problem, std::to_string(created)});
  return fmt::format("{:016x}", number_of(id) ^ number_of(salt));
}

}  // namespace kevo
