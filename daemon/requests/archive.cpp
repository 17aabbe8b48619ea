#include "daemon/requests/handlers.hpp"

namespace kevo::requests {

Handlers archive_handlers() {
  return {};
}

}  // namespace kevo::requests
