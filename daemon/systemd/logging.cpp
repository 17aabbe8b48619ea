#include "daemon/systemd/logging.hpp"

#include <spdlog/cfg/env.h>
#include <spdlog/sinks/base_sink.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <spdlog/spdlog.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <syslog.h>
#include <unistd.h>

#include "daemon/systemd/library.hpp"

namespace kevo::systemd {
namespace {

constexpr Function<const iovec*, int> sd_journal_sendv{"sd_journal_sendv"};

/// spdlog carries only text, so the entry that is being logged goes beside it.
thread_local const LogEntry* current_entry = nullptr;

int priority_of(spdlog::level::level_enum level) {
  if (level >= spdlog::level::err) return LOG_ERR;
  if (level == spdlog::level::warn) return LOG_WARNING;
  return level == spdlog::level::info ? LOG_INFO : LOG_DEBUG;
}

class JournalSink : public spdlog::sinks::base_sink<std::mutex> {
 protected:
  void sink_it_(const spdlog::details::log_msg& line) override {
    std::vector<std::string> fields{fmt::format("MESSAGE={}", line.payload),
                                    fmt::format("PRIORITY={}", priority_of(line.level)),
                                    "SYSLOG_IDENTIFIER=kevod"};
    if (current_entry != nullptr) {
      fields.insert(fields.end(),
                    {"KEVO_EVENT=" + current_entry->event, "KEVO_PROBLEM=" + current_entry->problem,
                     "KEVO_KERNEL=" + current_entry->kernel});
    }
    std::vector<iovec> parts;
    for (std::string& field : fields) {
      if (field.find('=') + 1 < field.size()) parts.push_back({field.data(), field.size()});
    }
    sd_journal_sendv(parts.data(), static_cast<int>(parts.size()));
  }

  void flush_() override {}
};

bool errors_go_to_journal() {
  const char* stream = std::getenv("JOURNAL_STREAM");
  struct stat errors{};
  return stream != nullptr && library_function(sd_journal_sendv.name) != nullptr &&
         fstat(STDERR_FILENO, &errors) == 0 &&
         fmt::format("{}:{}", errors.st_dev, errors.st_ino) == stream;
}

}  // namespace

void open_log() {
  spdlog::set_default_logger(errors_go_to_journal()
                                 ? spdlog::synchronous_factory::create<JournalSink>("kevod")
                                 : spdlog::stderr_logger_mt("kevod"));
  spdlog::set_pattern("%Y-%m-%d %T %l: %v");
  spdlog::cfg::load_env_levels();
}

void log(const LogEntry& entry) {
  current_entry = &entry;
  spdlog::log(entry.is_warning ? spdlog::level::warn : spdlog::level::info, "{}", entry.message);
  current_entry = nullptr;
}

}  // namespace kevo::systemd
