#include "daemon/tools/call.hpp"

#include <fmt/format.h>

#include <utility>

#include "daemon/protocol/format.hpp"
#include "util/printable.hpp"
#include "util/text.hpp"

namespace kevo::tools {
namespace {

constexpr std::size_t max_error_bytes = 1600;

}  // namespace

double Call::time_ms(const Id& id) const {
  const std::optional<Judgement> known = id.empty() ? std::nullopt : verdict(id);
  return known && known->measurement ? known->measurement->time_ms : 0;
}

void Call::wait_until(std::function<bool()> ready, Task then) {
  ready_ = std::move(ready);
  then_ = std::move(then);
  advance();
}

void Call::advance() {
  if (!ready_) return;
  attempt([this] {
    if (caller_.waits && !caller_.waits()) throw Error("the call was cancelled");
    if (!ready_()) {
      if (!scheduler_.failure().empty()) throw Error("kevod has halted: " + scheduler_.failure());
      return;
    }
    ready_ = nullptr;
    std::exchange(then_, nullptr)();
  });
}

void Call::off_loop(std::function<Task(Evaluator&, const AddedProblem&)> work) {
  const auto job = [this, copy = added(), work = std::move(work)](Evaluator& evaluator) -> Task {
    Task next;
    try {
      next = work(evaluator, copy);
    } catch (const std::exception&) {
      next = [error = std::current_exception()] { std::rethrow_exception(error); };
    }
    return [this, next] { attempt(next); };
  };
  scheduler_.evaluators().start_awaited(added().record.validation.environment, Priority::submitted,
                                        job);
}

void Call::progress(const std::string& text) const {
  if (caller_.progress) caller_.progress(text);
}

void Call::attempt(const Task& step) try { step(); } catch (const DeviceAbsent& absent) {
  ready_ = nullptr;
  if (const auto next = std::exchange(without_device, nullptr)) {
    return attempt([&, error = std::current_exception()] { next(error); });
  }
  finish({.text =
              fmt::format("This call needs the device, which is not there now: {}.{} `compile` and "
                          "the tools that only read work without it.",
                          headline(absent.what(), 400),
                          kernel.empty() ? ""
                                         : " Kernel " + short_id(kernel) +
                                               " is archived, and will be judged when it is back."),
          .is_error = true,
          .needs_device = true});
} catch (const std::exception& error) {
  finish({.text = shortened(error.what(), max_error_bytes), .is_error = true});
}

void Call::finish(api::ToolResult result) {
  if (finished_) return;
  result.text = printable(trim(result.text));
  result.kernel = kernel;
  if (!result.is_error) result.time_ms = time_ms(kernel);
  finished_ = true;
  ready_ = nullptr;
  loop_.post(std::bind_front(caller_.done, std::move(result)));
  scheduler_.wake();
}

}  // namespace kevo::tools
