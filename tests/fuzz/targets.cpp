#include "tests/fuzz/targets.hpp"

#include <tuple>

#include "daemon/models/wire/response_reader.hpp"
#include "evo/replies/answer.hpp"
#include "evo/replies/edits.hpp"
#include "evo/replies/reply_parser.hpp"
#include "util/text.hpp"

namespace kevo::test {
namespace {

using models::Node;
using models::Outcome;
using models::Result;

void check_code(const ParsedCode& code, std::string_view input) {
  require(code.source.empty() != code.fault.empty(), "there is either source or a fault");
  for (const std::string_view line : replies::lines_of(code.source)) {
    require(input.find(line) != std::string_view::npos, "no line of source is invented");
  }
}

Outcome read_in_pieces(Api api, int status, std::string_view body, std::size_t piece) {
  models::ResponseReader reader(api, status);
  for (std::size_t at = 0; at < body.size(); at += piece) reader.feed(body.substr(at, piece));
  return reader.finish();
}

auto essence_of(const Outcome& outcome) {
  const models::Usage usage = outcome.usage.value_or(models::Usage{});
  return std::tuple(outcome.result, outcome.text, outcome.detail, outcome.usage.has_value(),
                    usage.input, usage.output, outcome.native);
}

void check_response(Api api, int status, std::string_view body) {
  const Outcome whole = read_in_pieces(api, status, body, body.size());
  require(essence_of(whole) == essence_of(read_in_pieces(api, status, body, 1 + body.size() % 7)),
          "it does not matter where the network cuts the bytes");
  const bool answered = whole.result == Result::complete || whole.result == Result::truncated ||
                        whole.result == Result::interrupted;
  require(answered || whole.text.empty(), "a failure has no text");
  require(whole.calls.empty() || whole.result == Result::complete, "a cut call is not carried out");
  require(whole.calls.empty() ? whole.native.empty() : Node::parse(whole.native).exists(),
          "a turn with calls can be sent back");
  for (const AgentCall& call : whole.calls) {
    require(!call.id.empty() && !call.result, "a call has an id and no result");
    fuzz_arguments(call.arguments);
  }
  require(!answered || status == 200, "an error status is no answer");
  const models::Usage usage = whole.usage.value_or(models::Usage{});
  require(usage.input >= 0 && usage.output >= 0 && usage.stated_usd >= 0, "nothing is refunded");
}

}  // namespace

void fuzz_reply(std::string_view input) {
  for (const ProposedIdea& idea : parse_ideas(input)) {
    require(!trim(idea.text).empty(), "an idea has text");
  }
  const std::string with_crlf = replace_all(
      replace_all(replace_all(std::string(input), "\r\n", "\n"), "\r", "\n"), "\n", "\r\n");
  for (const auto& [target, entry] : {std::pair(Target::cuda, "plan"), {Target::cpu, "run"}}) {
    const ParsedCode code = parse_code(input, "", target);
    check_code(code, replies::answer_in(input));
    require(code.source.empty() || mentions(code.source, entry), "source has the entry point");
    require(code.source == parse_code(with_crlf, "", target).source, "line ends do not matter");
  }
}

void fuzz_edit(std::string_view input) {
  const std::string_view parent = input.substr(0, input.find("@@"));
  const std::string_view reply = input.substr(std::min(parent.size() + 2, input.size()));
  const ParsedCode code = parse_code(reply, parent, Target::cpu);
  check_code(code, std::string(parent) + replies::answer_in(reply));
  require(code.source.empty() || code.source != parent, "source differs from its parent");
  require(replies::has_edits(replies::lines_of(parent)) ||
              !replies::has_edits(replies::lines_of(code.source)),
          "no marker ends up in the source");
}

void fuzz_stream(std::string_view input) {
  for (const Api api : {Api::openai, Api::openai_responses, Api::anthropic}) {
    check_response(api, 200, input);
  }
  check_response(Api::openai, 429, input);
}

}  // namespace kevo::test
