// Where a record came from: the kernels, ideas and prompts that it names. Private to store/.
#pragma once

#include <functional>
#include <vector>

#include "store/bundle/bundle.hpp"

namespace kevo {

/// May change the link, or clear it.
using LinkVisit = std::function<void(Id& link)>;

void visit_links(Kernel& kernel, const LinkVisit& visit);
void visit_links(Idea& idea, const LinkVisit& visit);
void visit_links(Prompt& prompt, const LinkVisit& visit);
void visit_links(BundledRecord& record, const LinkVisit& visit);

template <class Record>
std::vector<Id> links_of(Record record) {
  std::vector<Id> links;
  visit_links(record, [&](const Id& link) { links.push_back(link); });
  return links;
}

const Id& record_id(const BundledRecord& record);

/// Two searches with one random seed give their ideas and prompts the same ids, so a bundle mixes
/// each with its record's problem and time. Doing that again gives the first id back.
Id mixed_id(const Id& id, const std::string& problem, Timestamp created);

}  // namespace kevo
