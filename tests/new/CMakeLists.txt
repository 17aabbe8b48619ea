kevo_test(new_tests LINKS kevo_test_driver kevo_evo)
