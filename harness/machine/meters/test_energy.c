/* Runs alone, and with an argument as three MPI ranks. A run spends so much more than a second of idling
 * that no stall of the machine can move the results past their tolerances. */
#include "core/testing.h"
#include "harness/machine/meters/energy.h"
#include "harness/machine/meters/fake_nvml.h"
#include "harness/machine/meters/fake_sysfs.h"
#include "harness/machine/meters/sharing.h"

#include <unistd.h>

enum { GPU_JOULES = 100000, CPU_JOULES = 7 };

static hb_comm comm;
static const hb_gpu good = {.uuid = "GPU-good", .pci_id = "0000:01:00.0"};

typedef struct {
    const char *sysfs, *sensor;
    double deadline;
    int64_t runs;
    long first_reads, reads; /* of the GPU's counter, before the first run and the last */
    bool fails;
} workload;

static hb_status run(void *context) {
    workload *work = context;
    work->reads = fake_nvml_reads();
    work->first_reads = work->runs++ ? work->first_reads : work->reads;
    usleep(10000 * (1 + comm.rank));
    fake_nvml_spend(GPU_JOULES);
    hb_fake_sysfs_write(work->sysfs, "class/powercap/intel-rapl:0/energy_uj", "%ld",
                        (long)work->runs * CPU_JOULES * 1000000);
    return work->fails ? HB_FAIL(HB_FAILED, "the run failed") : HB_OK;
}

static void add_package(const char *sysfs) {
    hb_fake_sysfs_write(sysfs, "class/powercap/intel-rapl:0/name", "package-0");
    hb_fake_sysfs_write(sysfs, "class/powercap/intel-rapl:0/energy_uj", "0");
}

static void add_board(const char *sysfs, int interval_ms) {
    hb_fake_sysfs_write(sysfs, "class/hwmon/hwmon0/name", "board");
    hb_fake_sysfs_write(sysfs, "class/hwmon/hwmon0/power1_average", "300000000");
    hb_fake_sysfs_write(sysfs, "class/hwmon/hwmon0/update_interval", "%d", interval_ms);
}

static hb_status measure(hb_arena *arena, workload *work, const hb_gpu *gpu, double cpu_watts,
                         hb_energy *energy) {
    const hb_meter_options options = {
        .sysfs = work->sysfs, .nvml = FAKE_NVML, .cpu_watts = cpu_watts, .power_sensor = work->sensor};
    return hb_energy_measure(
        arena, &options, &comm,
        &(hb_energy_work){
            .run = run, .context = work, .seconds = 0.5, .gpu = gpu, .deadline = work->deadline},
        energy);
}

static void assert_reading(const hb_energy *energy, int index, const char *source, double joules) {
    HB_REQUIRE(index < energy->count, "no reading from %s", source);
    assert_string_equal(energy->readings[index].source, source);
    assert_near(energy->readings[index].joules, joules, 1e-3 * joules);
}

static void without_meters_nothing_runs(void **state) {
    HB_SCOPED_ARENA(arena);
    workload work = {.sysfs = *state};
    hb_energy energy;
    assert_ok(measure(&arena, &work, &(hb_gpu){.uuid = "GPU-old"}, 0, &energy));
    assert_int_equal(energy.count, 0);
    assert_ok(measure(&arena, &work, NULL, 65, &energy));
    assert_int_equal(work.runs, 0);
    assert_int_equal(energy.count, 1);
    assert_reading(&energy, 0, "estimate", 32.5);

    const hb_energy_record *record = hb_energy_to_records(&arena, &energy).items[0];
    assert_string_equal(record->covers, "cpu");
    assert_true(isnan(record->idle_watts));
}

static void every_meter_gives_joules_per_run(void **state) {
    HB_SCOPED_ARENA(arena);
    workload work = {.sysfs = *state, .sensor = "board"};
    hb_energy energy;
    add_package(*state);
    hb_fake_sysfs_write(*state, "class/powercap/intel-rapl:0:0/name", "dram");
    hb_fake_sysfs_write(*state, "class/powercap/intel-rapl:0:0/energy_uj", "5");
    add_board(*state, 50);
    fake_nvml_spend(GPU_JOULES); /* the last timed run, which the counter has yet to show */
    assert_ok(measure(&arena, &work, &good, 65, &energy));
    assert_int_equal(energy.runs, work.runs);
    assert_true(energy.seconds >= 1);
    assert_int_equal(work.reads, work.first_reads);
    assert_int_equal(energy.count, 3);
    assert_reading(&energy, 0, "nvml", GPU_JOULES);
    assert_reading(&energy, 1, "rapl", CPU_JOULES);
    assert_string_equal(energy.readings[2].source, "hwmon");
    assert_near(log2(energy.readings[2].joules), log2(300 * energy.seconds / (double)energy.runs), 1);
    assert_near(log10(energy.readings[0].idle_watts), log10(FAKE_NVML_IDLE_WATTS), 1);
    assert_near(energy.readings[2].idle_watts, 300, 1e-3);
}

