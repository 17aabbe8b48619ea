#include "daemon/requests/handlers.hpp"

namespace kevo::requests {

Handlers reporting_handlers() {
  return {};
}

}  // namespace kevo::requests
