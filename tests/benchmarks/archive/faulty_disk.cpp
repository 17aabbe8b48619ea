// Preloaded into a kevod, puts a faulty file system under its RocksDB.
//  - What has not been synced stays in the process, so `kill -9` loses it as a power cut would. Now
//    and then part of it goes out early, so that a write can be torn.
//  - While the file named by KEVO_FULL_WHILE exists, the disk is full.
#include <rocksdb/db.h>
#include <rocksdb/file_system.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <random>

namespace kevo::bench {
namespace {

using rocksdb::IODebugContext;
using rocksdb::IOOptions;
using rocksdb::IOStatus;

bool is_full() {
  const char* marker = std::getenv("KEVO_FULL_WHILE");
  return marker != nullptr && access(marker, F_OK) == 0;
}

IOStatus no_space() {
  IOStatus status = IOStatus::NoSpace("the faulty disk is full");
  status.SetRetryable(true);  // as RocksDB's own file system does
  return status;
}

class ForgetfulFile : public rocksdb::FSWritableFileOwnerWrapper {
 public:
  using FSWritableFileOwnerWrapper::FSWritableFileOwnerWrapper;

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  IODebugContext* debug) override {
    if (is_full()) return no_space();
    const std::scoped_lock lock(mutex_);
    unsynced_.append(data.data(), data.size());
    if (random_() % 16 != 0 || unsynced_.empty()) return IOStatus::OK();
    return let_out(random_() % unsynced_.size(), options, debug);
  }

  IOStatus Append(const rocksdb::Slice& data, const IOOptions& options,
                  const rocksdb::DataVerificationInfo& /*checksum*/,
                  IODebugContext* debug) override {
    return Append(data, options, debug);
  }

  IOStatus Sync(const IOOptions& options, IODebugContext* debug) override {
    const std::scoped_lock lock(mutex_);
    return let_out(unsynced_.size(), options, debug);
  }

  IOStatus Fsync(const IOOptions& options, IODebugContext* debug) override {
    return Sync(options, debug);
  }

 private:
  IOStatus let_out(std::size_t bytes, const IOOptions& options, IODebugContext* debug) {
    IOStatus status = target()->Append({unsynced_.data(), bytes}, options, debug);
    unsynced_.erase(0, bytes);
    return status;
  }

  std::mutex mutex_;
  std::string unsynced_;
  std::minstd_rand random_{std::random_device{}()};
};

class FaultyDisk : public rocksdb::FileSystemWrapper {
 public:
  FaultyDisk() : FileSystemWrapper(rocksdb::FileSystem::Default()) {}

  const char* Name() const override { return "FaultyDisk"; }

  IOStatus NewWritableFile(const std::string& name, const rocksdb::FileOptions& options,
                           std::unique_ptr<rocksdb::FSWritableFile>* file,
                           IODebugContext* debug) override {
    if (is_full()) return no_space();
    IOStatus status = target()->NewWritableFile(name, options, file, debug);
    if (status.ok()) *file = std::make_unique<ForgetfulFile>(std::move(*file));
    return status;
  }

  IOStatus GetFreeSpace(const std::string& path, const IOOptions& options, std::uint64_t* bytes,
                        IODebugContext* debug) override {
    *bytes = 0;
    return is_full() ? IOStatus::OK() : target()->GetFreeSpace(path, options, bytes, debug);
  }
};

[[gnu::constructor]] void spare_the_workers() {
  unsetenv("LD_PRELOAD");
}

}  // namespace
}  // namespace kevo::bench

#if ROCKSDB_MAJOR >= 10
using OpenedDatabase = std::unique_ptr<rocksdb::DB>;
#else
using OpenedDatabase = rocksdb::DB*;
#endif

/// Takes the place of the library's, and calls its other `Open`.
rocksdb::Status rocksdb::DB::Open(const Options& options, const std::string& name,
                                  OpenedDatabase* dbptr) {
  static Env* const faulty = NewCompositeEnv(std::make_shared<kevo::bench::FaultyDisk>()).release();
  DBOptions changed(options);
  changed.env = faulty;
  std::vector<ColumnFamilyHandle*> handles;
  Status status = Open(changed, name, {{kDefaultColumnFamilyName, options}}, &handles, dbptr);
  if (!status.ok()) return status;
  std::fputs("on the faulty disk\n", stderr);  // the rig looks for this
  return (*dbptr)->DestroyColumnFamilyHandle(handles[0]);
}
