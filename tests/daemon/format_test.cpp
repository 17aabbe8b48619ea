#include "daemon/protocol/format.hpp"

#include <catch2/catch.hpp>

namespace kevo {
namespace {

TEST_CASE("times have units and four digits") {
  CHECK(time_text(0.04131) == "41.31 us");
  CHECK(time_text(1.2714) == "1.271 ms");
  CHECK(time_text(120'500) == "120.5 s");
  CHECK(span_text(59.7) == "1m 00s");
  CHECK(span_text(8 * 3600 + 300) == "8h 05m");
}

TEST_CASE("ages, sizes, money and counts read at a glance") {
  CHECK(span_text(50 * 3600) == "2d 02h");
  CHECK(age_text(3 * 3600 + 3000) == "3h ago");
  CHECK(age_text(-5) == "0s ago");
  CHECK(bytes_text(512) == "512 B");
  CHECK(bytes_text(48 << 10) == "48 KiB");
  CHECK(bytes_text(3LL << 29) == "1.5 GiB");
  CHECK(usd_text(0.0042) == "$0.0042");
  CHECK(counted(1'234'567, "kernel") == "1,234,567 kernels");
  CHECK(first_sentence("1. Keep the row in registers. Then more.", 99) ==
        "1. Keep the row in registers.");
}

}  // namespace
}  // namespace kevo
