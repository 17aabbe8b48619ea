// How a request or a reply lists its JSON members; codec.hpp does the converting. Those names are
// public: add to them, and never rename one.
#pragma once

/// Each argument is a data member, which goes under its own name, or a `flat` or `renamed` one.
#define KEVO_MEMBERS(...)             \
  void members(auto& codec) {         \
    codec(#__VA_ARGS__, __VA_ARGS__); \
  }

namespace kevo::api {

template <class T>
struct Flat {
  T& part;
  bool present;
};

/// The members of `part` stand among the outer object's. They are all null unless it is `present`.
template <class T>
Flat<T> flat(T& part, bool present = true) {
  return {part, present};
}

template <class T>
struct Renamed {
  const char* name;
  T& member;
};

template <class T>
Renamed<T> renamed(const char* name, T& member) {
  return {name, member};
}

}  // namespace kevo::api
