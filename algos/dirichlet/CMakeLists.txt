hb_algorithm_sources(dirichlet.c sweeps.c chain.c sample.c seeds.c start.c variates.c reduce.c merge.c split.c valley.c
  contact.c join.c map.c host.c cuda.cu textbook.c check.c outside.c check_rows.c check_collapse.c check_components.c)
# Likelihoods are defined only up to rounding, and loops with a comparison vectorise only if it cannot trap.
set_source_files_properties(host.c check_rows.c TARGET_DIRECTORY hb_algos PROPERTIES
  COMPILE_OPTIONS "-ffp-contract=fast;-fno-trapping-math")
set_source_files_properties(sample.c seeds.c variates.c merge.c valley.c contact.c map.c TARGET_DIRECTORY hb_algos PROPERTIES
  COMPILE_OPTIONS -fno-trapping-math)
hb_conformance_test(dirichlet SOURCES test.c KINDS large slow)
hb_conformance_test(dirichlet_sampler SOURCES sampler_test.c KINDS large)
hb_test(dirichlet_check SOURCES check_test.c LIBRARIES hb_conformance)
