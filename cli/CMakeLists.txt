find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS program_options)
add_compile_options(-O0)  # the client only formats answers, and builds far sooner so
kevo_library(kevo_cli FOLDERS . client commands display LINKS kevo_control kevo_evo Boost::program_options)

add_executable(kevo main.cpp)
target_link_libraries(kevo PRIVATE kevo_cli)
target_compile_definitions(kevo PRIVATE KEVO_VERSION="${PROJECT_VERSION}")
add_dependencies(kevo kevod)

kevo_subfolders()
