#include "daemon/models/transport/command.hpp"

#include "daemon/process/guarded_command.hpp"
#include "util/text.hpp"

namespace kevo::models {
namespace {

using Strings = std::vector<std::string>;

class Command : public Attempt {
 public:
  Command(const Strings& arguments, const Strings& environment, std::string_view prompt)
      : prompt_bytes_(std::ssize(prompt)), command_(arguments, environment, prompt) {}

  bool poll() override { return command_.poll(); }

  Outcome finish(std::string_view interruption) override {
    if (command_.overflowed()) return failure(Result::rejected);
    if (!command_.status())
      return {.result = Result::transient, .detail = std::string(interruption)};
    const std::string& reply = command_.output();
    if (command_.status() != 0 || trim(reply).empty()) return failure(Result::transient);
    // A program states no usage. No token is shorter than a byte.
    return {.result = Result::complete,
            .text = reply,
            .usage = Usage{.input = prompt_bytes_, .output = std::ssize(reply)}};
  }

 private:
  Outcome failure(Result result) const {
    return {.result = result, .detail = "the command " + command_.ending()};
  }

  std::int64_t prompt_bytes_;
  GuardedCommand command_;
};

}  // namespace

std::unique_ptr<Attempt> run_command(const Strings& arguments, const Strings& environment,
                                     std::string_view prompt) {
  return std::make_unique<Command>(arguments, environment, prompt);
}

}  // namespace kevo::models
