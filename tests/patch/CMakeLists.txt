kevo_test(patch_tests LINKS kevo_test_driver NEEDS kevo-stand-in)
