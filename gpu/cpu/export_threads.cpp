#include "gpu/cpu/export_threads.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <fstream>

#include "gpu/cpu/cpu_program.hpp"
#include "gpu/cpu/host_buffer.hpp"
#include "gpu/judge/prepared_program.hpp"
#include "gpu/sandbox/repeat_step.hpp"
#include "gpu/sandbox/thread_pair.hpp"

namespace kevo::gpu {
namespace {

/// The memory that a process has touched and that no file backs. Unlike its RSS, this is exact.
std::int64_t anonymous_bytes(pid_t process) {
  std::ifstream totals(fmt::format("/proc/{}/smaps_rollup", process));
  std::int64_t kilobytes = 0;
  for (std::string word; totals >> word;) {
    if (word == "Anonymous:") totals >> kilobytes;
  }
  return kilobytes << 10U;
}

/// Room for three copies of every buffer. Pages that are never touched cost nothing.
std::size_t arena_bytes(std::size_t data_bytes) {
  const std::size_t page = sysconf(_SC_PAGESIZE);
  return 3 * (data_bytes / page + std::size_t{3} * RunnerManifest::max_regions) * page;
}

class RepeatingRunner {
 public:
  RepeatingRunner(const Binary& library, std::size_t data_bytes, const RepeatLimits& repeats,
                  const WorkerLimits& limits)
      : repeats_(repeats),
        arenas_{SharedMemory(arena_bytes(data_bytes)), SharedMemory(arena_bytes(data_bytes))},
        runner_({.library = library.image,
                 .regions = {region("its arguments", step_), region("its tensors", arenas_[0]),
                             region("its tensors", arenas_[1])},
                 .allow_unconfined = limits.allow_unconfined,
                 .repeats = true,
                 // Two calls may take turns, and each may start as the time for repeats ends.
                 .seconds = 2 * limits.run_seconds + repeats.seconds}) {}

  void run(std::span<const Call> calls, bool preparing) {
    RepeatStep step{.preparing = preparing,
                    .thread_count = static_cast<int>(calls.size()),
                    .max_seconds = repeats_.seconds};
    for (std::size_t i = 0; i < calls.size(); ++i) {
      step.threads[i] = lay_out(calls[i], arenas_.at(i));
      if (!preparing) allow_repeats(calls[i], step.threads[i], i);
    }
    auto& shared = *reinterpret_cast<RepeatStep*>(step_.bytes().data());
    shared = step;
    runner_.call();
    if (shared.changed_float_mode) throw Fault(Verdict::forbidden, float_mode_fault);
    for (std::size_t i = 0; i < calls.size(); ++i) {
      const auto* results = reinterpret_cast<const char*>(arenas_[i].bytes().data());
      copy_results(calls[i], step.threads[i], results);
      if (preparing) continue;
      last_[i].results.assign(results, step.threads[i].written_bytes);
      usage_.calls += std::clamp(shared.threads[i].calls_made, 1, repeats_.calls);
    }
    usage_.heap_bytes = shared.heap_bytes;
  }

  ExportUsage usage() const {
    return {usage_.calls, usage_.heap_bytes, anonymous_bytes(runner_.process_id())};
  }

 private:
  struct LastCall {
    std::vector<std::size_t> inputs;  ///< Hashes.
    std::string results;
  };

  static RunnerRegion region(const char* name, const SharedMemory& memory) {
    return {name, &memory, 0, memory.bytes().size(), true};
  }

  static RepeatStep::Thread lay_out(const Call& call, const SharedMemory& arena) {
    RepeatStep::Thread thread{.max_calls = 1,
                              .pointer_count = static_cast<int>(call.operands.size())};
    call.args.copy(reinterpret_cast<char*>(thread.args), sizeof thread.args);
    std::size_t all_bytes = 0;
    for (const Operand& operand : call.operands) {
      const std::size_t bytes = operand.span.buffer != nullptr ? operand.span.buffer->bytes() : 0;
      all_bytes += bytes;
      if (operand.writable) thread.written_bytes += bytes;
    }
    if (3 * all_bytes > arena.bytes().size()) throw Error("the tensors outgrew their arena");

    unsigned char* const start = arena.bytes().data();
    std::size_t next_written = 0;
    std::size_t next_read = 3 * thread.written_bytes;
    for (std::size_t i = 0; i < call.operands.size(); ++i) {
      const Operand& operand = call.operands[i];
      thread.offsets[i] = RepeatStep::null_pointer;
      if (operand.span.buffer == nullptr) continue;
      Buffer& buffer = *operand.span.buffer;
      std::size_t& next = operand.writable ? next_written : next_read;
      std::copy_n(HostBuffer::data_of(buffer), buffer.bytes(),
                  start + next + (operand.writable ? thread.written_bytes : 0));
      thread.offsets[i] = next + operand.span.offset;
      next += buffer.bytes();
    }
    return thread;
  }

  /// A result can stand for a later one only if their inputs are the same.
  void allow_repeats(const Call& call, RepeatStep::Thread& thread, std::size_t index) {
    auto* arena = reinterpret_cast<char*>(arenas_[index].bytes().data());
    std::vector<std::size_t> inputs{std::hash<std::string>()(call.args)};
    for (const Operand& operand : call.operands) {
      Buffer& buffer = *operand.span.buffer;
      const auto* data = reinterpret_cast<const char*>(HostBuffer::data_of(buffer));
      inputs.push_back(std::hash<std::string_view>()({data, buffer.bytes()}));
    }
    if (std::exchange(last_[index].inputs, inputs) != inputs) return;
    thread.max_calls = repeats_.calls;
    std::ranges::copy(last_[index].results, arena + 2 * thread.written_bytes);
  }

  static void copy_results(const Call& call, const RepeatStep::Thread& thread, const char* arena) {
    for (std::size_t i = 0; i < call.operands.size(); ++i) {
      const Span& span = call.operands[i].span;
      if (span.buffer == nullptr || !call.operands[i].writable) continue;
      std::copy_n(arena + thread.offsets[i] - span.offset, span.buffer->bytes(),
                  HostBuffer::data_of(*span.buffer));
    }
  }

  RepeatLimits repeats_;
  SharedMemory step_{sizeof(RepeatStep)};
  std::array<SharedMemory, RepeatStep::max_threads> arenas_;
  std::array<LastCall, RepeatStep::max_threads> last_;
  Runner runner_;
  ExportUsage usage_;
};

class RepeatingProgram : public Program {
 public:
  RepeatingProgram(std::shared_ptr<RepeatingRunner> runner, bool preparing)
      : runner_(std::move(runner)), preparing_(preparing) {}

  double run(const Call& call) override { return run_batch({&call, 1}); }
  double run_batch(std::span<const Call> calls) override {
    runner_->run(calls, preparing_);
    return 0;
  }

 private:
  std::shared_ptr<RepeatingRunner> runner_;
  bool preparing_;
};

}  // namespace

ExportThreads start_cpu_export_threads(Device& device, const Binary& library,
                                       const RepeatLimits& repeats, const WorkerLimits& limits) {
  const std::uint64_t prepared = library.prepares ? prepared_bytes(library, limits) : 0;
  const auto runner =
      std::make_shared<RepeatingRunner>(library, repeats.tensor_bytes + prepared, repeats, limits);
  std::unique_ptr<Program> program = std::make_unique<RepeatingProgram>(runner, false);
  if (library.prepares) {
    program = std::make_unique<PreparedProgram>(
        device, std::make_unique<RepeatingProgram>(runner, true), std::move(program), prepared);
  }
  return {std::move(program), [runner] { return runner->usage(); }};
}

}  // namespace kevo::gpu
