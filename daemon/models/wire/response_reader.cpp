#include "daemon/models/wire/response_reader.hpp"

#include "daemon/models/wire/failure.hpp"
#include "util/json_codec.hpp"
#include "util/text.hpp"

namespace kevo::models {
namespace {

constexpr std::size_t max_parts = 4096;

bool is_success(int status) {
  return status / 100 == 2;
}

/// An answer that only calls tools has no text, and so counts as rejected until its calls are seen.
void take_calls(Api api, const Draft& draft, Outcome& outcome) {
  if (outcome.result != Result::complete && outcome.result != Result::rejected) return;
  const Json replay = api == Api::anthropic          ? replay_of_anthropic_message(draft, outcome)
                      : api == Api::openai_responses ? replay_of_openai_response(draft, outcome)
                                                     : replay_of_chat_completion(draft, outcome);
  if (outcome.calls.empty()) return;
  outcome.result = Result::complete;
  outcome.native = to_text(replay);
}

Outcome outcome_of(Api api, Draft draft, std::string_view interruption) {
  Outcome outcome;
  if (draft.error.exists()) {
    outcome = embedded_failure(draft.error);
  } else if (!draft.result) {
    outcome.detail = interruption.empty() ? "the answer has no stop reason" : interruption;
  } else {
    outcome.result = *draft.result;
    take_calls(api, draft, outcome);
    if (outcome.result != Result::complete) outcome.detail = std::move(draft.detail);
    if (outcome.result == Result::complete || outcome.result == Result::truncated ||
        outcome.result == Result::interrupted) {
      outcome.text = std::move(draft.text);
    }
  }
  const bool never_wrote = draft.error.exists() && !draft.begun;
  outcome.usage = draft.usage_final || never_wrote ? std::optional(draft.usage) : std::nullopt;
  return outcome;
}

}  // namespace

ResponseReader::ResponseReader(Api api, int status)
    : api_(api), status_(status), form_(is_success(status) ? Form::unknown : Form::plain) {}

void ResponseReader::feed(std::string_view bytes) {
  if (draft_.over) return;
  size_ += bytes.size();
  if (size_ > max_body_bytes) return give_up("the answer is too large");
  // Simple servers ignore the request for a stream, and their content types cannot be trusted.
  if (form_ == Form::unknown) {
    if (trim(bytes).empty()) return;
    bytes.remove_prefix(bytes.find_first_not_of(" \t\r\n"));
    form_ = bytes.front() == '{' || bytes.front() == '[' ? Form::plain : Form::stream;
  }
  if (form_ == Form::plain) {
    body_ += bytes;
  } else {
    for (const std::string& data : events_.feed(bytes)) read_event(data);
  }
}

Outcome ResponseReader::finish(std::string_view interruption) {
  if (!is_success(status_)) return http_failure(status_, body_);
  // What was cut off is not an event, and must not spoil an answer that has already ended.
  const std::string rest = form_ == Form::plain ? body_ : events_.finish().value_or("");
  if (Node::parse(rest).exists()) read_event(rest);
  return outcome_of(api_, std::move(draft_), interruption);
}

void ResponseReader::read_event(std::string_view data) {
  data = trim(data);
  if (draft_.over || data.empty()) return;
  if (data == "[DONE]") {
    draft_.over = true;
    return;
  }
  Node event = Node::parse(data);
  if (event.first().exists()) event = event.first();
  if (!event.is_object()) return give_up("part of the answer is not a JSON object");

  draft_.error = event["error"];
  if (api_ == Api::anthropic) {
    read_anthropic_message(event, draft_);
  } else if (api_ == Api::openai_responses) {
    read_openai_response(event, draft_);
  } else {
    read_chat_completion(event, draft_);
  }
  draft_.over |= draft_.error.exists();
  if (draft_.parts.size() > max_parts) give_up("the answer has too many parts");
}

void ResponseReader::give_up(std::string why) {
  draft_.over = true;
  if (draft_.result) return;
  draft_.result = Result::transient;
  draft_.detail = std::move(why);
}

}  // namespace kevo::models