static void counters_that_stand_still_measure_nothing(void **state) {
    HB_SCOPED_ARENA(arena);
    workload work = {.sysfs = *state};
    hb_energy energy;
    hb_fake_sysfs_write(*state, "class/powercap/intel-rapl:1/name", "package-1");
    hb_fake_sysfs_write(*state, "class/powercap/intel-rapl:1/energy_uj", "0");
    add_package(*state);
    assert_ok(measure(&arena, &work, &(hb_gpu){.uuid = "GPU-stuck"}, 0, &energy));
    assert_int_equal(energy.count, 0);
}

static void without_a_run_only_the_estimate_is_given(void **state) {
    HB_SCOPED_ARENA(arena);
    const hb_meter_options options = {.sysfs = *state, .nvml = FAKE_NVML, .cpu_watts = 65};
    hb_energy energy;
    add_package(*state);
    assert_ok(
        hb_energy_measure(&arena, &options, &comm, &(hb_energy_work){.seconds = 0.5, .gpu = &good}, &energy));
    assert_int_equal(energy.count, 1);
    assert_reading(&energy, 0, "estimate", 32.5);
}

static void a_slow_sensor_never_overruns_the_deadline(void **state) {
    HB_SCOPED_ARENA(arena);
    workload work = {.sysfs = *state, .sensor = "board", .deadline = hb_now() + 20};
    hb_energy energy;
    add_board(*state, 8000);
    assert_ok(measure(&arena, &work, NULL, 0, &energy));
    assert_int_equal(work.runs + energy.count, 0);
    assert_non_null(strstr(energy.warning, "raise --timeout"));
}

static void slices_share_no_memory_and_get_no_joules(void **state) {
    HB_SCOPED_ARENA(arena);
    const hb_place places[] = {{.has_gpu = true, .gpu = {.uuid = "MIG-a", .pci_id = "0000:07:00.0"}},
                               {.has_gpu = true, .gpu = {.uuid = "MIG-b", .pci_id = "0000:07:00.0"}}};
    workload work = {.sysfs = *state};
    hb_energy energy;
    assert_int_equal(hb_places_on_gpu(places, 2, places), 1);
    assert_ok(measure(&arena, &work, &places[0].gpu, 0, &energy));
    assert_int_equal(energy.count, 0);
}

static void a_failed_run_fails_the_measurement(void **state) {
    HB_SCOPED_ARENA(arena);
    workload work = {.sysfs = *state, .fails = true};
    hb_energy energy;
    add_package(*state);
    assert_fails(measure(&arena, &work, NULL, 0, &energy), HB_FAILED, "the run failed");
}

static void ranks_count_each_gpu_and_host_once(void **state) {
    HB_SCOPED_ARENA(arena);
    static const hb_gpu other = {.uuid = "GPU-other", .pci_id = "0000:07:00.0"};
    workload work = {.sysfs = *state};
    hb_energy energy;
    add_package(*state);
    assert_ok(measure(&arena, &work, comm.rank < 2 ? &good : &other, 0, &energy));
    double all_runs = (double)work.runs;
    hb_comm_sum(&comm, &all_runs, 1);
    assert_near(all_runs, 3 * work.runs, 0);
    assert_int_equal(energy.count, 3);
    assert_reading(&energy, 0, "nvml", GPU_JOULES);
    assert_reading(&energy, 1, "rapl", CPU_JOULES);
    assert_reading(&energy, 2, "nvml", GPU_JOULES);
    assert_int_equal(energy.readings[2].rank, 2);
}

static void one_unmetered_gpu_voids_the_others(void **state) {
    HB_SCOPED_ARENA(arena);
    static const hb_gpu old = {.uuid = "GPU-old"};
    workload work = {.sysfs = *state};
    hb_energy energy;
    assert_ok(measure(&arena, &work, comm.rank == 1 ? &good : &old, 65, &energy));
    assert_true(work.runs > 0);
    assert_int_equal(energy.count, 1);
    assert_reading(&energy, 0, "estimate", 32.5);
}

int main(int argc, char **argv) {
    (void)argv;
    const struct CMUnitTest alone[] = {
        hb_test_with_sysfs(without_meters_nothing_runs),
        hb_test_with_sysfs(every_meter_gives_joules_per_run),
        hb_test_with_sysfs(counters_that_stand_still_measure_nothing),
        hb_test_with_sysfs(without_a_run_only_the_estimate_is_given),
        hb_test_with_sysfs(a_slow_sensor_never_overruns_the_deadline),
        hb_test_with_sysfs(slices_share_no_memory_and_get_no_joules),
        hb_test_with_sysfs(a_failed_run_fails_the_measurement),
    };
    const struct CMUnitTest together[] = {
        hb_test_with_sysfs(ranks_count_each_gpu_and_host_once),
        hb_test_with_sysfs(one_unmetered_gpu_voids_the_others),
    };
    if (hb_comm_open(argc > 1, &comm) != HB_OK) {
        return EXIT_FAILURE;
    }
    const int failures =
        argc > 1 ? cmocka_run_group_tests(together, NULL, NULL) : cmocka_run_group_tests(alone, NULL, NULL);
    hb_comm_close(&comm);
    return failures;
}
