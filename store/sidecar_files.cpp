#include "store/sidecar_files.hpp"

#include <fmt/format.h>

#include "store/database.hpp"
#include "util/error.hpp"
#include "util/files.hpp"
#include "util/numbers.hpp"
#include "util/synced_files.hpp"

namespace kevo::sidecar_files {
namespace {

namespace fs = std::filesystem;

/// 0 if there is none.
std::uint64_t read_number(const fs::path& file) {
  return fs::exists(file) ? leading_number<std::uint64_t>(read_file(file)) : 0;
}

void write_number(const fs::path& file, std::uint64_t number) {
  const fs::path draft = file.string() + ".draft";
  write_file(draft, fmt::format("{}\n", number));
  publish(draft, file);
}

}  // namespace

int read_format(const fs::path& folder) {
  const std::uint64_t format = read_number(folder / "FORMAT");
  if (format < 2) {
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
  return static_cast<int>(format);
}

void write_format(const fs::path& folder, int format) {
  write_number(folder / "FORMAT", static_cast<std::uint64_t>(format));
}

std::uint64_t read_writes(const fs::path& folder) {
  return read_number(folder / "WRITES");
}

void write_writes(const fs::path& folder, std::uint64_t count) {
  write_number(folder / "WRITES", count);
}

}  // namespace kevo::sidecar_files
