hb_algorithm_sources(
  sparse/check.c sparse/index.c sparse/search.c sparse/host.c sparse/host_product.c sparse/cuda.cu)
set_source_files_properties(sparse/host_product.c TARGET_DIRECTORY hb_algos
  PROPERTIES COMPILE_OPTIONS -ffp-contract=fast) # a sieve, whose bound allows for it

hb_algorithm_sources(check.c search.c dense/blocks.c dense/references.c dense/survey.c dense/zones.c
  dense/host/distances.c dense/host/forms.c dense/host/lists.c dense/host/nearest.c dense/host/neighbours.c
  dense/host/shortlist.c
  dense/cuda/collect.cu dense/cuda/copies.cu dense/cuda/neighbours.cu
  dense/cuda/pack.cu dense/cuda/rank.cu dense/cuda/scan_narrow.cu dense/cuda/select.cu dense/cuda/zones.cu)
hb_algorithm_sources(dense/cuda/centre.cu dense/cuda/descend.cu dense/cuda/differences.cu dense/cuda/measure.cu
  dense/cuda/bundles.cu dense/cuda/common_rows.cu dense/cuda/measure_bundles.cu dense/cuda/scan_wide.cu dense/cuda/tree.cu)

hb_algorithm_sources(dense/cuda/few_centres.cu dense/cuda/few_wide_centres.cu
  dense/cuda/moves.cu dense/cuda/nearest.cu dense/cuda/rivals.cu dense/cuda/settle.cu)

# The check's first sieve is approximate by design, so it may use fused multiply-adds.
set_source_files_properties(check.c TARGET_DIRECTORY hb_algos PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
set_source_files_properties(dense/zones.c dense/host/lists.c dense/host/nearest.c TARGET_DIRECTORY hb_algos
  PROPERTIES COMPILE_OPTIONS -fno-trapping-math)

# The host's product, once for each form.
function(hb_host_product form lanes)
  add_library(hb_product_${form} OBJECT dense/host/product.c)
  target_compile_definitions(hb_product_${form} PRIVATE HB_FORM=hb_product_${form} HB_LANES=${lanes})
  target_compile_options(hb_product_${form} PRIVATE ${ARGN})
  target_sources(hb_algos PRIVATE $<TARGET_OBJECTS:hb_product_${form}>)
endfunction()

hb_host_product(4 4)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64|amd64")
  hb_host_product(8 8 -mavx2 -mfma)
  hb_host_product(16 16 -mavx512f -mavx512vnni -mfma)
  hb_host_product(amx 16 -mavx512f -mavx512vnni -mfma -DHB_AMX)
endif()

hb_test(host_product SOURCES dense/host/product_test.c LIBRARIES hb_algos)
hb_conformance_test(search SOURCES test.c)
