#include "tests/service/gpu_home.hpp"

#include <fmt/format.h>

#include <csignal>
#include <ctime>

#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::test {

namespace fs = std::filesystem;

std::string hours_from_now(int first, int last) {
  const std::time_t hour = std::time(nullptr) / 3600;
  return fmt::format("[service]\nhours = \"{}:00-{}:00\"\n", (hour + first) % 24,
                     (hour + last) % 24);
}

GpuHome::GpuHome() {
  copy_programs();
  for (const char* name : {"kevo-compiler", "kevo-worker-cuda"}) {
    fs::copy(KEVO_STAND_INS "/stand_in_worker", programs / name,
             fs::copy_options::overwrite_existing);
  }
  unsetenv("CUDA_VISIBLE_DEVICES");
  environment = {"CUDA_STAND_IN=" + machine_.string(), "LD_LIBRARY_PATH=" KEVO_STAND_INS};
  set("gpus", "GPU-a 132 Big\n");
  problem = new_problem("first");
}

void GpuHome::set(const std::string& name, const std::string& content) const {
  write_files(machine_, {{"next", content}});
  fs::rename(machine_ / "next", machine_ / name);
}

void GpuHome::unset(const std::string& name) const {
  fs::remove(machine_ / name);
}

std::string GpuHome::new_problem(const std::string& name) const {
  write_files(scratch.path() / name, {{"problem.toml", "name = \"" + name + R"("
target = "cuda"
dims = { N = 64 }
inputs = [{ name = "x", type = "f32", shape = ["N"] }]
outputs = [{ name = "y", type = "f32", shape = ["N"] }]
)"},
                                      {"reference.cu", "// The reference.\n"}});
  return scratch.path() / name;
}

std::string GpuHome::submit(const std::string& text) const {
  return json({"submit", problem, file("kernel.cu", "// " + text + '\n')}).at("id");
}

double GpuHome::time_of(const std::string& id) const {
  Json time;
  wait_until("it is judged", [&] { return !(time = json({"show", id}).at("time_ms")).is_null(); });
  return time;
}

int GpuHome::contexts_on(const std::string& uuid) const {
  int count = 0;
  std::error_code ignored;
  for (const auto& context : fs::directory_iterator(machine_ / (uuid + ".contexts"), ignored)) {
    if (kill(std::stoi(context.path().filename()), 0) == 0) ++count;
  }
  return count;
}

Json GpuHome::problem_status() const {
  return json({"status"}).at("problems").at(0);
}

void GpuHome::wait_for_state(const std::string& state) const {
  wait_until("the problem is " + state, [&] { return problem_status().at("state") == state; });
}

}  // namespace kevo::test
