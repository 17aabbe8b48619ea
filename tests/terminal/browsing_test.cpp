#include <catch2/catch.hpp>
#include <set>

#include "cli/display/style.hpp"
#include "daemon/protocol/format.hpp"
#include "evo/types/json.hpp"
#include "tests/terminal/morning.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

Words ids_in(const Json& rows) {
  Words ids;
  for (const Json& row : rows) ids.push_back(row.at("id"));
  return ids;
}

TEST_CASE_METHOD(Morning, "list filters and sorts") {
  const auto listed = [&](Words options) {
    options.insert(options.begin(), {"list", "twice"});
    return ids_in(json(options));
  };
  CHECK(listed({"--verdict", "compile_error"}) == Words{broken.id});
  CHECK(listed({"--island", "1"}) == Words{stray.id});
  CHECK(listed({"--since", "4h30m"}) == Words{stray.id, tuned.id});
  CHECK(listed({"--model", "able", "--origin", "model"}) == Words{repaired.id, broken.id});
  CHECK(listed({"--idea", idea.id.substr(0, 5), "--sort", "fastest"}) ==
        Words{tuned.id, half_tuned.id, repaired.id});

  const Json old = json({"list", "twice", "--device", "old"});
  REQUIRE(ids_in(old) == Words{reference.id});
  CHECK(old[0].at("time_ms") == 80);
  CHECK_THAT(kevo({"list", "twice", "--device", "chip"}).err, Contains("New Chip, Old Chip"));

  const Outcome none = kevo({"list", "twice", "--verdict", "crash"});
  CHECK(none.out.empty());
  CHECK_THAT(none.err, Contains("No kernel passes"));
  CHECK_THAT(kevo({"list", "twice"}).out, Contains("no member z") && Contains("2d ago"));
}

TEST_CASE_METHOD(Morning, "lists, searches and lineages go on past a page") {
  add_fillers(450);
  const Words all = ids_in(json({"list", "twice", "--origin", "user", "--limit", "0"}));
  REQUIRE(std::set(all.begin(), all.end()).size() == 450);
  CHECK(json({"list", "twice", "--limit", "201"}).size() == 201);
  CHECK_THAT(kevo({"list", "twice"}).err, Contains("--limit 0 gives all"));
  CHECK(ids_in(json({"search", "filler", "--limit", "0"})) == all);

  const Json steps = json({"lineage", all[0]});
  REQUIRE(steps.size() == 453);
  for (std::size_t i = 1; i < steps.size(); ++i)
    REQUIRE(steps[i].at("from") == steps[i - 1].at("id"));
}

TEST_CASE_METHOD(Morning, "show gives the facts, or one text alone") {
  CHECK_THAT(kevo({"show", "twice"}).out, Contains(tuned.id) && Contains("UNROLL=4") &&
                                              Contains("normal=0.25") && Contains(idea.text) &&
                                              Contains(right_body));
  CHECK_THAT(kevo({"show", reference.id}).out, Contains("80.00 ms on Old Chip"));
  CHECK(kevo({"show", repaired.id.substr(0, 5), "--source"}).out == repaired.candidate.source);
  CHECK_THAT(kevo({"show", repaired.id, "--prompt", "--reply"}).out,
             Contains("Please fix it.") && Contains("Mended.") && !Contains(right_body));
  CHECK_THAT(kevo({"show", reference.id, "--reply"}).err, Contains("has no reply"));
  CHECK_THAT(kevo({"show", "twise"}).err, Contains("Did you mean twice?"));
}

TEST_CASE_METHOD(Morning, "an idea shows the gain that it has now") {
  {
    Archive archive(home / "archive");
    Batch batch(archive);
    idea.parent_kernel = reference.id;
    idea.best_kernel = tuned.id;
    idea.attempts = 1;
    idea.gain = 50;
    batch.put_idea(idea);
    batch.commit();
  }
  CHECK(json({"ideas", "twice"}).at(0).at("gain") == 8);
  json({"reject", tuned.id});
  const Json shown = json({"show", idea.id});
  CHECK(shown.at("gain").is_null());
  CHECK(shown.at("failures") == 1);
  CHECK_THAT(kevo({"report", "-o", "-"}).out, Contains("0 helped, 1 failed"));
}

TEST_CASE_METHOD(Morning, "completion knows commands, options, problems and ids") {
  const auto offers = [&](Words words) {
    words.insert(words.begin(), "--complete");
    return kevo(words).out;
  };
  CHECK_THAT(offers({"rej"}), Catch::StartsWith("none\nreject\t"));
  CHECK_THAT(offers({"pin", "--u"}), Catch::StartsWith("none\n--undo\t"));
  CHECK(offers({"best", "tw"}) == "folders\ntwice\tstopped\n");
  CHECK(offers({"run", "--for", "1m", "cpu_so"}) == "folders\ncpu_softmax\n");
  CHECK(offers({"race", "twice", tuned.id.substr(0, 5)}) ==
        "none\n" + tuned.id.substr(0, 10) + '\n');
  CHECK(offers({"list", "twice", "--verdict", "w"}) == "none\nwrong\n");
  CHECK(offers({"tell", ""}) == "none\n");
  CHECK(offers({"tell", "abcd", ""}) == "files\n");
}

