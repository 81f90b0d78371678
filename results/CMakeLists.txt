pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET jansson)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3>=3.32)
pkg_check_modules(RESULTS REQUIRED IMPORTED_TARGET libxxhash zlib)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

add_library(hb_results STATIC
  json.c
  claims/baselines.c claims/evaluate.c claims/grade.c claims/measures.c claims/selection.c claims/values.c
  compare/compare.c compare/differences.c compare/roofline.c compare/unmatched.c compare/values.c
  exchange/benchmarks.c exchange/benchmarks_json.c exchange/benchmarks_run.c
  exchange/export.c exchange/gbench.c exchange/import.c exchange/redact.c
  history/merge.c history/steps.c history/timeline.c
  model/case.c model/fields.c model/identity.c model/record.c model/run.c
  reference/gap.c reference/references.c reference/score.c reference/scoring.c
  statistics/estimate.c statistics/slowdown.c statistics/summary.c
  store/migrate.c store/open.c store/read.c store/sql.c store/write.c)
hb_embed(hb_results hb_store_files store/migrations/1.sql store/migrations/2.sql store/views.sql store/queries.sql)
file(GLOB scores CONFIGURE_DEPENDS reference/scores/*.json.gz)
hb_embed(hb_results hb_shipped_scores ${scores})
file(GLOB runs CONFIGURE_DEPENDS reference/papers/*.json.gz reference/speed/*.json.gz)
hb_embed(hb_results hb_shipped_runs ${runs})
target_include_directories(hb_results SYSTEM PRIVATE ${CSV_INCLUDE_DIR})
target_link_libraries(hb_results PUBLIC hb_core
  PRIVATE PkgConfig::JANSSON PkgConfig::SQLITE PkgConfig::RESULTS ${CSV_LIBRARY})

foreach(test claims compare exchange measurements migration redact released slowdown steps store)
  hb_test(results_${test} SOURCES tests/${test}.c LIBRARIES hb_results PkgConfig::SQLITE PkgConfig::RESULTS)
endforeach()
set_source_files_properties(tests/migration.c tests/released.c
  PROPERTIES COMPILE_DEFINITIONS "HB_SOURCES=\"${PROJECT_SOURCE_DIR}\"")

hb_test(results_benchmarks SOURCES tests/benchmarks.c LIBRARIES hb_results)
