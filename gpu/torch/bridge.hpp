// The Python process that runs a problem's files: kevo_bridge/ is its side. One serves the
// reference and every baseline of a problem, since starting PyTorch takes seconds.
#pragma once

#include <memory>
#include <optional>

#include "evo/types/json.hpp"
#include "gpu/protocol/messages.hpp"
#include "util/files.hpp"
#include "util/process.hpp"

namespace kevo::gpu {

class TorchBridge {
 public:
  /// The problem's, for as long as anyone holds it. Starts nothing.
  static std::shared_ptr<TorchBridge> of(const Problem& problem, const WorkerLimits& limits);

  TorchBridge(const Problem& problem, std::string python);

  /// Whether the default Python has no PyTorch for the target. One that is installed and fails is
  /// not absent, nor is one that kevo.toml promises.
  bool is_absent();

  bool is_running() const { return process_ && greeted_; }

  /// Starts the process and does not wait for it. It also loads torch.compile, if that is wanted.
  void launch(bool for_compiling);

  /// Throws ProblemCodeFailed if the code raises, or else Error; both call the culprit `subject`.
  /// After an Error the process has ended, and the next request starts another.
  Json ask(const std::string& subject, const Json& request,
           const std::vector<Descriptor>& files = {});

 private:
  struct Obstacle {
    std::string reason;
    bool is_absence = false;
  };

  /// Starts the process unless it runs.
  std::optional<Obstacle> start();
  Json receive();

  Target target_;
  std::string python_;
  Files files_;
  std::optional<ScratchFolder> folder_;
  Descriptor channel_;
  std::optional<Process> process_;
  bool greeted_ = false;
  bool found_absent_ = false;
};

}  // namespace kevo::gpu
