kevo_test(models_tests LINKS kevo_evo)
