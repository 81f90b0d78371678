hb_algorithm_sources(knn.c textbook.c check.c)
hb_conformance_test(knn SOURCES test.c KINDS large slow)
