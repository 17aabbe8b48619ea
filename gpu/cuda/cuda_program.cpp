#include "gpu/cuda/cuda_program.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <span>
#include <utility>

#include "gpu/contract/units.hpp"
#include "gpu/cuda/graph.hpp"
#include "gpu/cuda/kernel_names.hpp"
#include "gpu/cuda/launches.hpp"
#include "gpu/cuda/printed_output.hpp"
#include "util/error.hpp"

// Their header is in a package of its own.
extern "C" CUresult cuProfilerStart();  // NOLINT(readability-identifier-naming)
extern "C" CUresult cuProfilerStop();   // NOLINT(readability-identifier-naming)

namespace kevo::gpu {
namespace {

void launch_recorder(const Context& context, const Module& module, CUdeviceptr record,
                     Recording& recording) {
  const char* recorder = recording.preparing ? prepare_recorder_symbol : plan_recorder_symbol;
  std::array<void*, 4> arguments{&record, &recording.workspace, &recording.multiprocessors,
                                 recording.args.data()};
  const CUresult result = cuLaunchKernel(module.function(recorder), 1, 1, 1, 1, 1, 1, 0,
                                         context.stream(), arguments.data(), nullptr);
  if (result != CUDA_SUCCESS) throw Fault(Verdict::crash, "plan cannot run: " + describe(result));
}

/// A kernel's module: that it does not load is the kernel's Fault.
struct LoadedModule : Module {
  LoadedModule(const Context& context, const std::string& image) try : Module(context, image) {
  } catch (const Error& error) {
    context.synchronise();  // throws if it is the device that failed
    throw Fault(Verdict::crash, error.what());
  }
};

bool lies_within(const StepRecord& zeroing, Address start, std::size_t bytes) {
  return zeroing.zero_at >= start && zeroing.zero_at - start <= bytes &&
         static_cast<std::size_t>(zeroing.zero_bytes) <= bytes - (zeroing.zero_at - start);
}

}  // namespace

CudaProgram::CudaProgram(Device& device, Gpu& gpu, Binary binary, bool preparing)
    : device_(device),
      gpu_(gpu),
      binary_(std::move(binary)),
      preparing_(preparing),
      kernels_(tagged_kernels(binary_.image)) {}

double CudaProgram::run_batch(std::span<const Call> calls) {
  Context& context = gpu_.context();
  workspaces_.resize(calls.size());
  std::deque<LoadedModule> modules;
  std::deque<Launches> launches;
  std::vector<DeviceBuffer*> scratch;
  for (std::size_t i = 0; i < calls.size(); ++i) {
    std::optional<Slot>& workspace = workspaces_[i];
    const Recording& recording = recording_for(calls[i], workspace);
    launches.emplace_back(context, modules.emplace_back(context, binary_.image), recording,
                          kernels_);
    if (!workspace) continue;
    workspace->poison_data();
    scratch.push_back(&DeviceBuffer::of(workspace->buffer()));
  }
  launches.front().describe(binary_.resources);
  const auto enqueue = [&] { std::ranges::for_each(launches, &Launches::enqueue); };

  // A profiler should see the timed launches alone.
  (preparing_ ? cuProfilerStop : cuProfilerStart)();
  if (calls.size() == 1) {
    std::optional<PrintedOutput> printed;
    if (calls[0].printed != nullptr) printed.emplace(*calls[0].printed);
    const double ms = gpu_.time(calls, scratch, enqueue);
    if (printed) context.synchronise();  // polling the stream does not empty printf's buffer
    if (workspaces_[0] && !calls[0].timed) workspaces_[0]->check_margins("the workspace");
    return ms;
  }
  // A zeroing can be captured only while its memory is mapped.
  gpu_.expose(calls, scratch);
  const Graph graph(context, enqueue);
  if (!graph.is_captured())
    throw Fault(Verdict::forbidden, "its launches cannot be captured in a CUDA graph");
  return gpu_.time(calls, scratch, [&] { graph.launch(); }) / static_cast<double>(calls.size());
}

std::string CudaProgram::plan_outline(const std::string& args) {
  constexpr double seconds = 10;
  const Recording recording = record({.args = args, .seconds = seconds}, 0);
  std::string outline;
  for (std::size_t i = 0; i < recording.tags.size(); ++i) {
    const LaunchRecord& launch = recording.plan->steps[i].launch;
    if (recording.tags[i].empty()) {
      outline += "zero\n";
    } else if (i == 0 || recording.tags[i] != recording.tags[i - 1]) {
      outline += fmt::format("{} {} {}\n", recording.tags[i], fmt::join(launch.cluster, " "),
                             launch.cooperative);
    }
  }
  return outline;
}

const Recording& CudaProgram::recording_for(const Call& call, std::optional<Slot>& memory) {
  // As in an export, a first pass with no workspace tells its size.
  if (!workspace_sizes_.contains(call.args)) {
    workspace_sizes_[call.args] = record(call, 0).plan->workspace_bytes;
  }
  const long long bytes = workspace_sizes_[call.args];
  if (preparing_ && bytes > 0)
    throw Fault(Verdict::forbidden, "there is no workspace; add room to PREPARED_BYTES");
  const Address workspace = place_workspace(memory, bytes, call.placement);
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

Address CudaProgram::place_workspace(std::optional<Slot>& workspace, long long bytes,
                                     Placement placement) {
  if (workspace && std::cmp_not_equal(workspace->bytes(), bytes)) workspace.reset();
  if (bytes == 0) return 0;
  if (bytes > device_.capacity() / 4) {
    throw Fault(Verdict::forbidden, fmt::format("it asks for {} MiB of workspace, and may have {}",
                                                bytes >> 20U, device_.capacity() / 4 >> 20U));
  }
  if (!workspace) workspace.emplace(device_, bytes);
  workspace->place(placement);
  return DeviceBuffer::of(workspace->buffer()).address() + workspace->offset();
}

Recording CudaProgram::record(const Call& call, Address workspace) {
  Context& context = gpu_.context();
  Recording recording{args_with_addresses(call), workspace, context.multiprocessors(), preparing_,
                      std::make_unique<PlanRecord>()};
  const LoadedModule module(context, binary_.image);
  std::map<Address, std::string> tags;
  for (const auto& [tag, kernel] : kernels_) tags[module.address_of(tag)] = tag;

  DeviceBuffer record(gpu_.memory(), sizeof(PlanRecord));
  gpu_.memory().expose_only({{&record, Access::write}});
  launch_recorder(context, module, record.address(), recording);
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

std::uint64_t prepared_bytes(const Context& context, const Binary& kernel) {
  const LoadedModule module(context, kernel.image);
  std::uint64_t bytes = 0;
  check(cuMemcpyDtoH(&bytes, module.address_of(prepared_bytes_symbol), sizeof bytes),
        "read PREPARED_BYTES");
  return bytes;
}

}  // namespace kevo::gpu
