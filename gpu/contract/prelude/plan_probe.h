// How the judge runs an export's plan on the host, with no GPU, to compare it with the judged one.
// Needs <cstring> and <typeinfo>.
#pragma once

namespace kevo {

struct ProbeQuestion {
  unsigned long long workspace;
  int multiprocessors;
  int preparing;  ///< Record `prepare` and not `plan`.
  unsigned char args[4096];
};

/// One for each launch. In the probe's record, a step's `kernel` is its note's index plus one.
struct ProbeNote {
  char type_name[2048];             ///< Mangled; it spells the kernel's name.
  unsigned char value_bits[16384];  ///< The arguments, end to end: 0 where they have padding.
};

struct ProbeNotes {
  static constexpr int capacity = 64;
  unsigned long long prepared_bytes;  ///< As the host's compiler sees it; 0 with no `prepare`.
  int count;
  ProbeNote notes[capacity];
};

struct ProbeArgs {
  const ProbeQuestion* question;
  void* record;
  ProbeNotes* notes;
};

inline ProbeNotes* probe_notes = nullptr;

template <auto Kernel>
struct tag {};

template <auto Kernel, class Signature = decltype(Kernel)>
struct KernelNotes;

template <auto Kernel, class... Parameters>
struct KernelNotes<Kernel, void (*)(Parameters...)> {
  template <class T>
  static void mark_value_bits(unsigned char*& next) {
    alignas(T) unsigned char bits[sizeof(T)];
    std::memset(bits, 0xFF, sizeof bits);
    __builtin_clear_padding(reinterpret_cast<T*>(bits));
    std::memcpy(next, bits, sizeof bits);
    next += sizeof bits;
  }

  static unsigned long long write() {
    ProbeNote& note = probe_notes->notes[probe_notes->count++ % ProbeNotes::capacity];
    std::strncpy(note.type_name, typeid(tag<Kernel>).name(), sizeof note.type_name - 1);
    [[maybe_unused]] unsigned char* next = note.value_bits;
    (mark_value_bits<Parameters>(next), ...);
    return probe_notes->count;
  }
};

}  // namespace kevo
