kevo_test(torch_tests LINKS kevo_test_driver NEEDS kevo-bench-import)
