add_subdirectory(benchmark)
add_subdirectory(machine)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS
  commands/*.c execute/*.c gate/*.c papers/*.c plan/*.c suites/*.c workloads/*.c)
list(FILTER sources EXCLUDE REGEX _test.c$)
add_library(hb_harness STATIC ${sources})
hb_embed(hb_harness hb_suite_files suites/quick.ini suites/ci.ini suites/headline.ini suites/targets.ini
  suites/headline-cpu.ini suites/atlas.ini suites/score.ini)
# They are measured in this order. The slowest is last, so that a short budget costs the fewest verdicts.
hb_embed(hb_harness hb_paper_files
  papers/svm.ini papers/lda.ini papers/dirichlet.ini papers/fpga.ini papers/spectral.ini)
target_link_libraries(hb_harness PUBLIC hb_algos hb_benchmark hb_core hb_datasets hb_machine hb_plots hb_results)

add_executable(hetbench main.c)
target_link_libraries(hetbench PRIVATE hb_harness)
set_target_properties(hetbench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

hb_test(sampling SOURCES workloads/sampling_test.c LIBRARIES hb_harness)

if(HETBENCH_TESTS)
  add_subdirectory(tests)
endif()
