// The walk-through of docs/porting.md, with the real programs and a scripted model.
#include <fmt/format.h>

#include <atomic>
#include <catch2/catch.hpp>

#include "evo/types/json.hpp"
#include "tests/daemon/driver/home.hpp"
#include "tests/support/harness.hpp"
#include "tests/support/scripted_http.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

/// The fenced block after each line that names a file of the manual's folder.
Files walk_through_files() {
  const std::string manual = read_file(source_dir() / "docs/porting.md");
  const std::string mark = "\n`smooth/";
  Files files;
  for (std::size_t at = manual.find(mark); at != manual.npos; at = manual.find(mark, at)) {
    at += mark.size();
    const std::size_t start = manual.find('\n', manual.find("```", at)) + 1;
    files[manual.substr(at, manual.find('`', at) - at)] =
        manual.substr(start, manual.find("```", start) - start);
  }
  return files;
}

std::string port_over(int samples) {
  return fmt::format(R"(void run(Args a) {{
  for (int i = 0; i < a.N; ++i) {{
    double sum = 0;
    for (int j = 0; j < {}; ++j) sum += a.signal[i + j];
    a.result[i] = static_cast<float>(sum * 0.2);
  }}
}}
)",
                     samples);
}

constexpr const char* porting_config = R"([budget]
usd = 5

[search]
branches = 1
repairs = 1

[[models]]
name = "scripted"
api = "openai"
url = "{}"
usd_per_mtok = {{ input = 1, output = 10 }}
)";

/// The first port and its repair are wrong. The next is right, and then the model has no ideas.
struct Porting : Home {
  std::atomic<int> calls = 0;
  ScriptedHttp server{[this](const HttpRequest&) {
    const int call = calls++;
    return openai_completion(call < 3 ? fenced(port_over(3 + call)) : "I have no ideas.");
  }};
  std::filesystem::path folder = scratch.path() / "smooth";

  Porting() {
    configure(fmt::format(porting_config, server.url()));
    write_files(folder, walk_through_files());
  }

  std::string prompt(std::size_t index) const { return prompt_in(server.requests().at(index)); }
};

TEST_CASE_METHOD(Porting, "the user's kernel is ported, repaired, tried again and built on") {
  json({"add", folder});
  json({"run", "smooth", "--until-idle"});
  CHECK_THAT(prompt(0), Contains("Port the baseline as it is") &&
                            Contains(walk_through_files().at("smooth.cpp")) &&
                            Contains(walk_through_files().at("smooth.h")));
  CHECK_THAT(prompt(1), Contains("Why the judge rejected it") && Contains(port_over(3)));
  CHECK_THAT(prompt(2), Contains("Port the baseline and make it faster"));
  CHECK_THAT(prompt(3), Contains("numbered list"));

  const Json best = json({"best", "smooth"});
  CHECK(best.at("baseline") == "my smooth");
  CHECK(json({"show", best.at("id")}).at("source") == port_over(5));
  CHECK(json({"list", "smooth"}).size() == 3);
  json({"ideas", "smooth"});
  json({"islands", "smooth"});
  json({"export", "smooth", "-o", scratch.path() / "smooth_kernel"});
}

TEST_CASE_METHOD(Porting, "a run that leaves prompts for the exchange has not failed") {
  configure(R"(models = [{ name = "me", api = "exchange" }])");
  const Json status = json({"run", folder, "--until-idle"}).at("problems").at(0);
  CHECK(status.at("best").is_null());
  CHECK(status.at("parked_prompts") > 0);
}

TEST_CASE_METHOD(Porting, "with no model, a problem that has no reference ends without a stall") {
  configure("");
  const Outcome outcome = kevo({"run", folder, "--until-idle"});
  CHECK(outcome.status == 1);
  CHECK_THAT(outcome.out + outcome.err, Contains("none is configured"));
  CHECK(json({"list", "smooth"}).empty());
}

}  // namespace
}  // namespace kevo::test
