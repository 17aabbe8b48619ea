#pragma once

#include "evo/evidence/evidence.hpp"

namespace kevo {

/// The order in which jobs get a compiler and a device; the first goes first.
enum class Priority {
  request,  ///< A user waits at the terminal.
  submitted,
  confirmation,
  normal,
  spare,  ///< For capacity that new kernels leave free.
  idle,
};

constexpr Priority priority_of(Purpose purpose) {
  switch (purpose) {
    case Purpose::submit:
      return Priority::submitted;
    case Purpose::confirm:
      return Priority::confirmation;
    case Purpose::screen:
    case Purpose::retry:
    case Purpose::old_champion:
    case Purpose::carry_over:
      return Priority::normal;
    case Purpose::rejudge:
    case Purpose::tune:
      return Priority::spare;
    case Purpose::audit:
      return Priority::idle;
    default:
      return Priority::request;
  }
}

}  // namespace kevo
