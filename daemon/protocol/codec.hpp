// Converts the structs of kevo::api to and from JSON. A missing or null member reads as its
// default. It includes the JSON library, which is slow to compile.
#pragma once

#include <string>
#include <string_view>

#include "daemon/protocol/methods.hpp"
#include "util/json_codec.hpp"

namespace kevo::api {

/// Takes the first argument off the text of KEVO_MEMBERS' arguments.
std::string take_name(std::string_view& names);

struct Writer {
  Json& json;

  void operator()(std::string_view names, const auto&... members) {
    (write(take_name(names), members), ...);
  }
  void write(const std::string& name, const auto& member) { json[name] = member; }
  template <class T>
  void write(const std::string& /*name*/, const Renamed<T>& one) {
    json[one.name] = one.member;
  }
  template <class T>
  void write(const std::string& /*name*/, const Flat<T>& one) {
    Json part = one.part;
    for (const auto& [name, member] : part.items()) {
      json[name] = one.present ? std::move(member) : Json();
    }
  }
};

struct Reader {
  const Json& json;

  void operator()(std::string_view names, auto&&... members) {
    (read(take_name(names), members), ...);
  }
  void read(const std::string& name, auto& member) { read_member(json, name.c_str(), member); }
  template <class T>
  void read(const std::string& /*name*/, Renamed<T>& one) {
    read_member(json, one.name, one.member);
  }
  template <class T>
  void read(const std::string& /*name*/, Flat<T>& one) {
    json.get_to(one.part);
  }
};

template <class T>
concept HasMembers = requires(T value, Reader reader) { value.members(reader); };

template <HasMembers T>
void to_json(Json& json, const T& value) {
  json = Json::object();
  Writer writer{json};
  const_cast<T&>(value).members(writer);  // one list serves both ways; a Writer only reads
}

template <HasMembers T>
void from_json(const Json& json, T& value) {
  Reader reader{json};
  value.members(reader);
}

}  // namespace kevo::api
