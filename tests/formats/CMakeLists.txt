kevo_test(formats_tests LINKS kevo_evo kevo_judge kevo_test_driver NEEDS kevo_workers)
