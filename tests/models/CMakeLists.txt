kevo_test(models_tests LINKS kevo_config kevo_models)
