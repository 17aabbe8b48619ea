#include "tests/terminal/morning.hpp"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>

#include "daemon/scheduling/event.hpp"
#include "evo/problem/parse_problem.hpp"
#include "evo/problem/problem_folder.hpp"
#include "util/descriptor.hpp"
#include "util/error.hpp"
#include "util/text.hpp"

#include "tests/store/evidence.hpp"

namespace kevo::test {
namespace {

constexpr Timestamp hour = 3'600'000;
constexpr double baseline_ms = 4;

Kernel identified(Kernel kernel) {
  kernel.problem = "twice";
  kernel.id = kernel_id(kernel.problem, kernel.candidate);
  return kernel;
}

Kernel variant_of(Kernel kernel, std::int64_t unroll, Timestamp created) {
  kernel.parents = {kernel.id};
  kernel.origin = Origin::tuner;
  kernel.candidate.knobs["UNROLL"] = unroll;
  kernel.created = created;
  return identified(kernel);
}

ProblemRecord record_on(const Problem& problem, const std::string& device) {
  const Environment environment{.target = Target::cpu, .device = device};
  return {.name = problem.name,
          .version = problem.version,
          .context = context_id(problem, environment),
          .validation = {.environment = environment,
                         .baseline = "OpenBLAS",
                         .baseline_ms = baseline_ms,
                         .baselines = {{"OpenBLAS", baseline_ms}, {"Eigen", 5}},
                         .reference_ms = 8}};
}

}  // namespace

Judgement right_at(double time_ms) {
  return {
      .verdict = Verdict::ok,
      .errors = {{"normal", 0.25}},
      .measurement = Measurement{.time_ms = time_ms, .case_times_ms = {time_ms}, .floor_ms = 0.5}};
}

Confirmation confirmed_at(double time_ms) {
  const double speedup = baseline_ms / time_ms;
  return {.judgement = right_at(time_ms),
          .time_ms = {time_ms, 0.99 * time_ms, 1.01 * time_ms},
          .baseline = "OpenBLAS",
          .baseline_ms = baseline_ms,
          .speedup = {speedup, 0.99 * speedup, 1.01 * speedup},
          .worst_case_speedup = speedup,
          .baselines = {{"Eigen", 5, {5 / time_ms, 4.9 / time_ms, 5.1 / time_ms}}},
          .crowned = true};
}

void Morning::make_kernels() {
  const Timestamp now = wall_time();
  const std::string source = "// knob UNROLL: 1, 2, 4\n" + twice_kernel(right_body);
  idea = {.id = id_of({"idea"}),
          .problem = "twice",
          .text = "Multiply by two in one \"plain\" loop & skip ldexp. The details follow.",
          .model = "able"};
  reference = identified({.candidate = {read_file(problem + "/reference.cpp")},
                          .origin = Origin::reference,
                          .created = now - 60 * hour});
  broken = identified({.candidate = {replace_all(source, "a.x", "a.z"), {{"UNROLL", 1}}},
                       .origin = Origin::model,
                       .model = "able",
                       .parents = {reference.id},
                       .idea = idea.id,
                       .created = now - 51 * hour});
  repaired = identified({.candidate = {source, {{"UNROLL", 1}}},
                         .origin = Origin::model,
                         .model = "able",
                         .parents = {broken.id},
                         .idea = idea.id,
                         .prompt = id_of({"prompt"}),
                         .repairs = 1,
                         .created = now - 50 * hour});
  half_tuned = variant_of(repaired, 2, now - 5 * hour);
  tuned = variant_of(half_tuned, 4, now - 4 * hour);
  stray = identified(
      {.candidate = {std::string("// loop ") + hostile + '\n' + twice_kernel(wrong_body)},
       .origin = Origin::model,
       .model = std::string("rash") + hostile,
       .parents = {repaired.id, reference.id},
       .idea = id_of({"hostile idea"}),
       .prompt = id_of({"prompt"}),
       .island = 1,
       .created = now - hour});
}

Morning::Morning() {
  make_kernels();
  const Problem twice = parse_problem(read_problem_folder(problem), problem);
  const ProblemRecord old = record_on(twice, "Old Chip");
  record = record_on(twice, "New Chip");
  std::filesystem::create_directories(home);
  Archive archive(home / "archive");
  Batch batch(archive);
  batch.put_problem(old, twice);
  batch.put_problem(record, twice);
  batch.put_idea(idea);
  batch.put_idea({.id = stray.idea,
                  .problem = "twice",
                  .text = std::string(hostile) + "A loop \\\" 表表表",
                  .model = stray.model});
  const Prompt prompt{.id = repaired.prompt,
                      .problem = "twice",
                      .kind = PromptKind::repair,
                      .model = "able",
                      .request = "Please fix it."};
  batch.close_prompt(batch.open_prompt(prompt, {}, {}), Ending::complete);
  put_screening(batch, old, reference, right_at(80));
  put_screening(batch, record, reference, right_at(8));
  put_screening(batch, record, broken,
                rejection(Verdict::compile_error, "k.cpp:3: error: no member z"));
  put_screening(batch, record, repaired, right_at(2));
  put_screening(batch, record, half_tuned, right_at(1.5));
  put_screening(batch, record, tuned, right_at(1));
  put_screening(batch, record, stray,
                rejection(Verdict::wrong, std::string("too large") + hostile));
  put_confirmation(batch, record, repaired, confirmed_at(2), repaired.created);
  put_confirmation(batch, record, tuned, confirmed_at(1), tuned.created, repaired.id);
  batch.commit();
  archive.put_reply(
      {.prompt = prompt.id, .model = "able", .text = std::string("Mended.") + hostile});
}

void Morning::add_fillers(int count) const {
  Archive archive(home / "archive");
  Batch batch(archive);
  Id parent = tuned.id;
  for (int i = 0; i < count; ++i) {
    const Kernel filler = identified({.candidate = {"// filler " + std::to_string(i)},
                                      .parents = {parent},
                                      .created = stray.created + 1 + i});
    put_screening(batch, record, filler, right_at(3));
    parent = filler.id;
  }
  batch.commit();
}

std::string Morning::on_terminal(int columns, const Words& arguments,
                                 const Words& variables) const {
  const Descriptor master(posix_openpt(O_RDWR | O_NOCTTY | O_NONBLOCK | O_CLOEXEC));
  const winsize size{.ws_row = 24, .ws_col = static_cast<unsigned short>(columns)};
  if (!master || unlockpt(master.get()) != 0 || ioctl(master.get(), TIOCSWINSZ, &size) != 0) {
    throw Error("cannot open a pseudo-terminal");
  }
  Words command{"KEVO_HOME=" + home.string(), "TERM=xterm", "NO_COLOR=", "LC_ALL=C.UTF-8"};
  command.insert(command.end(), variables.begin(), variables.end());
  command.insert(command.end(),
                 {"sh", "-c", R"(exec "$@" >"$0" 2>&1)", ptsname(master.get()), programs / "kevo"});
  command.insert(command.end(), arguments.begin(), arguments.end());

  Process kevo(command);
  std::string text;
  wait_until("kevo ends", [&] {
    const bool ended = !kevo.running();
    std::array<char, 4096> buffer{};
    for (ssize_t got = 0; (got = read(master.get(), buffer.data(), buffer.size())) > 0;) {
      text.append(buffer.data(), static_cast<std::size_t>(got));
    }
    return ended;
  });
  return replace_all(text, "\r\n", "\n");
}

}  // namespace kevo::test
