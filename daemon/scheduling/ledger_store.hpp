#pragma once

#include <filesystem>
#include <string>
#include <utility>

#include "store/archive.hpp"

namespace kevo {

/// Keeps the ledger in the archive, so that backups carry it, and in a file beside the archive, so
/// that restoring a backup does not bring spent money back. Thread-safe for one writer.
class LedgerStore {
 public:
  LedgerStore(Archive& archive, std::filesystem::path file)
      : archive_(archive), file_(std::move(file)) {}

  /// The copy that has spent more. Throws Error if one is damaged.
  std::string load() const;
  void save(const std::string& ledger);

 private:
  Archive& archive_;
  std::filesystem::path file_;
};

}  // namespace kevo