TEST_CASE_METHOD(Home, "the built-in problems are listed, and an error under --json is JSON") {
  CHECK_THAT(kevo({"problems"}).out, Contains("cpu_softmax") && Contains("layernorm"));
  CHECK(json({"problems"}).at(0).contains("target"));
  CHECK_FALSE(std::filesystem::exists(home));
  const Outcome failed = kevo({"best", "softmax", "--json"});
  CHECK(failed.status == 1);
  CHECK_THAT(Json::parse(failed.out).at("error"), Contains("has not been added"));
  CHECK_THAT(failed.err, Contains("has not been added"));
}

TEST_CASE_METHOD(Morning, "diff compares with the parent, or any two") {
  CHECK_THAT(kevo({"diff", repaired.id}).out,
             Contains("\n-  for (int i = 0; i < N; ++i) a.y[i] = 2 * a.z[i];\n+  " +
                      std::string(right_body)));
  CHECK_THAT(kevo({"diff", "twice"}).out, Contains("UNROLL 2 -> 4") && Contains("the same"));
  CHECK_THAT(kevo({"diff", "twice"}).out,
             Contains("1.500 ms in screening") && Contains("about 1.500x"));
  const Json both = json({"diff", reference.id, "twice"});
  CHECK(both.at("gain") == 8);
  CHECK(both.at("knobs") == Json{{"UNROLL", {{"from", nullptr}, {"to", 4}}}});
  CHECK_THAT(kevo({"diff", reference.id}).err, Contains("has no parent"));
  CHECK_THAT(kevo({"diff", idea.id}).err, Contains("is not a kernel"));
}

TEST_CASE_METHOD(Morning, "a lineage folds repairs and knob variants into their steps") {
  const Json steps = json({"lineage", "twice"});
  REQUIRE(ids_in(steps) == Words{reference.id, repaired.id, tuned.id});
  CHECK(steps[0].at("gain").is_null());
  CHECK(steps[1].at("gain") == 4);
  CHECK(steps[2].at("gain") == 2);
  CHECK_THAT(kevo({"lineage", "twice"}).out, Contains("skip ldexp. (1 repair)") &&
                                                 Contains("UNROLL 1 -> 4") &&
                                                 Contains("8.000x in all"));

  const std::string graph = kevo({"lineage", stray.id, "--dot"}).out;
  CHECK_THAT(graph, Contains(R"(\"plain\" loop &amp;)") && Contains(R"(loop \\\" )") &&
                        Contains(short_id(reference.id) + "\" -> \"" + short_id(stray.id) +
                                 "\" [style=dashed]"));
}

TEST_CASE_METHOD(Morning, "search finds text in ideas and sources, whatever its case") {
  CHECK(ids_in(json({"search", "LDEXP"})) == Words{idea.id, reference.id});
  CHECK(ids_in(json({"search", "ldexp", "twice", "--in", "ideas"})) == Words{idea.id});
  const Json found = json({"search", "2 * a.x", "--in", "sources"});
  REQUIRE(ids_in(found) == Words{repaired.id});
  CHECK(found[0].at("line") == 3);
  CHECK(found[0].at("after") == "[i];");
  CHECK(json({"search", ".*"}).empty());
}

TEST_CASE_METHOD(Morning, "a model's text never drives the terminal, and every line fits") {
  const std::vector<Words> commands{{"status"},
                                    {"status", "twice"},
                                    {"best", "twice"},
                                    {"list", "twice"},
                                    {"ideas", "twice"},
                                    {"lineage", stray.id},
                                    {"search", "loop"},
                                    {"show", stray.id},
                                    {"show", stray.idea},
                                    {"show", stray.prompt},
                                    {"diff", stray.id},
                                    {"islands", "twice"},
                                    {"--help"}};
  for (const Words& command : commands) {
    const std::string text = on_terminal(60, command, {"NO_COLOR=1"});
    INFO(text);
    CHECK_THAT(text, !Contains("kevo: ") && !Contains("\x1b") && !Contains("\a") &&
                         !Contains("\xc2\x9b") && !Contains("\xe2\x80"));
    for (const std::string_view line : split(text, '\n')) CHECK(cli::width_of(line) <= 60);
  }
  CHECK(json({"show", stray.id}).at("source") == stray.candidate.source);
}

TEST_CASE_METHOD(Morning, "colour is only for a terminal that can show it") {
  CHECK_THAT(on_terminal(80, {"diff", repaired.id}), Contains("\x1b[32m+  for"));
  CHECK_THAT(on_terminal(80, {"diff", repaired.id}, {"TERM=dumb"}),
             Contains("\n+  for") && !Contains("\x1b"));
  environment = {"TERM=xterm"};
  CHECK_THAT(kevo({"diff", repaired.id}).out, Contains("\n+  for") && !Contains("\x1b"));
}

TEST_CASE_METHOD(Morning, "a closed pipe ends kevo quietly, and a full disk does not") {
  add_fillers(450);  // more than a pipe holds
  const auto in_shell = [&](const std::string& script) {
    return Process({"KEVO_HOME=" + home.string(), "sh", "-c", script, programs / "kevo"}).wait();
  };
  for (const std::string start : {"", "trap '' PIPE; "}) {
    const Outcome cut_short = in_shell(start + R"("$0" list twice --limit 0 --json | head -n 1)");
    CHECK(cut_short.out == "[\n");
    CHECK(cut_short.err.empty());
  }
  const Outcome full = in_shell(R"("$0" status >/dev/full)");
  CHECK(full.status == 1);
  CHECK_THAT(full.err, Contains("cannot write the output"));
}

}  // namespace
}  // namespace kevo::test
