#include "store/database.hpp"

#include <fmt/format.h>
#include <rocksdb/db.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/table.h>
#include <rocksdb/utilities/checkpoint.h>

#include <array>
#include <atomic>
#include <cstdarg>
#include <cstdio>
#include <mutex>

#include "store/sidecar_files.hpp"
#include "util/synced_files.hpp"
#include "util/text.hpp"

namespace kevo {
namespace {

namespace fs = std::filesystem;

/// Bounds the log that a start-up replays. After a full disk, RocksDB waits for this much room.
constexpr std::size_t write_buffer_bytes = 16U << 20U;
constexpr const char* fix_for_damage =
    "Restore a copy with `kevo restore`, or move it aside to start a new one";

/// RocksDB warns of these while it checks or copies a sound database.
bool is_routine(std::string_view warning) {
  return contains(warning, "opened without unique ID") ||
         contains(warning, "File Deletions Disabled, but already disabled") ||
         contains(warning, "File Deletions Enable, but not really enabled");
}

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
    if (!is_routine(text.data())) warn_(text.data());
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
  options.write_buffer_size = write_buffer_bytes;
  // Ids and figures are text, which Snappy hardly shrinks. New tables keep it, as it is quicker.
  options.bottommost_compression = rocksdb::kZSTD;
  options.bottommost_compression_opts.enabled = true;
  options.bottommost_compression_opts.level = 1;
  options.max_open_files = 256;
  options.allow_fallocate = false;
  // A torn last record was never acknowledged. The default would also drop, in silence, all that
  // follows damage in the middle of the log.
  options.wal_recovery_mode = rocksdb::WALRecoveryMode::kTolerateCorruptedTailRecords;
  return options;
}

[[noreturn]] void fail_for_room(const fs::path& folder) {
  throw DiskFull(
      fmt::format("the disk that holds {} is full, so the search is paused. Free {} MB, and it "
                  "goes on by itself",
                  folder.string(), 2 * write_buffer_bytes >> 20U));
}

/// A full quota is reported as any other failed write.
bool lacks_room(const rocksdb::Status& status) {
  return status.IsNoSpace() ||
         (status.IsIOError() && status.ToString().find("quota exceeded") != std::string::npos);
}

std::unique_ptr<rocksdb::DB> open_database(const fs::path& folder, const rocksdb::Options& options,
                                           bool writable = true) {
#if ROCKSDB_MAJOR >= 10
  std::unique_ptr<rocksdb::DB> db;
#else
  rocksdb::DB* db = nullptr;
#endif
  const rocksdb::Status status = writable ? rocksdb::DB::Open(options, folder, &db)
                                          : rocksdb::DB::OpenForReadOnly(options, folder, &db);
  if (status.ok())
    return std::unique_ptr<rocksdb::DB>(std::move(db));  // NOLINT(performance-move-const-arg)
  if (lacks_room(status)) fail_for_room(folder);
  const bool damaged = status.IsCorruption() || status.IsInvalidArgument();
  throw Error(fmt::format(
      "cannot open the archive {}: {}. {}", folder.string(), status.ToString(),
      damaged ? fix_for_damage : "Check its files, their permissions and the free space"));
}

/// Built aside and renamed, so that a crash cannot leave half a database to be taken for damage.
void create_database(const fs::path& folder, rocksdb::Options options) {
  const fs::path draft = folder.string() + ".draft";
  fs::remove_all(draft);
  fs::create_directories(draft);
  options.create_if_missing = true;
  open_database(draft, options);
  sidecar_files::write_format(draft, archive_format);
  publish(draft, folder);
}

/// Each opening leaves a log, and RocksDB removes empty ones only after a write. A user who polls
/// `kevo status` would pile them up without end.
void shed_empty_logs(rocksdb::DB& db, const fs::path& folder) {
  constexpr int max_logs = 16;
  int logs = 0;
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(folder, ignored)) {
    if (entry.path().extension() == ".log") ++logs;
  }
  if (logs > max_logs) db.Delete({}, "unused").PermitUncheckedError();
}

void require(const rocksdb::Status& status, const char* action) {
  if (status.ok()) return;
  throw Error(fmt::format("cannot {} the archive: {}{}", action, status.ToString(),
                          status.IsCorruption() ? fmt::format(". {}", fix_for_damage) : ""));
}

}  // namespace

struct Database::State {
  fs::path folder;
  int format = 0;
  rocksdb::Options options;
  std::atomic<bool> failing = false;
  std::shared_ptr<const rocksdb::Snapshot> snapshot;

  std::shared_ptr<rocksdb::DB> reader() {
    const std::scoped_lock lock(opening);
    return db;
  }

  /// Opening writes, so on a full disk the database is opened only to read until this succeeds.
  std::shared_ptr<rocksdb::DB> writer() {
    const std::scoped_lock lock(opening);
    if (writable) return db;
    std::error_code unknown;
    if (db && fs::space(folder, unknown).available < write_buffer_bytes) fail_for_room(folder);
    db = open_database(folder, options);
    writable = true;
    return db;
  }

