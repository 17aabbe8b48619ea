#include "gpu/protocol/messages.hpp"

#include "evo/types/json.hpp"
#include "util/json_codec.hpp"

namespace kevo {

void to_json(Json& json, const Binary& value) {
  json = {{"image", Json::binary({value.image.begin(), value.image.end()})},
          {"resources", value.resources},
          {"prepares", value.prepares}};
}

void from_json(const Json& json, Binary& value) {
  const Json::binary_t& image = json.at("image").get_binary();
  value.image.assign(image.begin(), image.end());
  json.at("resources").get_to(value.resources);
  json.at("prepares").get_to(value.prepares);
}

}  // namespace kevo

namespace kevo::gpu {

void to_json(Json&, const DescribeDevice&) {}
void from_json(const Json&, DescribeDevice&) {}
void to_json(Json&, const ProblemUnknown&) {}
void from_json(const Json&, ProblemUnknown&) {}
void to_json(Json&, const Heartbeat&) {}
void from_json(const Json&, Heartbeat&) {}

KEVO_JSON_FIELDS(WorkerLimits, compile_seconds, run_seconds, sanitizer_seconds, allow_unconfined,
                 python)
KEVO_JSON_FIELDS(DescribeToolchain, target)
KEVO_JSON_FIELDS(Compile, problem, product, candidate, architecture, folder, machine_flags,
                 reentrant)
KEVO_JSON_FIELDS(Compiled, rejection, binary, code_hash, report, assembly)
KEVO_JSON_FIELDS(CompiledProblem, problem, environment, truth, reference, baseline, inputs, single,
                 perturbed, listed, unbuilt)
KEVO_JSON_FIELDS(Validate, compiled, versions_only)
KEVO_JSON_FIELDS(Measure, compiled, kernel, extra_families, best_ms, every_family, by_version,
                 only_case)
KEVO_JSON_FIELDS(Audit, compiled, kernel, of_baseline)
KEVO_JSON_FIELDS(Confirm, compiled, challenger, export_probe, export_cubin, export_library,
                 champion)
KEVO_JSON_FIELDS(Race, compiled, challenger, champion)
KEVO_JSON_FIELDS(ToolRun, problem, inputs, kernel, cases, is_profiled)
KEVO_JSON_FIELDS(CheckExport, compiled, library)
KEVO_JSON_FIELDS(Experiment, run)
KEVO_JSON_FIELDS(Profile, run)
KEVO_JSON_FIELDS(ToolOutput, trouble, text, samples)
KEVO_JSON_FIELDS(Failure, message)

namespace {

/// A body's kind is its index in the variant, so both ends must be of one version.
constexpr int protocol_version = 2;

template <class Variant>
std::string encode_with(Json envelope, const Variant& body) {
  envelope["version"] = protocol_version;
  envelope["kind"] = body.index();
  std::visit([&](const auto& value) { envelope["body"] = value; }, body);
  std::string bytes;
  Json::to_cbor(envelope, bytes);
  return bytes;
}

template <class... Kinds>
void read_body(const Json& envelope, std::variant<Kinds...>& body) {
  const auto kind = envelope.at("kind").get<std::size_t>();
  std::size_t index = 0;
  const bool known = ((index++ == kind && (body = envelope.at("body").get<Kinds>(), true)) || ...);
  if (!known) throw Error("a worker message is of an unknown kind");
}

/// The CBOR parser recurses, so bytes that only open lists would overflow the stack.
void check_nesting(std::string_view bytes) {
  constexpr std::size_t max_depth = 64;
  enum Major { binary = 2, text, list, map, tag };
  const auto next_byte = [&]() -> std::uint8_t {
    const char byte = bytes.empty() ? '\0' : bytes.front();
    bytes.remove_prefix(bytes.empty() ? 0 : 1);
    return byte;
  };
  for (std::vector<std::uint64_t> items_left{1}; !items_left.empty() && !bytes.empty();) {
    if (items_left.back()-- == 0) {
      items_left.pop_back();
      continue;
    }
    const std::uint8_t head = next_byte();
    const int major = head >> 5U;
    const unsigned form = head & 31U;  // from 24 on, the count follows; 31 is open-ended
    if (form > 27 || major == tag || items_left.size() > max_depth) {
      throw Error("a worker message is malformed: it is not CBOR as kevo writes it");
    }
    std::uint64_t count = form < 24 ? form : 0;
    for (unsigned i = 0; form >= 24 && i < 1U << (form - 24); ++i)
      count = count << 8U | next_byte();
    count = std::min<std::uint64_t>(count, bytes.size());
    if (major == binary || major == text) bytes.remove_prefix(count);
    if (major == list || major == map) items_left.push_back(major == map ? 2 * count : count);
  }
}

template <class Message, class ReadRest>
Message decode(std::string_view bytes, ReadRest read_rest) {
  check_nesting(bytes);
  try {
    const Json envelope = Json::from_cbor(bytes);
    if (envelope.at("version") != protocol_version) {
      throw Error("kevod and its worker are of different versions; install them together");
    }
    Message message;
    read_body(envelope, message.body);
    read_rest(envelope, message);
    return message;
  } catch (const Json::exception& error) {
    throw Error(std::string("a worker message is malformed: ") + error.what());
  }
}

}  // namespace

std::string encode(const Request& request) {
  return encode_with({{"limits", request.limits}}, request.body);
}

std::string encode(const Response& response) {
  return encode_with({{"retiring", response.retiring}}, response.body);
}

Request decode_request(std::string_view bytes) {
  return decode<Request>(
      bytes, [](const Json& json, Request& request) { json.at("limits").get_to(request.limits); });
}

Response decode_response(std::string_view bytes) {
  return decode<Response>(bytes, [](const Json& json, Response& response) {
    json.at("retiring").get_to(response.retiring);
  });
}

}  // namespace kevo::gpu
