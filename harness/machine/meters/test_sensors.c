#include "core/testing.h"
#include "harness/machine/meters/fake_sysfs.h"
#include "harness/machine/meters/nvml.h"
#include "harness/machine/meters/sensors.h"

#include <stdio.h>

static void write_zone(const char *root, const char *zone, const char *name, long microjoules) {
    char file[128];
    snprintf(file, sizeof file, "class/powercap/%s/name", zone);
    hb_fake_sysfs_write(root, file, "%s", name);
    snprintf(file, sizeof file, "class/powercap/%s/max_energy_range_uj", zone);
    hb_fake_sysfs_write(root, file, "262143000000");
    snprintf(file, sizeof file, "class/powercap/%s/energy_uj", zone);
    hb_fake_sysfs_write(root, file, "%ld", microjoules);
}

static void rapl_takes_packages_and_memory_once(void **state) {
    HB_SCOPED_ARENA(arena);
    write_zone(*state, "intel-rapl:0", "package-0", 1);
    write_zone(*state, "intel-rapl:0:0", "core", 1);
    write_zone(*state, "intel-rapl:0:1", "dram", 1);
    write_zone(*state, "intel-rapl:1", "package-1", 1);
    write_zone(*state, "intel-rapl:2", "psys", 1);
    write_zone(*state, "intel-rapl-mmio:0", "package-0", 1);
    hb_sensors sensors = {0};
    assert_ok(hb_sensors_add_rapl(&arena, &(hb_meter_options){.sysfs = *state}, &sensors));
    assert_int_equal(sensors.count, 3);
    assert_string_equal(sensors.each[0].name, "package-0 (intel-rapl:0)");
    assert_string_equal(sensors.each[1].name, "dram (intel-rapl:0:1)");
    assert_string_equal(sensors.each[2].name, "package-1 (intel-rapl:1)");
}

static void rapl_counts_through_every_wrap(void **state) {
    HB_SCOPED_ARENA(arena);
    static const long counter[] = {262142000000, 2000000, 262000000000, 5000000};
    hb_sensors sensors = {0};
    write_zone(*state, "intel-rapl:0", "package-0", 0);
    assert_ok(hb_sensors_add_rapl(&arena, &(hb_meter_options){.sysfs = *state}, &sensors));
    for (size_t i = 0; i < HB_COUNT(counter); i++) {
        write_zone(*state, "intel-rapl:0", "package-0", counter[i]);
        hb_sensors_sample(&sensors, 1000.0 * (double)i);
    }
    assert_near(sensors.each[0].joules, 1 + 262143 + 5, 1e-6);
}

static void one_unreadable_package_leaves_no_rapl(void **state) {
    HB_SCOPED_ARENA(arena);
    const hb_meter_options options = {.sysfs = *state};
    hb_sensors sensors = {0};
    assert_fails(hb_sensors_add_rapl(&arena, &options, &sensors), HB_UNAVAILABLE, "--cpu-watts");
    write_zone(*state, "intel-rapl:0", "package-0", 1);
    hb_fake_sysfs_write(*state, "class/powercap/intel-rapl:1/name", "package-1");
    assert_fails(hb_sensors_add_rapl(&arena, &options, &sensors), HB_UNAVAILABLE, "intel-rapl:1/energy_uj");
    assert_int_equal(sensors.count, 0);
}

static void hwmon_takes_a_node_meter_or_the_named_sensor(void **state) {
    HB_SCOPED_ARENA(arena);
    hb_meter_options options = {.sysfs = *state};
    hb_sensors sensors = {0};
    hb_fake_sysfs_write(*state, "class/hwmon/hwmon0/name", "xmc");
    hb_fake_sysfs_write(*state, "class/hwmon/hwmon0/power1_input", "20000000");
    assert_fails(hb_sensors_add_hwmon(&arena, &options, &sensors), HB_UNAVAILABLE, "--power-sensor");
    hb_fake_sysfs_write(*state, "class/hwmon/hwmon1/device/name", "power_meter");
    hb_fake_sysfs_write(*state, "class/hwmon/hwmon1/device/power1_average", "300000000");
    assert_ok(hb_sensors_add_hwmon(&arena, &options, &sensors));
    options.power_sensor = "xmc";
    assert_ok(hb_sensors_add_hwmon(&arena, &options, &sensors));
    assert_int_equal(sensors.count, 2);
    assert_int_equal(sensors.each[0].covers, HB_COVERS_NODE);
    assert_int_equal(sensors.each[1].covers, HB_COVERS_BOARD);

    hb_sensors_sample(&sensors, 7);
    hb_fake_sysfs_write(*state, "class/hwmon/hwmon0/power1_input", "40000000");
    hb_sensors_sample(&sensors, 9);
    assert_near(sensors.each[0].joules, 600, 1e-9);
    assert_near(sensors.each[1].joules, 60, 1e-9);
}

