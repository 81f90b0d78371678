find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(CORE REQUIRED IMPORTED_TARGET libpcre2-8 libxxhash>=0.8)

add_library(hb_core STATIC
  arena.c cgroup.c embedded.c files.c fingerprint.c ini.c list.c number.c pattern.c sort.c status.c sysfs.c text.c value.c
  system/git.c system/lease.c system/log.c system/process.c system/scratch.c system/words.c)
target_include_directories(hb_core SYSTEM PUBLIC ${RANDOM123_INCLUDE_DIR})
target_link_libraries(hb_core PUBLIC m PRIVATE PkgConfig::CORE Threads::Threads)

hb_test(core SOURCES test.c LIBRARIES hb_core)
hb_test(number SOURCES number_test.c LIBRARIES hb_core)
