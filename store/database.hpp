// The ordered, durable map under the archive, and the only code that knows RocksDB.
// Thread-safe. Every failure is an Error.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>
#include <string_view>
#include <vector>

#include "util/error.hpp"

namespace kevo {

/// The newest archive format that this build reads, and the one that it writes.
constexpr int archive_format = 3;

/// Reads go on, and writes work again by themselves once there is room.
class DiskFull : public Error {
 public:
  using Error::Error;
};

class Database {
 public:
  /// A key without a value is erased.
  using Writes = std::map<std::string, std::optional<std::string>>;
  using Warn = std::function<void(const std::string&)>;
  /// Gets a key without its prefix, and returns whether to go on.
  using Visit = std::function<bool(std::string_view key, std::string_view value)>;

  enum class Sync {
    now,    ///< On disk when the write returns, with all earlier writes.
    later,  ///< Safe from a killed process at once, and from a power cut after the next `now`.
  };

  struct Entry {
    std::string key;  ///< Without the prefix that was asked for.
    std::string value;
  };

  /// Makes a new database only where `folder` is missing or empty. One that is damaged, or of a
  /// newer format, is refused. `warn` gets RocksDB's warnings, from any thread.
  Database(const std::filesystem::path& folder, Warn warn);
  Database(Database&& other) noexcept;
  ~Database();

  /// For reading only: the database as it is now, whatever is written later.
  Database snapshot() const;

  int format() const;
  /// After this, a kevo that knows only earlier formats refuses it.
  void raise_format();

  std::optional<std::string> get(const std::string& key) const;

  /// In key order, the first `limit` entries under `prefix` that come later than `prefix + after`.
  std::vector<Entry> range(const std::string& prefix, std::size_t limit,
                           const std::string& after = {}) const;

  /// The same, one at a time, and as they were when it began.
  void scan(const std::string& prefix, const std::string& after, const Visit& visit) const;

  /// All or nothing.
  void write(const Writes& writes, Sync sync = Sync::now);

  /// Whether the last write failed.
  bool failing() const;

  /// Reads every table and tests its checksums.
  void verify_checksums() const;
  /// Makes `folder`, a whole database as of now, which shares this one's tables by hard links.
  void checkpoint(const std::filesystem::path& folder) const;
  /// Gives back the space of what was erased or overwritten.
  void compact(const std::stop_token& stop = {});

 private:
  struct State;
  explicit Database(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace kevo
