// Linked into every program of a sanitized build. Workers get no options from the environment, and
// nobody reads their standard error, so every report goes to one folder.

#define KEVO_LOG_OPTIONS "log_path=" KEVO_REPORTS "/report:log_exe_name=1"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

const char* __asan_default_options() {
  return KEVO_LOG_OPTIONS;
}

const char* __ubsan_default_options() {
  return KEVO_LOG_OPTIONS ":print_stacktrace=1";
}

/// The atomics of a library that is not instrumented cannot be seen, so its work looks like races.
const char* __tsan_default_options() {
  return KEVO_LOG_OPTIONS ":ignore_noninstrumented_modules=1";
}
}
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
