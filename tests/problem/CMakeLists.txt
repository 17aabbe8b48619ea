kevo_test(problem_tests LINKS kevo_evo)
