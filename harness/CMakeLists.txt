pkg_check_modules(BENCHMARK REQUIRED IMPORTED_TARGET benchmark)

add_subdirectory(meters)
add_subdirectory(machine)

add_library(hb_harness STATIC
  answer_folder.c
  command.c
  download.c
  json.c
  output.c
  commands/compare.c
  commands/data.c
  commands/doctor.c
  commands/export.c
  commands/fit.c
  commands/gate.c
  commands/import.c
  commands/list.c
  commands/measuring.c
  commands/opencl.c
  commands/report.c
  commands/reproduce.c
  commands/run.c
  commands/verify.c
  contenders/answer.c
  contenders/child.c
  contenders/choice.c
  contenders/peers.c
  contenders/reference.c
  doctor/features.c
  doctor/text.c
  driver/agreement.c
  driver/attempt.c
  driver/ceilings.c
  driver/hosts.c
  driver/neighbours.c
  driver/processes.c
  driver/progress.c
  driver/stragglers.c
  driver/sweep.c
  gate/calibration.c
  gate/files.c
  gate/gate.c
  gate/junit.c
  gate/result.c
  gate/sample.c
  gate/stored.c
  gate/wording.c
  gate/words.c
  papers/keys.c
  papers/paper.c
  papers/plan.c
  plan/cases.c
  plan/experiment.c
  plan/opencl.c
  plan/params.c
  plan/placement.c
  plan/settings.c
  plan/staging.c
  plan/suite.c
  plan/unused.c
  plan/values.c
  system/launcher.c
  system/lease.c
  system/log.c
  system/process.c
  system/programs.c
  system/scratch.c
  worker/answer_files.c
  worker/benchmark.cc
  worker/contender.c
  worker/hosts.c
  worker/judge.c
  worker/metering.c
  worker/record.c
  worker/remote.c
  worker/sampling.c
  worker/signature.c
  worker/worker.c
)
hb_embed(hb_harness hb_suites suites/quick.ini suites/ci.ini suites/headline.ini suites/targets.ini
  suites/atlas.ini)
# They are measured in this order. The slowest is last, so that a short budget costs the fewest verdicts.
hb_embed(hb_harness hb_papers
  papers/svm.ini papers/lda.ini papers/dirichlet.ini papers/fpga.ini papers/spectral.ini)
target_link_libraries(hb_harness PRIVATE PkgConfig::BENCHMARK)
target_link_libraries(hb_harness PUBLIC
  hb_algos
  hb_core
  hb_datasets
  hb_machine
  hb_plots
  hb_results
)

add_executable(hetbench main.c)
target_compile_definitions(hetbench PRIVATE HB_VERSION="${PROJECT_VERSION}")
target_link_libraries(hetbench PRIVATE hb_harness)
set_target_properties(hetbench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
hb_test(data_command SOURCES commands/data_test.c LIBRARIES hb_harness hb_datasets_testing)

if(HETBENCH_TESTS)
  add_subdirectory(tests)
endif()
