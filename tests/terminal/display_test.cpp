#include <catch2/catch.hpp>
#include <random>

#include "cli/commands/commands.hpp"
#include "cli/display/diff.hpp"
#include "cli/display/terminal.hpp"
#include "util/text.hpp"

namespace kevo::cli {
namespace {

using Catch::Contains;
using Lines = std::vector<std::string>;

/// Follows the hunks to the letter, and fails the test where one does not fit.
std::string patched(const std::string& before, const std::string& hunks) {
  const auto old_lines = split(before, '\n');
  std::string result;
  std::size_t used = 0;
  const auto copy_up_to = [&](std::size_t end) {
    REQUIRE(used <= end);
    while (used < end) result += std::string(old_lines.at(used++)) + '\n';
  };
  for (const std::string_view line : split(hunks, '\n')) {
    if (line.starts_with("@@")) {
      const std::size_t first = std::stoul(std::string(line.substr(4)));
      copy_up_to(contains(line, ",0 +") ? first : first - 1);
    } else if (!line.empty()) {
      if (line[0] != '+') REQUIRE(line.substr(1) == old_lines.at(used++));
      if (line[0] != '-') result += std::string(line.substr(1)) + '\n';
    }
  }
  copy_up_to(old_lines.size() - 1);
  return result;
}

TEST_CASE("a diff has the form that patch takes") {
  CHECK(unified_diff("same\n", "same\n").empty());
  CHECK(unified_diff("", "a\n") == "@@ -0,0 +1,1 @@\n+a\n");
  CHECK(unified_diff("a\nb\n1\n2\n3\n4\n5\n6\n7\nz", "a\nB\n1\n2\n3\n4\n5\n6\n7\nz\n") ==
        "@@ -1,5 +1,5 @@\n a\n-b\n+B\n 1\n 2\n 3\n"
        "@@ -7,4 +7,4 @@\n 5\n 6\n 7\n-z\n\\ No newline at end of file\n+z\n");
}

TEST_CASE("a diff turns the one text into the other") {
  std::mt19937 random(1);
  for (int round = 0; round < 200; ++round) {
    std::string before;
    std::string after;
    for (auto lines = random() % 60; lines > 0; --lines) {
      const std::string line = std::to_string(random() % 9) + '\n';
      if (random() % 12 != 0) before += line;
      if (random() % 12 != 0) after += line;
    }
    REQUIRE(patched(before, unified_diff(before, after)) == after);
  }
}

TEST_CASE("the only escape sequences are those of styles") {
  const std::string text = styled(Style::good, "a\x1b[31mb") + "\x1b" + styled(Style::bad, "[2J");
  CHECK(rendered(text, true) == "\x1b[32mab\x1b[0m\x1b[31m[2J\x1b[0m");
  CHECK(rendered(text, false) == "ab[2J");
}

TEST_CASE("widths are a terminal's, not counts of bytes") {
  CHECK(width_of(styled(Style::strong, "4×4")) == 3);
  CHECK(width_of("表e\xcc\x81") == 3);
  CHECK(cut("表表表表", 6) == "表...");
  CHECK(cut("fits", 4) == "fits");
  CHECK(rendered(cut(styled(Style::bad, "too long"), 6), true) == "\x1b[31mtoo...\x1b[0m");
  CHECK(wrapped("one two three unbreakable", 7) == Lines{"one two", "three", "unbreak", "able"});
  CHECK(wrapped("表表", 0) == Lines{"表", "表"});
}

TEST_CASE("a cell cannot break out of its column") {
  CHECK(table({{"4×4\x1b[0m", "a\nforged  row"}, {"b\nc", "d"}}) ==
        "4×4  a\n     forged  row\nb c  d\n");
  Listing listing({{"ID"}, {.heading = "N", .numeric = true}, {"TEXT"}});
  CHECK(rendered(listing.lines({{"a", "10", "x\ny"}}), false) == "ID   N  TEXT\na   10  x y\n");
  CHECK(listing.lines({{"b", "2", "z"}}) == "b    2  z\n");
}

TEST_CASE("every command's help has an example that kevo would accept") {
  for (const Command& command : all_commands()) {
    INFO(command.example);
    CHECK_THAT(overview(), Contains("  " + command.name() + ' '));
    CHECK_THAT(help_of(command), Contains("kevo " + command.name()));
    Lines words{""};
    bool quoted = false;
    for (const char c : command.example.substr(0, command.example.find_first_of("|>\n"))) {
      if (c == '\'') quoted = !quoted;
      c == ' ' && !quoted ? void(words.emplace_back()) : words.back().push_back(c);
    }
    std::erase(words, "");
    REQUIRE(words.size() >= 2);
    CHECK(words[1] == command.name());
    CHECK_NOTHROW(parse_invocation(command, {words.begin() + 2, words.end()}));
  }
}

TEST_CASE("a slip gets a suggestion") {
  const Command& list = find_command("list");
  CHECK_THROWS_WITH(find_command("linage"), Contains("did you mean lineage?"));
  CHECK_THROWS_WITH(find_command("ls"), Contains("did you mean list?"));
  CHECK_THROWS_WITH(find_command("--json"), Contains("the command comes first"));
  CHECK_THROWS_WITH(find_command("xyzzy"), !Contains("did you mean"));
  CHECK_THROWS_WITH(parse_invocation(list, {"p", "--verdikt=ok"}), Contains("mean --verdict?"));
  CHECK_THROWS_WITH(list.run(parse_invocation(list, {"p", "--verdict", "worng"})),
                    Contains("mean 'wrong'?"));
  CHECK_THROWS_WITH(list.run(parse_invocation(list, {"p", "--island", "1.5"})),
                    Contains("a whole number"));
}

TEST_CASE("an option given twice is refused unless it repeats") {
  const Command command{.usage = "try", .options = {{"once", "N", ""}, {"set", "X", "", true}}};
  CHECK(parse_invocation(command, {"--set", "a=1", "--set", "b=2"}).options.at("set") == "a=1,b=2");
  CHECK_THROWS_AS(parse_invocation(command, {"--once", "1", "--once", "2"}), UsageError);
}

}  // namespace
}  // namespace kevo::cli
