#include <catch2/catch.hpp>

#include "evo/types/json.hpp"
#include "store/batch.hpp"
#include "tests/daemon/driver/home.hpp"
#include "tests/support/harness.hpp"
#include "util/json_codec.hpp"

namespace kevo::test {
namespace {

namespace fs = std::filesystem;
using Catch::Contains;

constexpr const char* one_idea = "1. [compute] Multiply by two, which the compiler vectorises.\n";

struct Exchange : Home {
  Exchange() {
    configure(R"([search]
ideas = 1
branches = 1

[[models]]
name = "me"
api = "exchange"
concurrency = 2
)");
  }

  Words open_ids(const std::string& kind) const {
    Words ids;
    for (const Json& prompt : json({"ask"})) {
      if (prompt.at("kind") == kind) ids.push_back(prompt.at("id"));
    }
    return ids;
  }

  Json tell(const std::string& id, const std::string& reply) const {
    return json({"tell", id, file("reply.md", reply)});
  }

  Json run() const { return json({"run", problem, "--until-idle"}).at("problems").at(0); }

  /// Changes the archive behind kevod's back, to what another machine would have left.
  void rewrite_problem(const std::function<void(ProblemRecord&, const Problem&)>& change) const {
    Archive archive(home / "archive");
    ProblemRecord record = archive.problems().at(0);
    const Problem stored = archive.problem(record.name, record.version).value();
    change(record, stored);
    Batch batch(archive);
    batch.put_problem(record, stored);
    batch.commit();
  }
};

TEST_CASE_METHOD(Exchange, "the exchange goes from ideas through a repair to a champion") {
  run();
  REQUIRE(open_ids("ideas").size() == 2);
  const std::string ideas_prompt = open_ids("ideas")[0];
  CHECK_THAT(json({"ask"}).at(0).at("prompt"), Contains("Doubles a vector"));

  tell(ideas_prompt.substr(0, 8), one_idea);
  CHECK_THAT(kevo({"tell", ideas_prompt, file("again.md", one_idea)}).err,
             Contains("already has a reply"));
  CHECK(tell(open_ids("code").at(0), fenced(twice_kernel(wrong_body))).at("kernels").size() == 1);

  run();
  CHECK(open_ids("ideas").size() == 1);  // the first round is still in progress
  const std::string mended =
      tell(open_ids("repair").at(0), fenced(twice_kernel(right_body))).at("kernels").at(0);

  const Json end = run();
  CHECK(open_ids("ideas").size() == 2);
  CHECK(end.at("best").at("id") == mended);
  CHECK_THAT(end.at("best").at("idea"), Contains("Multiply by two"));
  CHECK(end.at("funnel").at("code_replies") == 1);
  CHECK(end.at("funnel").at("compiled_within_one_repair") == 1);
  CHECK(end.at("funnel").at("verified_first_try") == 0);
  CHECK(end.at("funnel").at("verified_within_one_repair") == 1);
  CHECK(json({"ideas", "twice"}).at(0).at("gain") > 1);
}

TEST_CASE_METHOD(Exchange, "a reply that cannot be used leaves its prompt open, unless forced") {
  run();
  const auto refusal = [&](const std::string& id, const std::string& reply) {
    const Outcome outcome = kevo({"tell", id, file("reply.md", reply)});
    CHECK(outcome.status == 1);
    return outcome.err;
  };
  const std::string ideas = open_ids("ideas").at(0);
  CHECK_THAT(refusal(ideas, "Let me think."), Contains("stays open") && Contains("list of ideas"));
  CHECK_THAT(refusal(ideas, std::string("\xFF\xFE"
                                        "1\0.\0",
                                        6)),
             Contains("save it as UTF-8"));
  tell(ideas, one_idea);

  const std::string code = open_ids("code").at(0);
  CHECK_THAT(refusal(code, "It cannot be done."), Contains("has no code") && Contains("--force"));
  json({"tell", code, file("reply.md", "It cannot be done."), "--force"});
  CHECK(tell(open_ids("repair").at(0), twice_kernel(right_body)).at("kernels").size() == 1);
}

TEST_CASE_METHOD(Exchange, "an archive can be worked on where nothing can be judged") {
  run();
  // Without its worker, kevod is as helpless as on a machine without the device.
  copy_programs();
  fs::remove(programs / "kevo-worker-cpu");
  REQUIRE(kevo({"devices", "cpu"}).status == 1);

  tell(open_ids("ideas").at(0), one_idea);
  const std::string told =
      tell(open_ids("code").at(0), fenced(twice_kernel(right_body))).at("kernels").at(0);
  json({"submit", problem, file("k.cpp", twice_kernel(wrong_body))});
  const std::string idea = json({"suggest", "twice", "Add x to itself."}).at("id");
  CHECK(json({"show", idea}).at("text") == "Add x to itself.");
  CHECK(open_ids("code").size() == 1);
  CHECK(json({"list", "twice"}).size() == 3);
  CHECK(json({"best", "twice"}).at("origin") == "reference");
  CHECK(json({"export", "twice", "-o", scratch.path() / "out"}).size() == 1);
  {
    const auto service = start_service();
    wait_until("the problem is blocked",
               [&] { return json({"status"}).at("problems").at(0).at("state") == "blocked"; });
    CHECK(json({"status"}).at("problems").at(0).at("queued_kernels") == 2);
  }

  programs = bin_dir();
  CHECK(run().at("best").at("id") == told);
}

TEST_CASE_METHOD(Exchange, "on another device the problem is validated and judged again") {
  json({"add", problem});
  rewrite_problem([](ProblemRecord& record, const Problem& stored) {
    record.validation.environment.device = "Abacus";
    record.context = context_id(stored, record.validation.environment);
  });
  CHECK(json({"status"}).at("problems").at(0).at("device") == "Abacus");

  const auto service = start_service();
  wait_until("there is a champion", [&] { return kevo({"best", "twice"}).status == 0; });
  CHECK(json({"best", "twice"}).at("device") == json({"devices", "cpu"}).at(0).at("device"));
}

TEST_CASE_METHOD(Exchange, "a reply that was archived but never read is read after a restart") {
  run();
  const std::string id = open_ids("ideas").at(0);
  Archive(home / "archive").put_reply({.prompt = id, .model = "me", .text = one_idea});
  CHECK(open_ids("code").size() == 1);
  CHECK(open_ids("ideas").size() == 1);
}

TEST_CASE_METHOD(Exchange, "a file in KEVO_HOME/prompts overrides the built-in one") {
  write_files(home, {{"prompts/ideas.md", "Surprise me with {{count}} ideas."}});
  run();
  CHECK_THAT(json({"ask"}).at(0).at("prompt"), Contains("Surprise me with 1 ideas."));
}

}  // namespace
}  // namespace kevo::test
