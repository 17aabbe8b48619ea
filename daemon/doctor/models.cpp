#include <fmt/format.h>

#include "daemon/doctor/examinations.hpp"
#include "daemon/models/keys.hpp"
#include "daemon/models/transport/http.hpp"
#include "daemon/models/wire/failure.hpp"
#include "util/process.hpp"
#include "util/text.hpp"

namespace kevo::doctor {
namespace {

using Opinion = std::pair<Grade, std::string>;

Opinion judge_listing(const ModelSettings& model, const models::Fetched& answer) {
  const std::string& name = model.model.empty() ? model.name : model.model;
  if (answer.status == 0) {
    return {Grade::failed, fmt::format("cannot reach {}: {}. Start the server, or fix url",
                                       model.url, answer.body)};
  }
  if (answer.status == 200 && contains(answer.body, name)) {
    return {Grade::ok, fmt::format("{} offers {}", model.url, name)};
  }
  if (answer.status == 200) {
    return {Grade::warning, fmt::format("{} answers, but does not list {}. If calls fail, set "
                                        "model to a name that it lists",
                                        model.url, name)};
  }
  const models::Outcome failure = models::http_failure(answer.status, answer.body);
  if (failure.result == models::Result::bad_key) {
    return {Grade::failed,
            model.key_env.empty()
                ? model.url + " wants a key. Name the variable that holds it as key_env"
                : fmt::format("{} refuses the key in {}. Replace it", model.url, model.key_env)};
  }
  return {Grade::warning,
          fmt::format("{} answers with status {} when asked for its models, so the key is untried. "
                      "Check that url ends as the provider's base URL does, often in /v1",
                      model.url, answer.status)};
}

Opinion judge_model(const ModelSettings& model) try {
  if (model.api == Api::exchange) return {Grade::ok, "its prompts wait for `kevo ask`"};
  const std::string key = models::find_key(model.key_env);
  if (key.empty() && !model.key_env.empty()) {
    return {Grade::failed, fmt::format("{} is not set for kevod. Export it before kevod starts, or "
                                       "give the service a LoadCredential= of that name",
                                       model.key_env)};
  }
  if (model.api != Api::command) {
    return judge_listing(model, models::fetch(models::listing_request(model, key)));
  }
  if (const auto program = find_program(model.command.at(0))) {
    return {Grade::ok, program->string() + " is there; it was not run"};
  }
  return {Grade::failed, fmt::format("there is no program {} on kevod's PATH. Give its full path "
                                     "in command",
                                     model.command[0])};
} catch (const std::exception& error) {
  return {Grade::failed, error.what()};
}

}  // namespace

Finding examine_model(const ModelSettings& model) {
  auto [grade, detail] = judge_model(model);
  return {"model " + model.name, grade, std::move(detail)};
}

}  // namespace kevo::doctor
