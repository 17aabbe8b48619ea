# Instruments every target that follows, but for those with the property KEVO_UNSANITIZED.
set(KEVO_SANITIZE "" CACHE STRING "Sanitizers to build with: address,undefined or thread; needs clang")
if(NOT KEVO_SANITIZE)
  return()
endif()
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  message(FATAL_ERROR "KEVO_SANITIZE needs clang; configure a new folder with CXX=clang++")
endif()

set(instrumented "$<NOT:$<BOOL:$<TARGET_PROPERTY:KEVO_UNSANITIZED>>>")
set(flags -fsanitize=${KEVO_SANITIZE} -fno-sanitize-recover=all)
add_compile_options("$<${instrumented}:${flags};-DKEVO_SHADOW_MEMORY;-D_GLIBCXX_ASSERTIONS>")
add_link_options("$<${instrumented}:${flags}>")

add_library(kevo_sanitizer_options OBJECT ${PROJECT_SOURCE_DIR}/tests/sanitizers/options.cpp)
set_target_properties(kevo_sanitizer_options PROPERTIES KEVO_UNSANITIZED ON)
target_compile_definitions(kevo_sanitizer_options PRIVATE
  KEVO_REPORTS="${PROJECT_BINARY_DIR}/reports")
link_libraries("$<$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>:$<TARGET_OBJECTS:kevo_sanitizer_options>>")
