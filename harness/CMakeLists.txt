add_library(hb_harness STATIC
  command.c
  json.c
  output.c
  commands/data.c
  commands/export.c
  commands/import.c
  commands/list.c
  commands/report.c
)
target_link_libraries(hb_harness PUBLIC
  hb_core
  hb_datasets
  hb_plots
  hb_results
)

add_executable(hetbench main.c)
target_compile_definitions(hetbench PRIVATE HB_VERSION="${PROJECT_VERSION}")
target_link_libraries(hetbench PRIVATE hb_harness)
set_target_properties(hetbench PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
hb_test(data_command SOURCES commands/data_test.c LIBRARIES hb_harness hb_datasets_testing)
