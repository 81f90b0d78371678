find_package(Threads REQUIRED)

add_library(hb_meters STATIC energy.c hwmon.c nvml.c rapl.c record.c sampler.c sensors.c sharing.c)
target_link_libraries(hb_meters PUBLIC hb_results hb_variants PRIVATE Threads::Threads ${CMAKE_DL_LIBS})

if(HETBENCH_TESTS)
  add_library(hb_fake_sysfs STATIC fake_sysfs.c)
  target_link_libraries(hb_fake_sysfs PUBLIC PkgConfig::CMOCKA)
  add_library(hb_fake_nvml SHARED fake_nvml.c)
  target_compile_definitions(hb_fake_nvml INTERFACE FAKE_NVML="$<TARGET_FILE:hb_fake_nvml>")
endif()

hb_test(sensors SOURCES test_sensors.c LIBRARIES hb_meters hb_fake_nvml hb_fake_sysfs)
hb_test(energy SOURCES test_energy.c LIBRARIES hb_meters hb_fake_nvml hb_fake_sysfs)
