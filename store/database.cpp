#include "store/database.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/checkpoint.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <cstdarg>
#include <cstdio>
#include <cstring>

#include "evo/vocabulary/error.hpp"
#include "evo/vocabulary/files.hpp"
#include "evo/vocabulary/text.hpp"

namespace kevo {
namespace {

namespace fs = std::filesystem;

/// RocksDB's own logger writes beside the data, and aborts the process when that disk is full.
class WarningLogger : public rocksdb::Logger {
 public:
  explicit WarningLogger(Database::Warn warn)
      : Logger(rocksdb::WARN_LEVEL), warn_(std::move(warn)) {}

  void Logv(const char* /*format*/, va_list /*arguments*/) override {}

  void Logv(rocksdb::InfoLogLevel level, const char* format, va_list arguments) override {
    if (level < rocksdb::WARN_LEVEL || level == rocksdb::HEADER_LEVEL || !warn_) return;
    std::array<char, 1024> text{};
    std::vsnprintf(text.data(), text.size(), format, arguments);
    warn_(text.data());
  }

 private:
  Database::Warn warn_;
};

rocksdb::Options options_with(Database::Warn warn) {
  rocksdb::BlockBasedTableOptions table;
  table.format_version = 5;  // the newest that Debian 12's RocksDB reads
  table.filter_policy.reset(rocksdb::NewBloomFilterPolicy(10));

  rocksdb::Options options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.info_log = std::make_shared<WarningLogger>(std::move(warn));
  options.write_buffer_size = 16U << 20U;  // bounds the log that a start-up replays
  options.max_open_files = 256;
  options.allow_fallocate = false;
  // A torn last record was never acknowledged. The default would also drop, in silence, all that
  // follows damage in the middle of the log.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  return options;
}

std::unique_ptr<rocksdb::DB> open_database(const fs::path& folder,
                                           const rocksdb::Options& options) {
  rocksdb::DB* db = nullptr;
  const rocksdb::Status status = rocksdb::DB::Open(options, folder, &db);
  if (status.ok()) return std::unique_ptr<rocksdb::DB>(db);
  const bool damaged = status.IsCorruption() || status.IsInvalidArgument();
  throw Error(fmt::format("cannot open the archive {}: {}. {}", folder.string(), status.ToString(),
                          damaged ? "Restore a copy, or move it aside to start a new one"
                                  : "Check its files, their permissions and the free space"));
}

void flush_to_disk(const fs::path& path) {
  const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
  const int failure = file >= 0 && fsync(file) == 0 ? 0 : errno;
  if (file >= 0) close(file);
  if (failure != 0) {
    throw Error(fmt::format("cannot write {}: {}", path.string(), std::strerror(failure)));
  }
}

void write_format(const fs::path& folder, int format) {
  write_file(folder / "FORMAT.draft", fmt::format("{}\n", format));
  flush_to_disk(folder / "FORMAT.draft");
  fs::rename(folder / "FORMAT.draft", folder / "FORMAT");
  flush_to_disk(folder);
}

/// Built aside and renamed, so that a crash cannot leave half a database to be taken for damage.
void create_database(const fs::path& folder, rocksdb::Options options) {
  const fs::path draft = folder.string() + ".draft";
  fs::remove_all(draft);
  fs::create_directories(draft);
  options.create_if_missing = true;
  open_database(draft, options);
  write_format(draft, archive_format);
  fs::rename(draft, folder);
  flush_to_disk(folder / "..");
}

/// The format is a plain file because opening a RocksDB database already changes it.
int check_format(const fs::path& folder) {
  const std::string text(trim(fs::exists(folder / "FORMAT") ? read_file(folder / "FORMAT") : ""));
  int format = 0;
  std::from_chars(text.data(), text.data() + text.size(), format);
  if (format < 1) {
    throw Error(fmt::format(
        "{} is damaged or not a kevo archive: it has no readable FORMAT file. Restore a copy, or "
        "move it aside to start a new one",
        folder.string()));
  }
  if (format > archive_format) {
    throw Error(
        fmt::format("the archive {} has format {}, and this kevo reads up to {}. Upgrade kevo",
                    folder.string(), format, archive_format));
  }
  return format;
}

/// Each opening leaves a log, and RocksDB removes empty ones only after a write. A user who polls
/// `kevo status` would pile them up without end.
void shed_empty_logs(rocksdb::DB& db, const fs::path& folder) {
  constexpr int most_logs = 16;
  int logs = 0;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == ".log") ++logs;
  }
  if (logs > most_logs) db.Delete({}, "unused").PermitUncheckedError();
}

