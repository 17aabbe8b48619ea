kevo_test(vocabulary_tests)