static void a_wrong_sensor_name_is_refused(void **state) {
    hb_meter_options options = {.sysfs = *state, .power_sensor = "xmc"};
    assert_fails(hb_meters_check(&options), HB_BAD_INPUT, "no hwmon device is named xmc");
    hb_fake_sysfs_write(*state, "class/hwmon/hwmon0/name", "xmc");
    assert_fails(hb_meters_check(&options), HB_BAD_INPUT, "no readable power1_input");
    hb_fake_sysfs_write(*state, "class/hwmon/hwmon1/name", "xmc");
    hb_fake_sysfs_write(*state, "class/hwmon/hwmon1/power1_input", "1");
    assert_fails(hb_meters_check(&options), HB_BAD_INPUT, "both named xmc");
    options.power_sensor = "hwmon1";
    assert_ok(hb_meters_check(&options));
}

static void nvml_says_why_it_has_no_counter(void **state) {
    (void)state;
    HB_SCOPED_ARENA(arena);
    const hb_gpu old = {.uuid = "GPU-old"};
    hb_nvml *nvml;
    double joules;
    assert_fails(hb_nvml_open(&arena, "/absent.so", &old, &nvml), HB_UNAVAILABLE, "/absent.so");
    assert_fails(hb_nvml_open(&arena, "libc.so.6", &old, &nvml), HB_UNAVAILABLE, "not NVML");
    assert_fails(hb_nvml_open(&arena, FAKE_NVML, &(hb_gpu){.uuid = "GPU-0"}, &nvml), HB_UNAVAILABLE,
                 "Not Found");
    assert_ok(hb_nvml_open(&arena, FAKE_NVML, &old, &nvml));
    assert_fails(hb_nvml_joules(nvml, &joules), HB_UNAVAILABLE, "Not Supported");
}

static void nvml_gives_what_an_old_driver_knows(void **state) {
    (void)state;
    HB_SCOPED_ARENA(arena);
    hb_nvml *nvml;
    hb_gpu_state gpu;
    assert_ok(hb_nvml_open(&arena, FAKE_NVML, &(hb_gpu){.uuid = "GPU-old"}, &nvml));
    hb_nvml_state(nvml, &gpu);
    assert_true(gpu.hot && gpu.processes == 2 && gpu.watts_limit == 250 && gpu.default_watts_limit == 0);
    assert_ok(
        hb_nvml_open(&arena, FAKE_NVML, &(hb_gpu){.uuid = "MIG-slice", .pci_id = "0000:07:00.0"}, &nvml));
    hb_nvml_state(nvml, &gpu);
    assert_true(!gpu.hot && !gpu.braked && gpu.processes == 0);
    assert_fails(hb_nvml_joules(nvml, &(double){0}), HB_UNAVAILABLE, "whole card");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        hb_test_with_sysfs(rapl_takes_packages_and_memory_once),
        hb_test_with_sysfs(rapl_counts_through_every_wrap),
        hb_test_with_sysfs(one_unreadable_package_leaves_no_rapl),
        hb_test_with_sysfs(hwmon_takes_a_node_meter_or_the_named_sensor),
        hb_test_with_sysfs(a_wrong_sensor_name_is_refused),
        cmocka_unit_test(nvml_says_why_it_has_no_counter),
        cmocka_unit_test(nvml_gives_what_an_old_driver_knows),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
