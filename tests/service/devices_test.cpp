// Several GPUs, other processes on them, and giving them back.
#include <fmt/format.h>

#include <catch2/catch.hpp>
#include <csignal>

#include "evo/types/json.hpp"
#include "tests/service/gpu_home.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

using Catch::Contains;

constexpr double time_on_big = 0.132;

struct Searching : GpuHome {
  void begin() {
    service = start_service();
    json({"run", problem, "--until-idle"});
  }

  std::ptrdiff_t workers_that_are(const std::string& state) const {
    const Json workers = json({"status"}).at("workers");
    return std::ranges::count_if(workers,
                                 [&](const Json& one) { return one.at("state") == state; });
  }

  /// Returns the kernels' ids once so many are on devices, where they stay until `hold` is unset.
  Words hold_kernels(int count) const {
    set("hold", "");
    Words ids;
    for (int i = 0; i < count; ++i) ids.push_back(submit(fmt::format("holds {}", i)));
    wait_until("they are on the devices", [&] { return workers_that_are("busy") == count; });
    return ids;
  }

  std::unique_ptr<Process> service;
};

TEST_CASE_METHOD(Searching, "each visible GPU has one worker, and they judge side by side") {
  set("gpus", "GPU-a 132 Big\nGPU-b 132 Big\nGPU-c 132 Big\n");
  const std::string visible = GENERATE("2,0", "GPU-c, GPU-a,-1,GPU-b");
  environment.push_back("CUDA_VISIBLE_DEVICES=" + visible);
  begin();
  const Words ids = hold_kernels(2);
  CHECK(json({"status"}).at("workers").size() == 2);
  wait_until("both are open",
             [&] { return contexts_on("GPU-a") == 1 && contexts_on("GPU-c") == 1; });
  CHECK(contexts_on("GPU-b") == 0);
  unset("hold");
  for (const std::string& id : ids) CHECK(time_of(id) == time_on_big);
}

TEST_CASE_METHOD(Searching, "a problem stays on one model of GPU: the largest, unless told") {
  set("gpus", "GPU-a 40 Small\nGPU-b 132 Big\n");
  configure(R"(workers = [{ target = "cuda", devices = ["GPU-a"], problems = ["second"] },
                          { target = "cuda", devices = ["GPU-b"] }])");
  begin();
  CHECK(json({"add", new_problem("second")}).at(0).at("device") == "Small");
  CHECK(problem_status().at("device") == "Big");
  Words ids;
  for (int i = 0; i < 6; ++i) ids.push_back(submit(std::to_string(i)));
  for (const std::string& id : ids) CHECK(time_of(id) == time_on_big);

  configure(R"(workers = [{ target = "cuda", devices = ["GPU-a"] }])");
  service->signal(SIGHUP);
  wait_until("it has moved", [&] { return problem_status().at("device") == "Small"; });
  CHECK(json({"run", problem, "--until-idle"}).at("problems").at(0).at("best").at("time_ms") ==
        0.04);
}

TEST_CASE_METHOD(Searching, "a failing GPU is set aside while the other goes on, and is retried") {
  set("gpus", "GPU-a 132 Big\nGPU-b 132 Big\n");
  set("GPU-a.broken", "");
  begin();
  CHECK(time_of(submit("one")) == time_on_big);
  wait_until("it is set aside", [&] { return workers_that_are("set_aside") == 1; });
  CHECK_THAT(json({"status"}).at("workers").at(0).dump(), Contains("fallen off the bus"));

  unset("GPU-a.broken");
  hold_kernels(2);
  CHECK(contexts_on("GPU-a") == 1);
}

TEST_CASE_METHOD(Searching, "kernels wait for the only GPU to come back, and a check is told") {
  begin();
  set("GPU-a.broken", "");
  const std::string id = submit("patient");
  wait_for_state("blocked");
  CHECK_THAT(service->err(), Contains("cuda0 is set aside"));
  const Outcome check = kevo({"check", problem, file("k.cu", "// impatient\n")});
  CHECK(check.status == 1);
  CHECK_THAT(check.out + check.err, Contains("fallen off the bus"));

  unset("GPU-a.broken");
  CHECK(time_of(id) == time_on_big);
  CHECK_THAT(service->err(), Contains("cuda0 works again"));
}

