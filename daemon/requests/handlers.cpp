#include "daemon/requests/handlers.hpp"

#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo::requests {

Handlers all_handlers() {
  Handlers all{{"add", add},
               {"ask", at_once<ask>},
               {"check", check},
               {"devices", devices},
               {"doctor", examine},
               {"pause", at_once<pause>},
               {"resume", at_once<resume>},
               {"run", run},
               {"submit", submit},
               {"suggest", suggest},
               {"tell", at_once<tell>}};
  all.merge(query_handlers());
  all.merge(reporting_handlers());
  all.merge(export_handlers());
  all.merge(archive_handlers());
  return all;
}

}  // namespace kevo::requests
