#include "util/printable.hpp"

#include <catch2/catch.hpp>

namespace kevo {
namespace {

TEST_CASE("printable text cannot drive a terminal") {
  CHECK(printable("a\x1b[31;1mred\x1b[0m") == "ared");
  CHECK(printable("\x1b]0;title\atext\x1b]8;;link\x1b\\more") == "textmore");
  CHECK(printable("over\rwrite\b\x7f") == "overwrite");
  CHECK(printable("one\xc2\x9b two\x9b cut\xe2\x82") == "one two cut");
  CHECK(printable("long\xe0\x80\x9b half\xed\xa0\x80") == "long half");
  CHECK(printable("cut short\x1b[3") == "cut short");
  CHECK(printable("4 \xc3\x97 4\n\t\xe2\x82\xac") == "4 \xc3\x97 4\n\t\xe2\x82\xac");
}

TEST_CASE("the first line that would not be shown as it is can be named") {
  CHECK_FALSE(first_unprintable_line("one\r\n\ttwo \xc3\x97\n"));
  CHECK(first_unprintable_line("one\r\ntwo\rthree") == 2);
  CHECK(first_unprintable_line("\n\n\xe2\x80\xae\xe2\x80\xac") == 3);
}

}  // namespace
}  // namespace kevo
