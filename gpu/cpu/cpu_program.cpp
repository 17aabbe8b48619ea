#include "gpu/cpu/cpu_program.hpp"

#include <algorithm>

#include "gpu/cpu/host_buffer.hpp"
#include "gpu/cpu/processor.hpp"

namespace kevo::gpu {

/// While the kernel loads and rehearses, the staging memory holds nothing of the real call.
void CpuProgram::prepare_job(const Call& call) {
  job_.library = binary_.image;
  job_.args = call.args;
  job_.rehearses = call.timed;
  job_.seconds = call.seconds;
  job_.regions.clear();
  staging_.resize(call.operands.size());
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    const Operand& operand = call.operands[i];
    const Span& span = operand.span;
    if (!staging_[i] || staging_[i]->bytes().size() != span.buffer->bytes()) {
      staging_[i] = std::make_unique<SharedMemory>(span.buffer->bytes());
    }
    std::ranges::fill(staging_[i]->bytes(), poison_for(call.placement));
    if (call.timed && operand.rehearsal) {
      std::copy_n(HostBuffer::data_of(*operand.rehearsal->buffer), span.bytes(),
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
    Buffer& buffer = *call.operands[i].span.buffer;
    std::copy_n(HostBuffer::data_of(buffer), buffer.bytes(), staging_[i]->bytes().data());
  }
  if (call.timed && call.cache == CacheState::cold) evict_private_caches();
  const double ms = runner.call();
  for (std::size_t i = 0; i < call.operands.size(); ++i) {
    if (!call.operands[i].writable) continue;
    std::ranges::copy(staging_[i]->bytes(), HostBuffer::data_of(*call.operands[i].span.buffer));
  }
  return ms;
}

}  // namespace kevo::gpu
