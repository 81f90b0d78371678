find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
pkg_check_modules(INIH REQUIRED IMPORTED_TARGET inih)

add_library(hb_core STATIC arena.c cgroup.c embedded.c files.c ini.c number.c sort.c status.c sysfs.c)
target_include_directories(hb_core SYSTEM PUBLIC ${RANDOM123_INCLUDE_DIR})
target_link_libraries(hb_core PUBLIC m PRIVATE PkgConfig::INIH)

hb_test(core SOURCES test.c LIBRARIES hb_core)
hb_test(number SOURCES number_test.c LIBRARIES hb_core)
