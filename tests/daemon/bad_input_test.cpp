#include <algorithm>
#include <catch2/catch.hpp>

#include "evo/types/json.hpp"
#include "tests/daemon/driver/home.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

struct Mistaken : Home {
  /// The one line with which the command fails.
  std::string failure_of(const Words& arguments) const {
    const Outcome outcome = kevo(arguments);
    INFO(outcome.err);
    CHECK(outcome.status == 1);
    CHECK(outcome.out.empty());
    CHECK(std::ranges::count(outcome.err, '\n') == 1);
    return outcome.err;
  }

  std::string misuse_of(const Words& arguments) const {
    const Outcome outcome = kevo(arguments);
    CHECK(outcome.status == 2);
    return outcome.err;
  }

  bool nothing_added() const { return json({"status"}).at("problems").empty(); }
};

TEST_CASE_METHOD(Mistaken, "a broken problem file is named with its line, and nothing is added") {
  file("broken/problem.toml", "name = \"broken\"\ntarget = \n");
  CHECK_THAT(failure_of({"add", problem, scratch.path() / "broken"}),
             Contains("broken/problem.toml:2"));
  CHECK_THAT(failure_of({"add", "./nowhere"}), Contains("nowhere/problem.toml"));
  CHECK(nothing_added());
}

TEST_CASE_METHOD(Mistaken, "a problem whose reference does not compile is not added") {
  file("twice/reference.cpp", twice_kernel("a.y[0] = undeclared;"));
  const Outcome outcome = kevo({"add", problem});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.err, Contains("undeclared"));
  CHECK(nothing_added());
}

TEST_CASE_METHOD(Mistaken, "an unknown name gets the near ones") {
  CHECK_THAT(failure_of({"run", "sofmax"}), Contains("Did you mean softmax"));
  CHECK_THAT(failure_of({"best", "zzz"}), Contains("cpu_matmul"));
  CHECK_THAT(failure_of({"best", "softmax"}), Contains("has not been added"));
  CHECK_THAT(failure_of({"show", "0123abcd"}), Contains("has the id '0123abcd'"));
  CHECK_THAT(failure_of({"tell", "0123abcd", file("reply", "text")}), Contains("kevo ask"));
  CHECK_THAT(failure_of({"check", problem, "missing.cpp"}), Contains("cannot read missing.cpp"));
  CHECK_THAT(failure_of({"run", problem, "--model", "unheard-of"}), Contains("unheard-of"));
  CHECK(nothing_added());
}

TEST_CASE_METHOD(Mistaken, "an oversized input is refused before it is read") {
  const std::string huge = file("huge", "kevo bundle 1\n");
  std::filesystem::resize_file(huge, std::uintmax_t{1} << 36U);
  for (const Words& command : {Words{"submit", problem, huge}, Words{"check", problem, huge},
                               Words{"tell", "0123abcd", huge}, Words{"merge", huge}}) {
    CHECK_THAT(failure_of(command), Contains("huge is over the limit of"));
  }
  CHECK_THAT(failure_of({"submit", problem, "/dev/zero"}), Contains("over the limit"));
  std::filesystem::create_directories(home);
  std::filesystem::rename(huge, home / "kevo.toml");
  CHECK_THAT(failure_of({"status"}), Contains("kevo.toml is over the limit"));
}

TEST_CASE_METHOD(Mistaken, "a kernel is the same however its file was saved") {
  const std::string source = "// knob A: 1, 2\n" + twice_kernel(right_body);
  const auto id_of_saved = [&](const std::string& text) {
    return json({"submit", problem, file("k.cpp", text)}).at("id");
  };
  CHECK(id_of_saved("\xEF\xBB\xBF" + replace_all(source, "\n", "\r")) == id_of_saved(source));
}

TEST_CASE_METHOD(Mistaken, "a file that is nearly a part of the problem is named") {
  file("twice/seed/fast.cpp", twice_kernel(right_body));
  CHECK_THAT(kevo({"add", problem}).out, Contains("seed/fast.cpp is ignored"));
}

TEST_CASE_METHOD(Mistaken, "a CUDA problem is refused where there is no GPU") {
  environment = {"CUDA_VISIBLE_DEVICES="};
  const Json cuda = json({"devices"}).at(0);
  REQUIRE(cuda.at("usable") == false);
  CHECK(kevo({"devices", "cuda"}).status == 1);
  CHECK_THAT(failure_of({"add", "softmax"}), Contains(cuda.at("reason").get<std::string>()));
  CHECK(nothing_added());
}

TEST_CASE_METHOD(Mistaken, "what keeps kevod from starting reaches the user") {
  CHECK(nothing_added());
  configure("[budget]\nusb = 5\n");
  CHECK_THAT(failure_of({"status"}), Contains("kevo.toml:2"));
  configure("");
  write_file(home / "archive/FORMAT", "99\n");
  CHECK_THAT(failure_of({"status"}), Contains("Upgrade kevo"));
}

TEST_CASE_METHOD(Mistaken, "wrong usage has its own exit status, and starts nothing") {
  CHECK_THAT(misuse_of({}), Contains("Usage: kevo COMMAND"));
  CHECK_THAT(misuse_of({"statsu"}), Contains("did you mean status?"));
  CHECK_THAT(misuse_of({"list", "p", "--limt", "3"}), Contains("did you mean --limit?"));
  CHECK_THAT(misuse_of({"list", "p", "--limit", "few"}), Contains("a number"));
  CHECK_THAT(misuse_of({"run", "p", "--for", "8"}), Contains("such as 45s"));
  CHECK_THAT(misuse_of({"check", "p"}), Contains("PROBLEM FILE"));
  CHECK_THAT(misuse_of({"export", "p"}), Contains("-o DIR"));
  CHECK_THAT(misuse_of({"bench", "nothing"}), Contains("no benchmark 'nothing'"));
  CHECK_THAT(kevo({"export", "--help"}).out, Contains("Example:\n  kevo export"));
  CHECK(start("kevod", {"--fast"})->wait().status == 2);
  CHECK_FALSE(std::filesystem::exists(home));
}

}  // namespace
}  // namespace kevo::test
