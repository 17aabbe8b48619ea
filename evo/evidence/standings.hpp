// What the evidence says of one problem in one context: which kernels stand, and which are the
// champions. Nothing else in kevo decides these, and they are never stored.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "evo/evidence/evidence.hpp"

namespace kevo {

/// A kernel's becoming the fastest confirmed one.
struct Promotion {
  Id kernel;
  Timestamp when = 0;
};

/// A kernel that was a champion or was exported, and that no longer stands.
struct Withdrawal {
  Id kernel;
  Timestamp when = 0;
  Purpose purpose = Purpose::audit;  ///< Where the failure was seen, or `reject`.
  Judgement cause;
  std::vector<std::string> folders;  ///< Those that still held it when kevo last wrote them.
};

/// The closer tests that a kernel has passed. Each drew its inputs from a seed of its own.
struct PassedTests {
  int confirmations = 0;
  int audits = 0;
  int races = 0;  ///< On either side.
  int export_checks = 0;
  Timestamp last = 0;  ///< Of the latest confirmation or audit.
};

class Standings {
 public:
  Standings(Id version, Id context) : version_(std::move(version)), context_(std::move(context)) {}

  /// Takes the problem's history in order, that of its other contexts too. A wrong output counts
  /// throughout a version of the problem, and the user's word throughout the problem.
  void apply(const Evidence& evidence);

  /// The kernel that is reported and exported: the pinned one if it is confirmed and stands, and
  /// else `fastest`. Empty if there is none.
  Id champion() const { return stands_confirmed(pinned_) ? pinned_ : fastest_; }
  /// The confirmed kernel that a challenger has to beat.
  const Id& fastest() const { return fastest_; }
  const Id& pinned() const { return pinned_; }
  /// For each case, a kernel that is surely faster there than the champion, or an empty Id.
  std::vector<Id> case_champions() const;

  /// The kernel's latest passed confirmation; null if it has none or no longer stands.
  const Evidence* confirmed(const Id& kernel) const;
  /// Its latest confirmation, whatever the outcome and whatever came after.
  std::optional<Confirmation> confirmation(const Id& kernel) const;
  /// What overrules its screening: a later failure of its own or of its source, or the user.
  std::optional<Judgement> objection(const Id& kernel, const Id& source) const;
  /// Whether the user has rejected it.
  bool rejected(const Id& source) const { return rejections_.contains(source); }
  /// Whether the judge, a baseline or the library that it includes has changed since its
  /// confirmation.
  bool outdated(const Id& kernel, const Validation& validation) const;
  /// The champions that are outdated or have had no full confirmation, and a pinned kernel that
  /// has had none at all.
  std::vector<Id> due_for_confirmation(const Validation& validation) const;
  PassedTests passed(const Id& kernel) const;

  /// Oldest first, those of withdrawn kernels included.
  const std::vector<Promotion>& promotions() const { return promotions_; }
  std::vector<Withdrawal> withdrawals() const;
  /// Whether it has been a champion or been exported, in any context of this version.
  bool has_served(const Id& kernel) const { return served_.contains(kernel); }
  /// By kernel, each one's first failure after its screening.
  const std::map<Id, Evidence>& failures() const { return failures_; }
  /// The input families that caught those, and that every screening should therefore try.
  const std::set<std::string>& failed_families() const { return failed_families_; }
  /// Grows whenever the set of kernels that stand may have changed.
  int revision() const { return revision_; }

 private:
  struct Ban {
    Id kernel;           ///< The variant that failed.
    bool total = false;  ///< It had been confirmed, so a confirmation clears no other variant.
  };
  struct Export {
    Timestamp when = 0;
    std::set<Id> kernels;
  };

  void apply_failure(const Evidence& evidence);
  void apply_pass(const Evidence& evidence);
  void apply_confirmation(const Evidence& evidence);
  void apply_export(const Evidence& evidence);
  void undo_rejection(const Evidence& undo);
  void choose_fastest();
  const Evidence* objector(const Id& kernel, const Id& source) const;
  bool stands_confirmed(const Id& kernel) const { return confirmed(kernel) != nullptr; }
  const Interval& time_of(const Id& kernel) const;

  Id version_;
  Id context_;
  Id fastest_;
  Id pinned_;
  int revision_ = 0;
  std::vector<Promotion> promotions_;
  std::set<std::string> failed_families_;
  // By kernel.
  std::map<Id, Evidence> confirmations_;  ///< Passed in this context.
  std::map<Id, Evidence> failures_;
  std::map<Id, PassedTests> passed_;
  std::map<Id, Id> served_;  ///< The source of each.
  // By source.
  std::map<Id, Ban> bans_;
  std::map<Id, Evidence> rejections_;

  std::map<std::string, Export> exports_;  ///< By folder.
};

}  // namespace kevo
