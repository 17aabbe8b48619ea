kevo_test(durability_tests LINKS kevo_test_driver kevo_store)

# The short forms of the benchmarks, each of which fails unless its promises hold.
add_test(NAME "kills lose nothing" COMMAND kevo bench kills --kills 6)
add_test(NAME "power cuts lose nothing" COMMAND kevo bench kills --kills 6 --power-cut)
add_test(NAME "a full disk pauses the search" COMMAND kevo bench full-disk)
add_test(NAME "the archive's benchmark runs" COMMAND kevo bench archive --kernels 2000 --seconds 1)
