# Precompiles the slow headers for g++'s Release build. Files still include what they use.
if(KEVO_LINT OR NOT CMAKE_BUILD_TYPE STREQUAL "Release" OR NOT CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  return()
endif()

# kevo_precompiled(NAME OPTION [HEADER...]): a precompiled header fits one optimisation level only.
function(kevo_precompiled name option)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${PROJECT_BINARY_DIR}/${name}.cpp)
  target_compile_options(${name} PRIVATE ${option})
  target_link_libraries(${name} PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
  target_precompile_headers(${name} PRIVATE <fmt/format.h> <nlohmann/json.hpp> <chrono> <deque>
    <filesystem> <fstream> <future> <set> <span> <thread> <variant> ${ARGN})
endfunction()

kevo_targets(targets ${PROJECT_SOURCE_DIR})
kevo_precompiled(kevo_pch_optimised -O2)
kevo_precompiled(kevo_pch_unoptimised -O0)
if(KEVO_TESTS)
  kevo_precompiled(kevo_pch_tests -O0 <catch2/catch.hpp>)
  target_link_libraries(kevo_pch_tests PRIVATE Catch2::Catch2)
  # An assertion that throws then ends its test, as a failure, and needs no try block of its own.
  target_compile_definitions(kevo_pch_tests PRIVATE CATCH_CONFIG_FAST_COMPILE)
endif()

foreach(target ${targets})
  get_target_property(type ${target} TYPE)
  if(NOT type MATCHES "EXECUTABLE|STATIC_LIBRARY")
    continue()
  endif()
  get_target_property(options ${target} COMPILE_OPTIONS)
  if(target MATCHES "_tests$")
    target_precompile_headers(${target} REUSE_FROM kevo_pch_tests)
    target_compile_definitions(${target} PRIVATE CATCH_CONFIG_FAST_COMPILE)
  elseif("-O0" IN_LIST options)
    target_precompile_headers(${target} REUSE_FROM kevo_pch_unoptimised)
  else()
    target_precompile_headers(${target} REUSE_FROM kevo_pch_optimised)
  endif()
  # g++ reads the plain headers where a target's other flags do not fit the precompiled one.
  target_compile_options(${target} PRIVATE -Wno-error=invalid-pch)
endforeach()
