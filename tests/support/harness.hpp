#pragma once

#include <filesystem>
#include <string_view>

namespace kevo::test {

std::filesystem::path source_dir();
/// Where the built programs are.
std::filesystem::path bin_dir();

/// Makes CTest report this test as skipped. The caller returns straight after.
void mark_skipped(std::string_view why);

}  // namespace kevo::test
