find_package(Boost 1.74 REQUIRED COMPONENTS program_options)
find_path(DTL_INCLUDE_DIR dtl/dtl.hpp REQUIRED)  # Debian: libdtl-dev
add_compile_options(-O0)  # the client only formats answers, and builds far sooner so
kevo_library(kevo_cli FOLDERS . archive client commands display LINKS kevo_control kevo_evo Boost::program_options)
target_include_directories(kevo_cli SYSTEM PRIVATE ${DTL_INCLUDE_DIR})
# dtl has a member function that is ill-formed and never used, which clang refuses.
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  set_source_files_properties(display/diff.cpp PROPERTIES
    COMPILE_OPTIONS "-fdelayed-template-parsing;-Wno-delayed-template-parsing-in-cxx20")
endif()

add_executable(kevo main.cpp)
target_link_libraries(kevo PRIVATE kevo_cli)
target_compile_definitions(kevo PRIVATE KEVO_VERSION="${PROJECT_VERSION}")
add_dependencies(kevo kevod)

kevo_subfolders()
