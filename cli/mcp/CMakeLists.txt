kevo_library(kevo_mcp FOLDERS . LINKS kevo_cli Threads::Threads)
target_compile_definitions(kevo_mcp PRIVATE KEVO_VERSION="${PROJECT_VERSION}")
target_link_libraries(kevo_cli PUBLIC kevo_mcp)
