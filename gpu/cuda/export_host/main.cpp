// kevo-export-host: the confined process in which a CUDA export's host code runs.
#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "gpu/contract/units.hpp"
#include "gpu/cuda/export_host/two_streams.hpp"
#include "gpu/cuda/export_messages.hpp"
#include "gpu/cuda/library_program.hpp"
#include "gpu/protocol/descriptor_passing.hpp"
#include "gpu/sandbox/confinement.hpp"
#include "util/files.hpp"
#include "util/process.hpp"

namespace kevo::gpu {
namespace {

namespace fs = std::filesystem;

/// Before the driver starts its threads, so that they are bound too.
void confine() {
  std::vector<fs::path> readable = system_libraries();
  readable.insert(readable.end(), {"/proc/self", "/proc/driver", "/proc/devices", "/proc/modules",
                                   "/proc/sys", "/proc/cpuinfo", "/proc/meminfo", "/sys"});
  std::vector<fs::path> writable{"/proc/self/task", "/dev/null"};
  for (const fs::directory_entry& device : fs::directory_iterator("/dev")) {
    const std::string name = device.path().filename();
    if (name.starts_with("nvidia") || name == "dxg") writable.push_back(device.path());
  }
  restrict_files(readable, writable);
}

class Host {
 public:
  Host(std::string library, bool confined) : library_(std::move(library)), confined_(confined) {}

  /// False once the worker has gone.
  bool serve() {
    if (!await(sizeof(ExportRequest))) return false;
    const auto request = take_message<ExportRequest>(received_);
    if (!await(request.calls * sizeof(ExportCall))) return false;
    ExportAnswer answer{.verdict = Verdict::ok};
    const auto fail = [&](Verdict verdict, std::string_view reason) {
      answer.verdict = verdict;
      reason.copy(answer.reason, sizeof answer.reason);
    };
    try {
      answer.value = execute(request);
    } catch (const Fault& fault) {
      fail(fault.verdict(), fault.what());
    } catch (const std::exception& error) {
      fail(Verdict::evaluator_error, error.what());
    }
    write_all(STDIN_FILENO, bytes_of(answer));
    return true;
  }

 private:
  using Buffers = std::map<std::uint64_t, std::shared_ptr<DeviceBuffer>>;

  bool await(std::size_t bytes) {
    while (received_.size() < bytes) {
      if (!receive_with_descriptors(STDIN_FILENO, received_, files_)) return false;
    }
    return true;
  }

  /// Opens the GPU, and then gives up what the driver needed only for that.
  void start() {
    gpu_.emplace();
    if (confined_) deny_network_and_other_processes();
  }

  double execute(const ExportRequest& request) {
    if (request.kind == ExportRequest::Kind::start) {
      start();
      return 0;
    }
    if (request.kind == ExportRequest::Kind::tell_heap_bytes) {
      return static_cast<double>(heap_bytes_in_use());
    }
    if (request.kind == ExportRequest::Kind::tell_prepared_bytes) {
      using Size = std::uint64_t (*)();
      return static_cast<double>(
          reinterpret_cast<Size>(library_symbol(library_, prepared_bytes_symbol))());
    }
    Buffers shared;
    std::vector<Call> calls;
    while (calls.size() < request.calls) calls.push_back(next_call(shared));
    buffers_ = std::move(shared);

    if (request.kind == ExportRequest::Kind::run_on_two_streams) {
      if (!two_streams_) two_streams_.emplace(gpu_.value(), library_symbol(library_, entry_symbol));
      two_streams_->run(calls);
      return 0;
    }
    const char* entry = request.kind == ExportRequest::Kind::run ? entry_symbol : prepare_symbol;
    if (!programs_.contains(entry))
      programs_.try_emplace(entry, gpu_.value(), library_symbol(library_, entry));
    Program& program = programs_.at(entry);
    return calls.size() == 1 ? program.run(calls.front()) : program.run_batch(calls);
  }

  Call next_call(Buffers& shared) {
    const auto message = take_message<ExportCall>(received_);
    Call call{.args = {message.args, sizeof message.args},
              .placement = message.placement,
              .cache = message.cache,
              .timed = message.timed,
              .seconds = message.seconds};
    for (const auto& [serial, buffer_bytes, offset, bytes, writable] :
         std::span(message.tensors, message.tensor_count)) {
      Operand& operand = call.operands.emplace_back();
      if (serial == 0) continue;
      std::shared_ptr<DeviceBuffer>& buffer = buffers_[serial];
      if (!buffer)
        buffer = std::make_shared<DeviceBuffer>(gpu_.value().memory(), files_.at(0), buffer_bytes);
      files_.erase(files_.begin());
      shared[serial] = buffer;
      operand.span = {buffer.get(), offset, ElementType::u8, static_cast<std::int64_t>(bytes)};
      operand.writable = writable;
    }
    return call;
  }

  std::string library_;
  bool confined_;
  std::optional<Gpu> gpu_;
  std::optional<TwoStreams> two_streams_;
  std::string received_;
  std::vector<Descriptor> files_;
  Buffers buffers_;  ///< By serial: those of the last request, which the next is likely to share.
  std::map<std::string, LibraryProgram> programs_;
};

}  // namespace
}  // namespace kevo::gpu

int main(int count, char** arguments) {
  using namespace kevo::gpu;
  try {
    if (count != 2) throw kevo::Error("kevo-export-host is started by kevod's workers only");
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    const bool confined = std::string_view(arguments[1]) != "unconfined";
    Host host(kevo::read_file(kevo::Descriptor(export_library_descriptor).path()), confined);
    if (confined) confine();
    while (host.serve()) {
    }
    _exit(0);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 1;
  }
}
