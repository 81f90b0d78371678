hb_algorithm_sources(knn.c vote.c cuda.cu textbook.c check.c outside.c)
hb_opencl_sources(opencl.c)
hb_conformance_test(knn SOURCES test.c KINDS large slow OPENCL)
