kevo_test(corpus_tests LINKS kevo_judging kevo_evo NEEDS kevo_workers)
