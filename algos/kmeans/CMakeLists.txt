hb_algorithm_sources(kmeans.c lloyd.c start.c host.c cuda.cu tally.cu textbook.c check.c)
hb_opencl_sources(opencl.c)
hb_conformance_test(kmeans SOURCES test.c KINDS large slow OPENCL)
