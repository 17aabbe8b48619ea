#include "gpu/judge/input_sets.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "evo/types/expression.hpp"
#include "gpu/judge/shapes.hpp"

namespace kevo::gpu {
namespace {

/// For a problem of many inputs. Each seed takes other ones.
constexpr std::ptrdiff_t max_sets_of_family = 12;

/// Keeps the first of each family, and a random choice of the rest.
void thin_out(std::vector<InputSet>& sets, std::mt19937_64& random) {
  for (auto first = sets.begin(); first != sets.end();) {
    const Family* family = first->family;
    auto end =
        std::find_if(first, sets.end(), [&](const InputSet& set) { return set.family != family; });
    if (end - first > max_sets_of_family) {
      std::shuffle(first + 1, end, random);
      end = sets.erase(first + max_sets_of_family, end);
    }
    first = end;
  }
}

/// Collects input sets, each once.
class SetList {
 public:
  SetList(const Problem& problem, std::uint64_t seed) : problem_(problem), seed_(seed) {
    for (const InputSet& timed : timed_sets(problem, seed)) keys_.insert(timed.key(problem));
  }

  void add_plain(const std::vector<Case>& cases) {
    for (const Case& values : cases) add(plain_set(problem_, values, seed_));
  }

  template <class IsWanted>
  void add_families(const std::vector<Case>& cases, IsWanted is_wanted) {
    for (const Case& values : cases) {
      std::vector<InputSet> sets = family_sets(problem_, values, seed_);
      std::erase_if(sets, [&](const InputSet& set) {
        // The example has the sizes of a case.
        const bool is_listed = &cases == &problem_.cases || &cases == &problem_.untimed_cases;
        return !is_wanted(set) || (set.is_example() && !is_listed);
      });
      std::mt19937_64 random(mix(seed_ + sets_.size()));
      thin_out(sets, random);
      for (InputSet& set : sets) add(std::move(set));
    }
  }

  std::vector<InputSet> take() && { return std::move(sets_); }

 private:
  void add(InputSet set) {
    if (keys_.insert(set.key(problem_)).second) sets_.push_back(std::move(set));
  }

  const Problem& problem_;
  std::uint64_t seed_;
  std::set<std::string> keys_;
  std::vector<InputSet> sets_;
};

bool has_usual_lead(const InputSet& set) {
  return set.name == set.family->name;
}

}  // namespace

std::uint64_t fresh_seed() {
  std::random_device source;
  return std::uint64_t{source()} << 32U | source();
}

std::vector<InputSet> timed_sets(const Problem& problem, std::uint64_t seed) {
  std::vector<InputSet> sets;
  sets.reserve(problem.cases.size());
  for (const Case& values : problem.cases) sets.push_back(plain_set(problem, values, seed));
  return sets;
}

std::vector<InputSet> batch_of(const InputSet& set, int count) {
  std::vector<InputSet> batch(count, set);
  for (int i = 1; i < count; ++i) batch[i].seed = mix(batch[i - 1].seed);
  return batch;
}

std::vector<InputSet> screening_sets(const Problem& problem, const std::vector<std::string>& extra,
                                     std::uint64_t seed) {
  SetList list(problem, seed);
  list.add_families(problem.cases, [&](const InputSet& set) {
    return (set.family->screens && has_usual_lead(set)) || std::ranges::count(extra, set.name) != 0;
  });
  list.add_plain(problem.untimed_cases);
  list.add_plain(screening_cases(problem, seed));
  return std::move(list).take();
}

std::vector<Case> other_plans(const Problem& problem, Program& program, std::uint64_t seed) {
  constexpr std::size_t max_plans = 16;
  std::vector<Case> cases = surveyed_cases(problem, seed);
  if (cases.empty()) return {};
  std::set<std::string> outlines;
  const auto is_known = [&](const Case& values) {
    return !outlines.insert(program.plan_outline(pack_args(problem, values))).second;
  };
  for (const Case& values : problem.cases) is_known(values);
  std::ranges::shuffle(cases, std::mt19937_64(seed));  // each seed finds other sizes for a plan
  std::erase_if(cases, is_known);
  cases.resize(std::min(cases.size(), max_plans));
  return cases;
}

std::vector<InputSet> new_source_sets(const Problem& problem, Program& program,
                                      std::uint64_t seed) {
  const std::vector<Case> more = other_plans(problem, program, seed);
  std::vector<Case> by_size = problem.cases;
  std::ranges::copy(more, std::back_inserter(by_size));
  std::ranges::copy(odd_and_tiled_cases(problem) | std::views::take(1),
                    std::back_inserter(by_size));
  std::ranges::stable_sort(by_size, {},
                           [&](const Case& each) { return bytes_moved(problem, each); });
  std::set<std::string> outlines;
  std::erase_if(by_size, [&](const Case& each) {
    return !outlines.insert(program.plan_outline(pack_args(problem, each))).second;
  });

  SetList list(problem, seed);
  for (const auto& cases : {edge_cases(problem), inner_cases(problem, seed), more})
    list.add_plain(cases);
  list.add_families(by_size, [](const InputSet&) { return true; });
  return std::move(list).take();
}

std::vector<InputSet> confirmation_sets(const Problem& problem, std::uint64_t seed,
                                        const std::vector<Case>& more_cases) {
  const auto every = [](const InputSet&) { return true; };
  const std::vector<Case> edges = edge_cases(problem);
  const std::vector<Case> inner = inner_cases(problem, seed);
  const std::vector<Case> odd_and_tiled = odd_and_tiled_cases(problem);
  SetList list(problem, seed);
  // Normal inputs first: a fault is easiest to understand there.
  for (const auto& cases : {problem.untimed_cases, edges, inner, odd_and_tiled, more_cases})
    list.add_plain(cases);
  list.add_families(problem.cases, every);
  list.add_families(problem.untimed_cases, every);
  list.add_families(more_cases, every);
  list.add_families(odd_and_tiled, every);
  list.add_families(
      edges, [](const InputSet& set) { return set.family->at_edges && has_usual_lead(set); });
  list.add_families(inner, [](const InputSet& set) { return set.family->gain > 1; });
  return std::move(list).take();
}

}  // namespace kevo::gpu
