#include "evo/settings/setting.hpp"

#include <catch2/catch.hpp>

#include "evo/types/problem.hpp"
#include "util/error.hpp"
#include "util/nearest_name.hpp"

namespace kevo {
namespace {

using Catch::Contains;
using Catch::StartsWith;

Setting parsed(std::string_view text) {
  return Setting::parse(text, "a.toml");
}

TEST_CASE("settings are read by type, in the order of the file") {
  const Setting file = parsed("z = 3\ny = 2.5\nx = true\nw = ['p', 'q']\nv = { b = 'CPU', a = 1 }");
  CHECK(file.at("z").integer() == 3);
  CHECK(file.at("z").number() == 3);
  CHECK(file.at("y").number() == 2.5);
  CHECK(file.at("x").boolean());
  CHECK(file.at("w").texts() == std::vector<std::string>{"p", "q"});
  CHECK(file.at("v").at("b").choice<Target>() == Target::cpu);
  CHECK(file.find("u") == nullptr);
  CHECK(file.members().front().key() == "z");
  CHECK(file.at("v").members().front().key() == "b");
}

TEST_CASE("a settings file may have a byte-order mark and CRLF") {
  const Setting file = parsed(
      "\xEF\xBB\xBF"
      "a = 1\r\n\r\nb = 'é'\r\n");
  CHECK(file.at("a").integer() == 1);
  CHECK(file.at("b").text() == "é");
  CHECK_THROWS_WITH(file.at("b").integer(), StartsWith("a.toml:3: "));
}

TEST_CASE("a wrong setting is named with its file and line") {
  const Setting file =
      parsed("a = '1'\nb = 1.5\nc = nan\nd = 7\ne = 2020-01-01\n[t]\nprecison = 1");
  CHECK_THROWS_WITH(file.at("a").integer(), "a.toml:1: a must be an integer, not quoted text");
  CHECK_THROWS_WITH(file.at("a").choice<Target>(), Contains("one of: cuda, cpu"));
  CHECK_THROWS_WITH(file.at("b").integer(), StartsWith("a.toml:2: b must be an integer"));
  CHECK_THROWS_WITH(file.at("c").number(), Contains("finite"));
  CHECK_THROWS_WITH(file.at("d").integer(1, 6), "a.toml:4: d is 7; it must be at most 6");
  CHECK_THROWS_WITH(file.at("d").number(7.5), Contains("at least 7.5"));
  CHECK_THROWS_WITH(file.at("d").find("x"), Contains("must be a table"));
  CHECK_THROWS_WITH(file.at("e").text(), Contains("not a date"));
  CHECK_THROWS_WITH(file.at("t").items(), Contains("[[t]]"));
  CHECK_THROWS_WITH(file.at("t").at("x"), "a.toml:6: the key 'x' is missing; add it to t");
  CHECK_THROWS_WITH(file.at("t").allow_keys({"name", "precision"}),
                    "a.toml:7: unknown key 'precison' in t; did you mean 'precision'?");
  CHECK_THROWS_WITH(file.at("t").allow_keys({"x", "y"}), Contains("expected one of: x, y"));
}

TEST_CASE("malformed TOML is an error and never a crash") {
  const std::string line =
      GENERATE(as<std::string>(), "[=", "[[[a]]]", "[", "café = 1", "b = é", "b = “c”", "b = 、",
               "a = 2", "b = 99999999999999999999", "b = '\xFF'", "b = [}", "b = 1979-05-27T:");
  CHECK_THROWS_WITH(parsed("a = 1\n" + line), StartsWith("a.toml:") && Contains("not valid TOML"));
}

TEST_CASE("settings files past a limit are refused") {
  std::string dotted;
  for (int i = 0; i < 100'000; ++i) dotted += "a.";
  CHECK_THROWS_WITH(parsed(dotted + "a = 1"), Contains("dots"));
  CHECK_THROWS_WITH(parsed(dotted.substr(0, 100) + "a = 1"), Contains("nested too deeply"));
  CHECK_THROWS_AS(parsed("a = " + std::string(100'000, '[')), Error);
  CHECK_THROWS_WITH(parsed(std::string(Setting::max_file_bytes + 1, ' ')), Contains("256 KiB"));
  CHECK_THROWS_WITH(parsed(std::string("a\0=\0", 4)), Contains("save it as UTF-8"));
}

TEST_CASE("the nearest name forgives slips but does not guess wildly") {
  const std::vector<std::string> names{"status", "stop", "show", "tolerance_factor"};
  CHECK(nearest_name("sotp", names) == "stop");
  CHECK(nearest_name("STATUS", names) == "status");
  CHECK(nearest_name("statsu", names) == "status");
  CHECK(nearest_name("tolerance", names) == "tolerance_factor");
  CHECK_FALSE(nearest_name("export", names));
  CHECK_FALSE(nearest_name("", names));
}

}  // namespace
}  // namespace kevo
