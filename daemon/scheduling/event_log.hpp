// What has happened: events and interruptions in the archive, and the latest events in memory too.
#pragma once

#include <deque>
#include <map>
#include <string>

#include "daemon/judging/devices/worker_status.hpp"
#include "daemon/scheduling/event.hpp"
#include "store/archive.hpp"

namespace kevo {

class EventLog {
 public:
  EventLog(Archive& archive, std::function<void(const Event&)> listener)
      : archive_(archive), listener_(std::move(listener)) {}
  /// Ends the interruptions that still last.
  ~EventLog();

  void announce(Event event);

  /// Says that something holds the search up or, with no `cause`, that it does no longer. Returns
  /// whether that is news.
  bool interrupt(const std::string& kind, const std::string& subject, const std::string& cause);

  /// For an interruption that has no length.
  void note_moment(const std::string& kind, const std::string& text);

  void note_worker(const WorkerStatus& worker);

  /// Oldest first.
  const std::deque<Event>& recent() const { return recent_; }

 private:
  Archive& archive_;
  std::function<void(const Event&)> listener_;
  std::deque<Event> recent_;
  std::map<std::pair<std::string, std::string>, Interruption> lasting_;  ///< By kind and subject.
};

}  // namespace kevo
