#include "daemon/requests/handlers.hpp"

#include "daemon/protocol/codec.hpp"

namespace kevo::requests {
namespace {

using Route =
    std::pair<const std::string, std::function<void(Backend&, const Json&, const Caller&)>>;

template <class Request, class Result>
Route route(api::Method<Request, Result> method, Result (*handler)(Backend&, const Request&)) {
  return {method.command, [handler](Backend& backend, const Json& request, const Caller& caller) {
            caller.send_result(handler(backend, request.get<Request>()));
          }};
}

template <class Request, class Result>
Route route(api::Method<Request, Result> method,
            void (*handler)(Backend&, const Request&, const CallerOf<Result>&)) {
  return {method.command, [handler](Backend& backend, const Json& request, const Caller& caller) {
            handler(backend, request.get<Request>(), {caller, caller.send_result});
          }};
}

}  // namespace

bool dispatch(Backend& backend, const Json& request, const Caller& caller) {
  // clang-format off
  static const std::map routes{
      route(api::add, add), route(api::run, run), route(api::pause, pause),
      route(api::resume, resume), route(api::check, check), route(api::submit, submit),
      route(api::suggest, suggest), route(api::ask, ask), route(api::tell, tell),
      route(api::tools, list_tools), route(api::call_tool, call_tool),
      route(api::compile_kernel, compile_kernel), route(api::preview_prompt, preview_prompt),
      route(api::reject, reject), route(api::pin, pin), route(api::remove, remove),
      route(api::race, race), route(api::log, log), route(api::exported, exported),
      route(api::status, status), route(api::best, best), route(api::show, show),
      route(api::lineage, lineage), route(api::islands, islands), route(api::list, list),
      route(api::ideas, ideas), route(api::search, search), route(api::ids, ids),
      route(api::export_kernel, export_kernel), route(api::report, report),
      route(api::dataset_picks, dataset_picks), route(api::dataset_rows, dataset_rows),
      route(api::staging_folder, staging_folder), route(api::backup, backup),
      route(api::bundle, bundle), route(api::merge, merge), route(api::verify, verify),
      route(api::gc, gc), route(api::devices, devices), route(api::doctor, examine)};
  // clang-format on
  const auto found = routes.find(request.at("command").get<std::string>());
  if (found != routes.end()) found->second(backend, request, caller);
  return found != routes.end();
}

}  // namespace kevo::requests
