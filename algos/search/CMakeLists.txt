hb_algorithm_sources(
  check.c frame.c search.c host_nearest.c host_neighbours.c host_pack.c
  cuda_collect.cu cuda_nearest.cu cuda_neighbours.cu cuda_pack.cu)

# The check's first sieve is approximate by design, so it may use fused multiply-adds.
set_source_files_properties(check.c TARGET_DIRECTORY hb_algos PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
