#include "daemon/requests/hook.hpp"

#include <fmt/format.h>

#include <thread>

#include "daemon/models/keys.hpp"
#include "daemon/process/guarded_command.hpp"
#include "daemon/protocol/format.hpp"
#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::requests {
namespace {

/// How it failed; empty if it did not.
std::string failure_of_hook(const Config& config, const std::vector<std::string>& environment,
                            const std::string& input, const std::atomic<bool>& ending) try {
  const std::chrono::duration<double> limit(config.service.hook_seconds);
  const auto start = Clock::now();
  GuardedCommand command(config.service.hook, environment, input);
  while (!command.poll()) {
    if (ending || Clock::now() - start > limit) {
      return fmt::format("was killed after {:g} s. Raise hook_seconds", limit.count());
    }
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  return command.status() == 0 ? "" : headline(command.ending(), 300);
} catch (const std::exception& error) {
  return std::string("failed: ") + error.what();
}

}  // namespace

void Hook::fire(const std::string& event, Json facts, Task then) {
  if (!then) then = [] {};
  if (config_.service.hook.empty()) return then();
  facts["event"] = event;
  std::vector<ModelSettings> models = config_.models;
  std::ranges::copy(scheduler_.models().models(), std::back_inserter(models));  // from --model

  thread_.post([this, config = config_, environment = models::Keys(models).environment(),
                input = to_text(facts) + '\n', then = std::move(then)] {
    loop_.post([this, then, failure = failure_of_hook(config, environment, input, ending_)] {
      if (!failure.empty()) scheduler_.events().announce({.text = "the hook " + failure});
      then();
    });
  });
}

}  // namespace kevo::requests