  rocksdb::ReadOptions read_options() const {
    rocksdb::ReadOptions reading;
    reading.snapshot = snapshot.get();
    return reading;
  }

  void check_nothing_lost() {
    if (reader()->GetLatestSequenceNumber() >= sidecar_files::read_writes(folder)) return;
    throw Error(fmt::format(
        "the archive {} is damaged: its latest writes are gone, as when a .log file is cut or "
        "removed. Restore a copy with `kevo restore`, or remove its file WRITES to go on without "
        "them",
        folder.string()));
  }

  /// A count that stays behind only detects less, so failing to write it is no error.
  void count_writes() noexcept try {
    if (!writable) return;
    const std::uint64_t count = db->GetLatestSequenceNumber();
    if (count > sidecar_files::read_writes(folder) && db->SyncWAL().ok())
      sidecar_files::write_writes(folder, count);
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
  }

  /// The next start would replay a long log, and then write the same table.
  void flush_long_log() const {
    std::uint64_t bytes = 0;
    if (writable && !failing &&
        db->GetIntProperty(rocksdb::DB::Properties::kCurSizeAllMemTables, &bytes) &&
        bytes > write_buffer_bytes / 8) {
      db->Flush({}).PermitUncheckedError();
    }
  }

  std::mutex opening;
  std::shared_ptr<rocksdb::DB> db;
  bool writable = false;
};

Database::Database(const fs::path& folder, Warn warn) : state_(std::make_unique<State>()) {
  state_->folder = folder;
  state_->options = options_with(std::move(warn));
  try {
    if (!fs::exists(folder) || (fs::is_directory(folder) && fs::is_empty(folder))) {
      create_database(fs::weakly_canonical(folder), state_->options);
    }
    state_->format = sidecar_files::read_format(folder);
  } catch (const fs::filesystem_error& error) {
    throw Error(
        fmt::format("cannot open the archive {}: {}", folder.string(), error.code().message()));
  }
  try {
    state_->writer();
  } catch (const DiskFull&) {
    state_->db = open_database(folder, state_->options, false);
    state_->failing = true;
  }
  state_->check_nothing_lost();
  shed_empty_logs(*state_->db, folder);
  state_->count_writes();
}

Database::Database(std::unique_ptr<State> state) : state_(std::move(state)) {}
Database::Database(Database&& other) noexcept = default;

Database::~Database() {
  if (!state_) return;
  state_->count_writes();
  state_->flush_long_log();
}

Database Database::snapshot() const {
  auto view = std::make_unique<State>();
  view->format = state_->format;
  view->db = state_->reader();
  view->snapshot = state_->snapshot;
  if (!view->snapshot) {
    view->snapshot = {view->db->GetSnapshot(),
                      [db = view->db](const rocksdb::Snapshot* old) { db->ReleaseSnapshot(old); }};
  }
  return Database(std::move(view));
}

int Database::format() const {
  return state_->format;
}

void Database::raise_format() {
  sidecar_files::write_format(state_->folder, archive_format);
  state_->format = archive_format;
}

std::optional<std::string> Database::get(const std::string& key) const {
  std::string value;
  const rocksdb::Status status = state_->reader()->Get(state_->read_options(), key, &value);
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

  const auto db = state_->reader();
  const std::unique_ptr<rocksdb::Iterator> at(db->NewIterator(options));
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
  const rocksdb::Status status = state_->writer()->Write(options, &batch);
  state_->failing = !status.ok();
  if (lacks_room(status)) fail_for_room(state_->folder);
  require(status, "write to");
}

bool Database::failing() const {
  return state_->failing;
}

void Database::verify_checksums() const {
  require(state_->reader()->VerifyChecksum(), "read");
}

void Database::checkpoint(const fs::path& folder) const {
  const auto db = state_->writer();
  const std::uint64_t count = db->GetLatestSequenceNumber();
  require(db->SyncWAL(), "copy");
  rocksdb::Checkpoint* made = nullptr;
  require(rocksdb::Checkpoint::Create(db.get(), &made), "copy");
  const std::unique_ptr<rocksdb::Checkpoint> checkpoint(made);
  require(checkpoint->CreateCheckpoint(fs::absolute(folder)), "copy");
  sidecar_files::write_format(folder, state_->format);
  sidecar_files::write_writes(folder, count);
}

void Database::compact(const std::stop_token& stop) {
  std::atomic<bool> canceled = false;
  const std::stop_callback cancel(stop, [&] { canceled = true; });
  rocksdb::CompactRangeOptions options;
  options.canceled = &canceled;
  options.exclusive_manual_compaction = false;
  require(state_->writer()->CompactRange(options, nullptr, nullptr), "compact");
}

}  // namespace kevo
