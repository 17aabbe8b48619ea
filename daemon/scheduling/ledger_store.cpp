#include "daemon/scheduling/ledger_store.hpp"

#include <fmt/format.h>

#include "daemon/models/ledger.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/synced_files.hpp"

namespace kevo {
namespace {

std::pair<double, std::int64_t> spent_in(const std::string& ledger) {
  const models::Cost spent = models::Ledger(ledger, {}).spent();
  return {spent.usd, spent.tokens};
}

}  // namespace

std::string LedgerStore::load() const {
  std::string archived = archive_.ledger();
  const auto archived_spending = spent_in(archived);
  if (!std::filesystem::exists(file_)) return archived;
  std::string filed = read_file(file_);
  try {
    return spent_in(filed) > archived_spending ? filed : archived;
  } catch (const Error&) {
    throw Error(fmt::format("{} is damaged; remove it, and the archive's record of spending holds",
                            file_.string()));
  }
}

void LedgerStore::save(const std::string& ledger) {
  archive_.put_ledger(ledger);
  const std::filesystem::path draft = file_.string() + ".new";
  write_file(draft, ledger);
  publish(draft, file_);
}

}  // namespace kevo
