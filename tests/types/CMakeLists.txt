kevo_test(types_tests)
