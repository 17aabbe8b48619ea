find_package(Catch2 REQUIRED GLOBAL)
if(Catch2_VERSION VERSION_GREATER_EQUAL 3)
  target_include_directories(Catch2::Catch2 INTERFACE ${PROJECT_SOURCE_DIR}/cmake/compat/catch2-3)
endif()
include(Catch)

kevo_library(kevo_test_support FOLDERS support LINKS Catch2::Catch2 kevo_types)
target_compile_options(kevo_test_support PRIVATE -O0)
target_compile_definitions(kevo_test_support PRIVATE
  KEVO_SOURCE_DIR="${PROJECT_SOURCE_DIR}" KEVO_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

kevo_subfolders()
