pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET GLOBAL sqlite3)
find_path(CSV_INCLUDE_DIR csv.h REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)

add_library(hb_results STATIC
  case.c export.c gbench.c import.c json.c open.c read.c records.c slowdown.c sql.c statistics.c
  summarise.c write.c
  claims/capacity.c claims/estimate.c claims/hearing.c claims/judge.c claims/needs.c claims/selection.c
  claims/threshold.c
  compare/compare.c compare/contenders.c compare/differences.c compare/match.c compare/merge.c compare/ratios.c)
hb_embed(hb_results hb_results_files schema.sql queries.sql)
target_include_directories(hb_results SYSTEM PRIVATE ${CSV_INCLUDE_DIR})
target_link_libraries(hb_results PUBLIC hb_core PkgConfig::JANSSON PRIVATE PkgConfig::SQLITE ${CSV_LIBRARY})

hb_test(results_measurements SOURCES test_measurements.c LIBRARIES hb_results)
hb_test(results_slowdown SOURCES test_slowdown.c LIBRARIES hb_results)
hb_test(results_store SOURCES test_store.c LIBRARIES hb_results PkgConfig::SQLITE)
hb_test(results_exchange SOURCES test_exchange.c LIBRARIES hb_results)
hb_test(results_compare SOURCES compare/test.c LIBRARIES hb_results)
hb_test(results_claims SOURCES claims/test.c LIBRARIES hb_results PkgConfig::SQLITE)
