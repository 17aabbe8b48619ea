kevo_library(kevo_test_driver FOLDERS driver LINKS kevo_test_support kevo_control)
target_compile_options(kevo_test_driver PRIVATE -O0)
add_dependencies(kevo_test_driver kevo kevod)

kevo_test(daemon_tests LINKS kevo_test_driver kevo_store)
