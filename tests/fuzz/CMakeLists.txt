kevo_test(fuzz_tests LINKS kevo_models kevo_control kevo_worker_protocol)

option(KEVO_FUZZ "Build the libFuzzer programs; needs clang" OFF)
if(KEVO_FUZZ)
  if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
    message(FATAL_ERROR "KEVO_FUZZ needs clang; configure a new folder with CXX=clang++")
  endif()
  # The parsers once more, instrumented, so that the rest of the build stays as it is.
  kevo_library(kevo_fuzzed FOLDERS ../../evo/replies ../../daemon/models/wire LINKS kevo_vocabulary)
  target_sources(kevo_fuzzed PRIVATE targets.cpp protocol_targets.cpp ../../evo/vocabulary/text.cpp
    ../../evo/vocabulary/json.cpp ../../daemon/protocol/message.cpp ../../gpu/protocol/frames.cpp
    ../../gpu/protocol/messages.cpp)
  target_compile_definitions(kevo_fuzzed PUBLIC _GLIBCXX_ASSERTIONS)
  target_compile_options(kevo_fuzzed PUBLIC
    -O1 -g -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
  foreach(target reply edit stream control worker)
    add_executable(fuzz_${target} libfuzzer/${target}.cpp)
    target_link_libraries(fuzz_${target} PRIVATE kevo_fuzzed -fsanitize=fuzzer,address,undefined)
  endforeach()
endif()