TEST_CASE_METHOD(Searching, "a kernel that kills its worker is tried three times") {
  begin();
  const std::string killer = submit("kills");
  CHECK(time_of(submit("harmless")) == time_on_big);
  json({"run", problem, "--until-idle"});
  CHECK_THAT(problem_status().at("trouble").dump(),
             Contains("1 kernel set aside") && Contains("SIGKILL"));
  CHECK(json({"show", killer}).at("verdict").is_null());
  CHECK(problem_status().at("state") == "searching");
}

TEST_CASE_METHOD(Searching, "kevo yields to a stranger, and discards the time that it touched") {
  const bool in_container = GENERATE(false, true);
  if (in_container) set("id_offset", "5000000");
  set("GPU-a.computing", "4500001");  // the display server
  set("GPU-a.drawing", "4500001");
  begin();
  const std::string id = hold_kernels(1)[0];

  set("GPU-a.computing", "4500001 4500002");
  unset("hold");
  wait_for_state("yielding");
  wait_until("the GPU is free of kevo", [&] { return contexts_on("GPU-a") == 0; });
  wait_until("the stranger is named",
             [&] { return contains(problem_status().at("trouble").dump(), "process 4500002"); });
  CHECK(json({"show", id}).at("verdict").is_null());
  CHECK_THAT(kevo({"check", problem, file("k.cu", "// k\n")}).err, Contains("yield = false"));
  json({"run", problem, "--for", "1s"});  // and does not wait for the GPU to end

  set("GPU-a.computing", "4500001");
  CHECK(time_of(id) == time_on_big);
  CHECK_THAT(service->err(), Contains("cuda0 is free again") && !Contains("judge failed"));
}

TEST_CASE_METHOD(Searching, "a worker's child is no stranger, whatever ids the driver gives") {
  if (GENERATE(false, true)) set("id_offset", "5000000");
  begin();
  CHECK(time_of(submit("child")) == time_on_big);
  CHECK_THAT(service->err(), !Contains("yields"));
}

TEST_CASE_METHOD(Searching, "with yield off, a stranger is ignored") {
  configure("[judge]\nyield = false\n");
  set("GPU-a.computing", "4500002");
  begin();
  CHECK(time_of(submit("shared")) == 99);
}

TEST_CASE_METHOD(Searching, "pause and the end of working hours free the GPU in mid-kernel") {
  environment.emplace_back("TZ=UTC");
  begin();
  const std::string id = hold_kernels(1)[0];
  const auto wait_until_free = [&] {
    wait_until("the GPU is free", [&] { return contexts_on("GPU-a") == 0; });
    CHECK(json({"show", id}).at("verdict").is_null());
    unset("hold");
  };

  SECTION("pause") {
    json({"pause"});
    wait_until_free();
    json({"resume"});
  }
  SECTION("hours") {
    configure(hours_from_now(3, 5));
    service->signal(SIGHUP);
    wait_for_state("off_hours");
    wait_until_free();
    CHECK(kevo({"check", problem, file("k.cu", "// k\n")}).status == 0);
    wait_until("the GPU is free after the check", [&] { return contexts_on("GPU-a") == 0; });
    configure(hours_from_now(23, 2));
    service->signal(SIGHUP);
  }
  CHECK(time_of(id) == time_on_big);
  CHECK_THAT(service->err(), !Contains("judge failed"));
}

TEST_CASE_METHOD(Searching, "a launcher that waits in its queue holds up no other worker") {
  const std::string queue =
      file("queue.sh", "while [ ! -e \"$0.open\" ]; do sleep 0.1; done; exec \"$@\"\n");
  configure(fmt::format(R"(workers = [{{ target = "cuda", launcher = ["sh", "{}"] }},
                                      {{ target = "cuda", launcher = ["env"] }}])",
                        queue));
  begin();
  CHECK(time_of(submit("one")) == time_on_big);
  CHECK(json({"status"}).at("workers").at(0).at("state") == "starting");
  file("queue.sh.open", "");
  hold_kernels(2);
}

TEST_CASE_METHOD(GpuHome, "doctor tries the GPU, and fails if one that is there does not work") {
  const auto finding = [&](const std::string& check) {
    for (const Json& one : Json::parse(kevo({"doctor", "--json"}).out)) {
      if (one.at("check") == check) return one;
    }
    return Json();
  };
  CHECK(finding("sanitizer").at("outcome") == "ok");
  set("GPU-a.broken", "");
  CHECK(finding("driver").at("outcome") == "failed");
}

}  // namespace
}  // namespace kevo::test
