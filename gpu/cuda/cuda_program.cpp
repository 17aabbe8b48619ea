#include "gpu/cuda/cuda_program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "evo/vocabulary/error.hpp"
#include "gpu/contract/units.hpp"
#include "gpu/cuda/kernel_names.hpp"
#include "gpu/cuda/launches.hpp"

namespace kevo::gpu {
namespace {

void launch_recorder(const Context& context, const Module& module, CUdeviceptr record,
                     Address workspace, std::string args) {
  int multiprocessors = context.multiprocessors();
  std::array<void*, 4> arguments{&record, &workspace, &multiprocessors, args.data()};
  const CUresult result = cuLaunchKernel(module.function(plan_recorder_symbol), 1, 1, 1, 1, 1, 1, 0,
                                         context.stream(), arguments.data(), nullptr);
  if (result != CUDA_SUCCESS) throw Fault(Verdict::crash, "plan cannot run: " + describe(result));
}

Module load_module(const Context& context, const std::string& image) {
  try {
    return {context, image};
  } catch (const Error& error) {
    context.synchronise();  // throws if it is the device that failed
    throw Fault(Verdict::crash, error.what());
  }
}

bool lies_within(const StepRecord& zeroing, Address start, std::size_t bytes) {
  return zeroing.zero_at >= start && zeroing.zero_at - start <= bytes &&
         static_cast<std::size_t>(zeroing.zero_bytes) <= bytes - (zeroing.zero_at - start);
}

}  // namespace

CudaProgram::CudaProgram(Device& device, Gpu& gpu, Binary binary)
    : device_(device),
      gpu_(gpu),
      binary_(std::move(binary)),
      kernels_(tagged_kernels(binary_.image)) {}

double CudaProgram::run(const Call& call) {
  const Recording& recording = recording_for(call);
  Context& context = gpu_.context();
  const Module module = load_module(context, binary_.image);
  Launches launches(context, module, recording, kernels_);
  launches.describe(binary_.resources);
  if (workspace_) workspace_->poison_data();
  const double ms = gpu_.time(call, workspace_ ? &DeviceBuffer::of(workspace_->buffer()) : nullptr,
                              [&] { launches.enqueue(); });
  if (workspace_ && !call.timed) workspace_->check_margins("the workspace");
  return ms;
}

const Recording& CudaProgram::recording_for(const Call& call) {
  // As in an export, a first pass with no workspace tells its size.
  if (!workspace_sizes_.contains(call.args)) {
    workspace_sizes_[call.args] = record(call, 0).plan->workspace_bytes;
  }
  const long long bytes = workspace_sizes_[call.args];
  const Address workspace = place_workspace(bytes, call.placement);
  const std::string args = args_with_addresses(call);
  for (const Recording& known : recordings_) {
    if (known.args == args && known.workspace == workspace) return known;
  }
  Recording recording = record(call, workspace);
  if (recording.plan->workspace_bytes != bytes) {
    throw Fault(Verdict::forbidden, "the workspace's size may depend only on dims and scalars");
  }
  check_zeroings(call, recording);
  return recordings_.emplace_back(std::move(recording));
}

Address CudaProgram::place_workspace(long long bytes, Placement placement) {
  if (workspace_ && std::cmp_not_equal(workspace_->bytes(), bytes)) workspace_.reset();
  if (bytes == 0) return 0;
  if (bytes > device_.capacity() / 4) {
    throw Fault(Verdict::forbidden, fmt::format("it asks for {} MiB of workspace, and may have {}",
                                                bytes >> 20U, device_.capacity() / 4 >> 20U));
  }
  if (!workspace_) workspace_.emplace(device_, bytes);
  workspace_->place(placement);
  return DeviceBuffer::of(workspace_->buffer()).address() + workspace_->offset();
}

Recording CudaProgram::record(const Call& call, Address workspace) {
  Context& context = gpu_.context();
  Recording recording{args_with_addresses(call), workspace, context.multiprocessors(),
                      std::make_unique<PlanRecord>()};
  const Module module = load_module(context, binary_.image);
  std::map<Address, std::string> tags;
  for (const auto& [tag, kernel] : kernels_) tags[module.address_of(tag)] = tag;

  DeviceBuffer record(gpu_.memory(), sizeof(PlanRecord));
  gpu_.memory().expose_only({{&record, Access::write}});
  launch_recorder(context, module, record.address(), workspace, recording.args);
  try {
    context.await_kernel(call.seconds);
  } catch (const Fault& fault) {
    if (fault.verdict() != Verdict::crash) throw;
    throw Fault(Verdict::forbidden,
                "plan read or wrote a tensor or the workspace; it may only record launches");
  }
  PlanRecord& plan = *recording.plan;
  check(cuMemcpyDtoH(&plan, record.address(), sizeof plan), "read the plan");
  validate(plan);
  for (const StepRecord& step : std::span(plan.steps, plan.step_count)) {
    if (step.kernel != 0 && !tags.contains(step.kernel)) {
      throw Fault(Verdict::forbidden, "plan launches something that is not a __global__ function");
    }
    recording.tags.push_back(step.kernel != 0 ? tags[step.kernel] : "");
  }
  return recording;
}

void CudaProgram::check_zeroings(const Call& call, const Recording& recording) {
  const PlanRecord& plan = *recording.plan;
  for (const StepRecord& step : std::span(plan.steps, plan.step_count)) {
    const auto in_result = [&](const Operand& operand) {
      const Span& span = operand.span;
      return operand.writable &&
             lies_within(step, DeviceBuffer::of(*span.buffer).address() + span.offset,
                         span.bytes());
    };
    if (step.kernel != 0 || lies_within(step, recording.workspace, plan.workspace_bytes) ||
        std::ranges::any_of(call.operands, in_result)) {
      continue;
    }
    throw Fault(Verdict::forbidden, "p.zero reaches outside the workspace and the outputs");
  }
}

}  // namespace kevo::gpu
