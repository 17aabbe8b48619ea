#include "gpu/cuda/sandboxed_export.hpp"

#include <poll.h>
#include <unistd.h>

#include "gpu/cuda/export_messages.hpp"
#include "gpu/judge/prepared_program.hpp"
#include "gpu/protocol/descriptor_passing.hpp"
#include "gpu/sandbox/confinement.hpp"
#include "gpu/sandbox/machine_trouble.hpp"

namespace kevo::gpu {
namespace {

/// Besides the run itself: for opening the GPU and loading the library.
constexpr double start_seconds = 60;

class ExportHost {
 public:
  ExportHost(Device& device, const Binary& library, const WorkerLimits& limits)
      : device_(device), seconds_(2 * limits.run_seconds + start_seconds) {
    auto [ours, theirs] = socket_pair();
    channel_ = std::move(ours);
    const Descriptor image = memory_file(library.image);
    process_.emplace(SpawnOptions{
        .arguments = {std::filesystem::read_symlink("/proc/self/exe").parent_path() /
                          "kevo-export-host",
                      should_confine(limits.allow_unconfined) ? "confined" : "unconfined"},
        .environment = current_environment(),
        .descriptors = {theirs.get(), STDERR_FILENO, STDERR_FILENO, image.get()}});
    try {
      ask(ExportRequest::Kind::start, {});
      device.share(*device.allocate(1));
    } catch (const std::runtime_error& error) {  // none of the export's code has run yet
      throw DeviceNotShared(std::string("a second process cannot use the GPU: ") + error.what());
    }
  }

  /// In whole MiB, since the driver's own use of the heap wavers.
  ExportUsage usage() {
    const auto bytes = static_cast<std::int64_t>(ask(ExportRequest::Kind::tell_heap_bytes, {}));
    return {calls_, bytes >> 20U << 20U};
  }

  double ask(ExportRequest::Kind kind, std::span<const Call> calls) {
    send_with_descriptors(channel_.get(), bytes_of(ExportRequest{kind, calls.size()}), {});
    for (const Call& call : calls) send(call);
    if (kind != ExportRequest::Kind::prepare) calls_ += std::ssize(calls);
    const ExportAnswer answer = receive();
    if (answer.verdict == Verdict::ok) return answer.value;
    const std::string reason(answer.reason, strnlen(answer.reason, sizeof answer.reason));
    if (answer.verdict == Verdict::evaluator_error) throw Error("kevo-export-host: " + reason);
    const bool known = answer.verdict == Verdict::timeout || answer.verdict == Verdict::forbidden;
    throw Fault(known ? answer.verdict : Verdict::crash, reason);
  }

 private:
  void send(const Call& call) {
    ExportCall message{call.placement, call.cache, call.timed, call.seconds};
    call.args.copy(message.args, sizeof message.args);
    std::vector<Descriptor> files;
    for (const Operand& operand : call.operands) {
      ExportCall::Tensor& tensor = message.tensors[message.tensor_count++];
      const Span& span = operand.span;
      if (span.buffer == nullptr) continue;
      SharedBuffer shared = device_.share(*span.buffer).value();
      tensor = {shared.serial, span.buffer->bytes(), span.offset, span.bytes(), operand.writable};
      files.push_back(std::move(shared.file));
    }
    send_with_descriptors(channel_.get(), bytes_of(message), files);
  }

  ExportAnswer receive() {
    const Deadline deadline = seconds_from_now(seconds_);
    std::string received;
    while (received.size() < sizeof(ExportAnswer)) {
      pollfd waiting{channel_.get(), POLLIN, 0};
      if (poll(&waiting, 1, poll_timeout(deadline)) == 0)
        throw Fault(Verdict::timeout, "its launcher did not return");
      if (read_some(channel_.get(), received)) continue;
      throw_if_killed_from_outside(process_->wait_until(deadline).value_or(0), "kevo-export-host");
      throw Fault(Verdict::crash, "its launcher ended its process");
    }
    return take_message<ExportAnswer>(received);
  }

  Device& device_;
  double seconds_;
  std::int64_t calls_ = 0;
  Descriptor channel_;
  std::optional<Process> process_;
};

class ExportEntry : public Program {
 public:
  ExportEntry(std::shared_ptr<ExportHost> host, ExportRequest::Kind kind)
      : host_(std::move(host)), kind_(kind) {}

  double run(const Call& call) override { return run_batch({&call, 1}); }
  double run_batch(std::span<const Call> calls) override { return host_->ask(kind_, calls); }

 private:
  std::shared_ptr<ExportHost> host_;
  ExportRequest::Kind kind_;
};

std::unique_ptr<Program> program_of(Device& device, const std::shared_ptr<ExportHost>& host,
                                    const Binary& library, ExportRequest::Kind running) {
  using enum ExportRequest::Kind;
  auto entry = std::make_unique<ExportEntry>(host, running);
  if (!library.prepares) return entry;
  const auto bytes = static_cast<std::uint64_t>(host->ask(tell_prepared_bytes, {}));
  return std::make_unique<PreparedProgram>(device, std::make_unique<ExportEntry>(host, prepare),
                                           std::move(entry), bytes);
}

}  // namespace

std::unique_ptr<Program> start_sandboxed_export(Device& device, const Binary& library,
                                                const WorkerLimits& limits) {
  return program_of(device, std::make_shared<ExportHost>(device, library, limits), library,
                    ExportRequest::Kind::run);
}

ExportThreads start_cuda_export_threads(Device& device, const Binary& library,
                                        const WorkerLimits& limits) {
  const auto host = std::make_shared<ExportHost>(device, library, limits);
  return {program_of(device, host, library, ExportRequest::Kind::run_on_two_streams),
          [host] { return host->usage(); }};
}

}  // namespace kevo::gpu
