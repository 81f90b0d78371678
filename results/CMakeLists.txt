pkg_check_modules(JANSSON REQUIRED IMPORTED_TARGET GLOBAL jansson)
pkg_check_modules(SQLITE REQUIRED IMPORTED_TARGET sqlite3)

add_library(hb_results STATIC json.c statistics.c)
target_link_libraries(hb_results PUBLIC hb_core PkgConfig::JANSSON PkgConfig::SQLITE)
