kevo_test(store_tests LINKS kevo_store)
