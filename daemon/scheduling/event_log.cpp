#include "daemon/scheduling/event_log.hpp"

#include <fmt/format.h>

namespace kevo {

EventLog::~EventLog() {
  for (auto& [key, interruption] : lasting_) {
    interruption.ended = wall_time();
    archive_.note(interruption);
  }
}

void EventLog::announce(Event event) {
  constexpr std::size_t kept = 100;
  event.when = wall_time();
  if (recent_.size() == kept) recent_.pop_front();
  recent_.push_back(event);
  // The archive has each verdict already, and a confirmation's outcome follows its start.
  if (event.kind != EventKind::judged && event.kind != EventKind::confirming) archive_.log(event);
  listener_(event);
}

bool EventLog::interrupt(const std::string& kind, const std::string& subject,
                         const std::string& cause) {
  const std::pair key(kind, subject);
  if (lasting_.contains(key) != cause.empty()) return false;
  if (cause.empty()) {
    Interruption over = lasting_.extract(key).mapped();
    over.ended = wall_time();
    archive_.note(over);
  } else {
    archive_.note(lasting_[key] = {kind, subject, cause, wall_time()});
  }
  return true;
}

void EventLog::note_moment(const std::string& kind, const std::string& text) {
  const Timestamp now = wall_time();
  archive_.note({.kind = kind, .text = text, .began = now, .ended = now});
}

void EventLog::note_worker(const WorkerStatus& worker) {
  const bool yields = worker.state == WorkerState::yielding;
  // One that has never worked, as on a machine with no GPU, interrupts nothing; `status` shows it.
  const bool fails = worker.state == WorkerState::set_aside && !worker.device.empty();
  if (interrupt("yield", worker.name, yields ? worker.detail : "")) {
    announce({.kind = EventKind::yield,
              .text = yields ? fmt::format("{} yields: {}", worker.name, worker.detail)
                             : worker.name + " is free again"});
  }
  if (interrupt("device", worker.name, fails ? worker.detail : "")) {
    announce({.kind = fails ? EventKind::trouble : EventKind::recovered,
              .text = fails ? fmt::format("{} is set aside for now: {}", worker.name, worker.detail)
                            : worker.name + " works again"});
  }
}

}  // namespace kevo
