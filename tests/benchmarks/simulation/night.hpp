#pragma once

#include <deque>
#include <filesystem>
#include <memory>

#include "tests/benchmarks/simulation/landscape.hpp"
#include "tests/benchmarks/simulation/records.hpp"

namespace kevo::simulation {

/// The files under a prompts folder, by their path inside it.
Files read_templates(const std::filesystem::path& folder);

/// The real Search on a simulated landscape, with this class in the daemon's place.
class Night {
 public:
  /// `settings.random_seed` also chooses the landscape and the model's luck.
  Night(const SearchSettings& settings, Files templates);

  /// One model reply, and the judging, tuning and confirming that follow it.
  void advance();
  /// Replaces the search by one loaded from its saved state.
  void restart();

  double best_time() const { return best_time_; }
  const Search& search() const { return *search_; }
  const Records& records() const { return records_; }

 private:
  void take(const Step& step);
  void use_device();
  void judge(const Job& job);
  void confirm(const Kernel& kernel);
  std::string ideas_for(const Program& parent);
  std::string answer(const Prompt& prompt);

  SearchSettings settings_;
  Files templates_;
  Random random_;
  Landscape landscape_;
  Records records_;
  Id context_;
  std::unique_ptr<Search> search_;
  std::deque<Prompt> prompts_;
  std::deque<Job> jobs_;
  Timestamp now_ = 0;
  double best_time_ = 0;
};

}  // namespace kevo::simulation
