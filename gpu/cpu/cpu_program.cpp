#include "gpu/cpu/cpu_program.hpp"

#include <algorithm>

#include "gpu/cpu/host_buffer.hpp"
#include "gpu/cpu/processor.hpp"
#include "gpu/sandbox/runner_manifest.hpp"

namespace kevo::gpu {
namespace {

double call_and_read(Runner& runner, std::string& printed) try {
  const double ms = runner.call();
  printed += runner.printed();
  return ms;
} catch (const Fault&) {
  printed += runner.printed();
  throw;
}

}  // namespace

/// While the kernel loads and rehearses, the staging memory holds only the real call's constants.
void CpuProgram::prepare_job(const Call& call) {
  job_.library = binary_.image;
  job_.args = call.args;
  job_.rehearses = call.timed;
  job_.seconds = call.seconds;
  job_.regions.clear();
  staging_.resize(std::max(staging_.size(), call.operands.size()));
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    const Operand& operand = call.operands[i];
    const Span& span = operand.span;
    if (span.buffer == nullptr) {
      job_.regions.push_back({operand.name});
      continue;
    }
    if (!staging_[i] || staging_[i]->bytes().size() != span.buffer->bytes()) {
      staging_[i] = std::make_unique<SharedMemory>(span.buffer->bytes());
    }
    std::ranges::fill(staging_[i]->bytes(), poison_for(call.placement));
    const std::optional<Span> rehearsed = operand.constant ? span : operand.rehearsal;
    if (call.timed && rehearsed) {
      std::copy_n(HostBuffer::data_of(*rehearsed->buffer) + rehearsed->offset, span.bytes(),
                  staging_[i]->bytes().data() + span.offset);
    }
    job_.regions.push_back(
        {operand.name, staging_[i].get(), span.offset, span.bytes(), operand.writable});
  }
}

double CpuProgram::run(const Call& call) {
  prepare_job(call);
  const OneCore pinned;
  Runner runner(job_);
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    Buffer* buffer = call.operands[i].span.buffer;
    if (buffer == nullptr) continue;
    std::copy_n(HostBuffer::data_of(*buffer), buffer->bytes(), staging_[i]->bytes().data());
  }
  if (call.timed && call.cache == CacheState::cold) evict_private_caches();
  const double ms = call.printed != nullptr ? call_and_read(runner, *call.printed) : runner.call();
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    if (!call.operands[i].writable) continue;
    std::ranges::copy(staging_[i]->bytes(), HostBuffer::data_of(*call.operands[i].span.buffer));
  }
  return ms;
}

std::uint64_t prepared_bytes(const Binary& kernel, const WorkerLimits& limits) {
  std::uint64_t bytes = 0;
  const SharedMemory answer(sizeof bytes);
  // Every pointer of Args leads there, so `prepared` does, wherever it stands.
  const RunnerRegion region{"prepared", &answer, 0, sizeof bytes, true};
  Runner({.library = kernel.image,
          .entry = prepared_bytes_symbol,
          .regions = std::vector(RunnerManifest::max_regions, region),
          .allow_unconfined = limits.allow_unconfined,
          .seconds = limits.run_seconds})
      .call();
  std::memcpy(&bytes, answer.bytes().data(), sizeof bytes);
  return bytes;
}

}  // namespace kevo::gpu
