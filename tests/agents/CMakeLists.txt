kevo_test(agents_tests LINKS kevo_test_driver kevo_agents NEEDS stand_in_worker stand_in_nvml)
target_sources(agents_tests PRIVATE ../service/gpu_home.cpp)
target_compile_definitions(agents_tests PRIVATE KEVO_STAND_INS="${PROJECT_BINARY_DIR}/tests/stand_ins")
