hb_algorithm_sources(
  sparse/check.c sparse/index.c sparse/search.c sparse/host.c sparse/host_product.c sparse/cuda.cu)
set_source_files_properties(sparse/host_product.c TARGET_DIRECTORY hb_algos
  PROPERTIES COMPILE_OPTIONS -ffp-contract=fast) # a sieve, whose bound allows for it

hb_algorithm_sources(
  check.c dense/frame.c search.c dense/host_nearest.c dense/host_neighbours.c dense/host_pack.c
  dense/cuda_collect.cu dense/cuda_nearest.cu dense/cuda_neighbours.cu dense/cuda_pack.cu)

# The check's first sieve is approximate by design, so it may use fused multiply-adds.
set_source_files_properties(check.c TARGET_DIRECTORY hb_algos PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

# The host's product, once for each width of vector. Its bound holds with or without fused multiply-adds.
function(hb_host_product lanes)
  add_library(hb_product_${lanes} OBJECT dense/host_product.c)
  target_compile_definitions(hb_product_${lanes} PRIVATE HB_LANES=${lanes})
  target_compile_options(hb_product_${lanes} PRIVATE -ffp-contract=fast ${ARGN})
  target_sources(hb_algos PRIVATE $<TARGET_OBJECTS:hb_product_${lanes}>)
endfunction()

hb_host_product(4)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  hb_host_product(8 -mavx2 -mfma)
  hb_host_product(16 -mavx512f -mavx512vnni -mfma)
endif()
set_source_files_properties(dense/host_pack.c TARGET_DIRECTORY hb_algos PROPERTIES COMPILE_OPTIONS -fno-trapping-math)

hb_test(host_product SOURCES dense/host_product_test.c LIBRARIES hb_algos)
