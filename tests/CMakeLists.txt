find_package(Catch2 2.13 REQUIRED)
include(Catch)

kevo_library(kevo_test_support FOLDERS support LINKS Catch2::Catch2 kevo_types)
target_compile_options(kevo_test_support PRIVATE -O0)
target_compile_definitions(kevo_test_support PRIVATE
  KEVO_SOURCE_DIR="${PROJECT_SOURCE_DIR}" KEVO_BIN_DIR="${CMAKE_RUNTIME_OUTPUT_DIRECTORY}")

kevo_subfolders()
