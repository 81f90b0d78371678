hb_algorithm_sources(
  frame.c search.c host_nearest.c host_neighbours.c host_pack.c
  cuda_collect.cu cuda_nearest.cu cuda_neighbours.cu cuda_pack.cu)
