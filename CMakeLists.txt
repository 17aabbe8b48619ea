cmake_minimum_required(VERSION 3.25)
project(kevo VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2")
# Compiling a library's files together parses and instantiates their headers once. File-local names
# must then differ within a library. A Debug build goes file by file, which suits editing.
if(NOT DEFINED CMAKE_UNITY_BUILD AND CMAKE_BUILD_TYPE STREQUAL "Release")
  set(CMAKE_UNITY_BUILD ON)
endif()
set(CMAKE_UNITY_BUILD_BATCH_SIZE 20)

option(KEVO_CUDA "Build the CUDA worker when the toolkit is installed" ON)
option(KEVO_TESTS "Build the tests" ON)
option(KEVO_LINT "Configure for clang-tidy only: no generated sources or precompiled headers" OFF)
string(COMPARE NOTEQUAL "${CMAKE_BUILD_TYPE}" Release developing)
option(KEVO_WERROR "Treat warnings as errors" ${developing})

# Designated initialisers that leave members at their defaults are house style.
add_compile_options(-Wall -Wextra $<$<BOOL:${KEVO_WERROR}>:-Werror> -Wno-missing-field-initializers)
# Both are false alarms: one for files compiled together, the other g++ 12's about std::string.
add_compile_options("$<$<AND:$<CONFIG:Release>,$<CXX_COMPILER_ID:GNU>>:-Wno-subobject-linkage;-Wno-restrict>")
# g++ 13 and 14 suspect any function that takes a temporary and returns a reference.
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 13)
  add_compile_options(-Wno-dangling-reference)
endif()
# libstdc++ 12 calls what it has deprecated itself, which only clang reports.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
# A program starts sooner without the libraries that it does not use.
add_link_options(LINKER:--as-needed)
include_directories(${PROJECT_SOURCE_DIR})

find_package(Threads REQUIRED)
find_package(fmt REQUIRED)
if(fmt_VERSION VERSION_GREATER_EQUAL 11)
  include_directories(SYSTEM cmake/compat/fmt-11)
endif()
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED)
find_package(PkgConfig REQUIRED)
if(KEVO_CUDA)
  find_package(CUDAToolkit 12.4 QUIET)
endif()
if(CUDAToolkit_FOUND)
  # CMake finds a link to conda's nvcc, which looks for its files beside the name it is run by.
  file(REAL_PATH ${CUDAToolkit_NVCC_EXECUTABLE} real_nvcc)
  if(real_nvcc MATCHES "/nvcc$")
    set(CUDAToolkit_NVCC_EXECUTABLE ${real_nvcc})
    cmake_path(GET real_nvcc PARENT_PATH CUDAToolkit_BIN_DIR)
  endif()
endif()

include(cmake/targets.cmake)
include(cmake/sanitizers.cmake)

# The programs find prompts and built-in problems at ../share/kevo, built or installed.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/etc ${PROJECT_BINARY_DIR}/share/kevo SYMBOLIC)

add_subdirectory(util)
add_subdirectory(evo)
add_subdirectory(store)
add_subdirectory(gpu)
add_subdirectory(daemon)
add_subdirectory(cli)
include(cmake/install.cmake)  # before the tests, so that nothing of theirs is installed
if(KEVO_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
include(cmake/precompile.cmake)