void require(const rocksdb::Status& status, const char* action) {
  if (!status.ok())
    throw Error(fmt::format("cannot {} the archive: {}", action, status.ToString()));
}

}  // namespace

struct Database::State {
  fs::path folder;
  int format = 0;
  std::shared_ptr<rocksdb::DB> db;
  std::shared_ptr<const rocksdb::Snapshot> snapshot;

  rocksdb::ReadOptions read_options() const {
    rocksdb::ReadOptions options;
    options.snapshot = snapshot.get();
    return options;
  }
};

Database::Database(const fs::path& folder, Warn warn) : state_(std::make_unique<State>()) {
  const rocksdb::Options options = options_with(std::move(warn));
  try {
    if (!fs::exists(folder) || (fs::is_directory(folder) && fs::is_empty(folder))) {
      create_database(fs::weakly_canonical(folder), options);
    }
    state_->folder = folder;
    state_->format = check_format(folder);
  } catch (const fs::filesystem_error& error) {
    throw Error(
        fmt::format("cannot open the archive {}: {}", folder.string(), error.code().message()));
  }
  state_->db = open_database(folder, options);
  shed_empty_logs(*state_->db, folder);
}

Database::Database(std::unique_ptr<State> state) : state_(std::move(state)) {}
Database::Database(Database&& other) noexcept = default;
Database::~Database() = default;

Database Database::snapshot() const {
  auto view = std::make_unique<State>(*state_);
  if (!view->snapshot) {
    view->snapshot = {view->db->GetSnapshot(),
                      [db = view->db](const rocksdb::Snapshot* old) { db->ReleaseSnapshot(old); }};
  }
  return Database(std::move(view));
}

int Database::format() const {
  return state_->format;
}

void Database::mark_upgraded() {
  write_format(state_->folder, archive_format);
  state_->format = archive_format;
}

std::optional<std::string> Database::get(const std::string& key) const {
  std::string value;
  const rocksdb::Status status = state_->db->Get(state_->read_options(), key, &value);
  if (status.IsNotFound()) return std::nullopt;
  require(status, "read");
  return value;
}

std::vector<Database::Entry> Database::range(const std::string& prefix, std::size_t limit,
                                             const std::string& after) const {
  std::vector<Entry> entries;
  if (limit == 0) return entries;
  scan(prefix, after, [&](std::string_view key, std::string_view value) {
    entries.push_back({std::string(key), std::string(value)});
    return entries.size() < limit;
  });
  return entries;
}

void Database::scan(const std::string& prefix, const std::string& after, const Visit& visit) const {
  // Without a bound the iterator would step over every erased key that follows the prefix.
  const std::string end = prefix + '\xff';
  const rocksdb::Slice bound(end);
  rocksdb::ReadOptions options = state_->read_options();
  options.iterate_upper_bound = &bound;

  const std::unique_ptr<rocksdb::Iterator> at(state_->db->NewIterator(options));
  for (at->Seek(after.empty() ? prefix : prefix + after + '\0'); at->Valid(); at->Next()) {
    if (!visit(at->key().ToStringView().substr(prefix.size()), at->value().ToStringView())) break;
  }
  require(at->status(), "read");
}

void Database::write(const Writes& writes, Sync sync) {
  rocksdb::WriteBatch batch;
  for (const auto& [key, value] : writes) {
    require(value ? batch.Put(key, *value) : batch.Delete(key), "write to");
  }
  rocksdb::WriteOptions options;
  options.sync = sync == Sync::now;
  require(state_->db->Write(options, &batch), "write to");
}

void Database::verify_checksums() const {
  require(state_->db->VerifyChecksum(), "read");
}

void Database::checkpoint(const fs::path& folder) const {
  rocksdb::Checkpoint* made = nullptr;
  require(rocksdb::Checkpoint::Create(state_->db.get(), &made), "copy");
  const std::unique_ptr<rocksdb::Checkpoint> checkpoint(made);
  require(checkpoint->CreateCheckpoint(fs::absolute(folder)), "copy");
  write_format(folder, state_->format);
}

void Database::compact() {
  rocksdb::CompactRangeOptions options;
  options.exclusive_manual_compaction = false;
  require(state_->db->CompactRange(options, nullptr, nullptr), "compact");
}

}  // namespace kevo
