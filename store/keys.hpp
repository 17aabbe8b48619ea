// Every key of the archive; docs/archive.md says what each holds. Called without its last part, a
// function gives the prefix of all such keys.
#pragma once

#include <fmt/format.h>

#include <bit>
#include <cstdint>
#include <string>

#include "util/id.hpp"

namespace kevo::keys {

using Key = std::string;
using Name = std::string;

// Numbers as key parts, which sort as text. Doubles that are not negative sort as their bits do.
inline Key rising(std::uint64_t number) {
  return fmt::format("{:016x}", number);
}
inline Key falling(std::uint64_t number) {
  return rising(~number);
}
inline std::uint64_t bits_of(double number) {
  return std::bit_cast<std::uint64_t>(number);
}

constexpr const char* search = "search";
constexpr const char* ledger = "ledger";
constexpr const char* sequence = "sequence";
constexpr const char* migration = "migration";

inline Key problem(const Name& name = {}) {
  return "problem/" + name;
}
inline Key version(const Name& name, const Id& version) {
  return "version/" + name + '/' + version;
}
inline Key context(const Name& name, const Id& context) {
  return "context/" + name + '/' + context;
}
inline Key counters(const Name& name) {
  return "counters/" + name;
}
inline Key verdict_counts(const Name& name, const Id& context) {
  return "counters/" + name + '/' + context;
}
inline Key text(const Id& hash) {
  return "text/" + hash;
}
inline Key kernel(const Id& id) {
  return "kernel/" + id;
}
inline Key idea(const Id& id) {
  return "idea/" + id;
}
inline Key prompt(const Id& id) {
  return "prompt/" + id;
}
inline Key reply(const Id& prompt) {
  return "reply/" + prompt;
}
inline Key turn(const Id& prompt, const Key& place = {}) {
  return reply(prompt) + '/' + place;
}
inline Key screening(const Id& context, const Id& kernel, int attempt) {
  return "evidence/screening/" + context + '/' + kernel + '/' + std::to_string(attempt);
}
inline Key history(const Name& name, const Key& place = {}) {
  return "evidence/history/" + name + '/' + place;
}
inline Key interruption(const Key& place = {}) {
  return "interruption/" + place;
}
inline Key event(const Key& place = {}) {
  return "event/" + place;
}
inline Key loaded(const Id& id) {
  return "loaded/" + id;
}
inline Key loaded_kernel(const Name& name, const Key& place = {}) {
  return "queue/loaded/" + name + '/' + place;
}
inline Key job(const Key& place = {}) {
  return "queue/kernel/" + place;
}
inline Key open_prompt(const Key& place = {}) {
  return "queue/prompt/" + place;
}
inline Key code(const Id& context, const Id& hash) {
  return "index/code/" + context + '/' + hash;
}
inline Key child(const Id& parent, const Id& child = {}) {
  return "index/child/" + parent + '/' + child;
}
inline Key newest(const Name& name, const Key& place = {}) {
  return "index/newest/" + name + '/' + place;
}
inline Key fastest(const Name& name, const Id& context, const Key& place = {}) {
  return "index/fastest/" + name + '/' + context + '/' + place;
}
inline Key best_idea(const Name& name, const Key& place = {}) {
  return "index/idea/" + name + '/' + place;
}
inline Key summary(const Name& name, const Key& place = {}) {
  return "index/summary/" + name + '/' + place;
}
inline Key cost(const Name& name, const Key& place = {}) {
  return "index/cost/" + name + '/' + place;
}

}  // namespace kevo::keys
