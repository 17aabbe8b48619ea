// The ordered, durable map under the archive, and the only code that knows RocksDB.
// Thread-safe. Every failure is an Error.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace kevo {

/// The newest archive format that this build reads, and the one that it writes.
constexpr int archive_format = 1;

class Database {
 public:
  /// A key without a value is erased.
  using Writes = std::map<std::string, std::optional<std::string>>;
  using Warn = std::function<void(const std::string&)>;

  struct Entry {
    std::string key;  ///< Without the prefix that was asked for.
    std::string value;
  };

  /// Makes a new database only where `folder` is missing or empty. One that is damaged, or of a
  /// newer format, is refused. `warn` gets RocksDB's warnings, from any thread.
  Database(const std::filesystem::path& folder, Warn warn);
  ~Database();

  std::optional<std::string> get(const std::string& key) const;

  /// In key order, the first `limit` entries under `prefix` that come later than `prefix + after`.
  std::vector<Entry> range(const std::string& prefix, std::size_t limit,
                           const std::string& after = {}) const;

  /// All or nothing, and on disk when it returns.
  void write(const Writes& writes);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace kevo
