hb_algorithm_sources(
  kmeans.c lloyd.c start.c ward.c ward_merge.c candidates_cuda.cu host.c cuda.cu tally.cu
  textbook.c plain_start.c replay.c claim.c check.c outside.c)
hb_opencl_sources(opencl.c)
hb_conformance_test(kmeans SOURCES test.c KINDS large slow OPENCL)
