#include "core/testing.h"
#include "harness/machine/build.h"
#include "harness/machine/conditions.h"
#include "harness/machine/cores.h"
#include "harness/machine/host.h"
#include "harness/meters/fake_sysfs.h"
#include "results/json.h"

static void an_old_kernel_is_replaced_unless_the_user_chose(void **state) {
    (void)state;
    assert_string_equal(hb_blas_replacement("Prescott", HB_VECTORS_AVX512, NULL), "Haswell");
    assert_string_equal(hb_blas_replacement("Barcelona", HB_VECTORS_AVX2, NULL), "Haswell");
    assert_null(hb_blas_replacement("Prescott", HB_VECTORS_AVX512, "Prescott"));
    assert_null(hb_blas_replacement("Prescott", HB_VECTORS_AVX, NULL));
    assert_null(hb_blas_replacement("Zen", HB_VECTORS_AVX512, NULL));
    assert_null(hb_blas_replacement("FutureLake", HB_VECTORS_AVX512, NULL));
}

static void the_tightest_quota_counts(void **state) {
    assert_true(isinf(hb_cpu_quota(*state)));
    hb_fake_sysfs_write(*state, "proc/self/cgroup", "0::/jobs/7/step");
    hb_fake_sysfs_write(*state, "sys/fs/cgroup/jobs/7/step/cpu.max", "max 100000");
    assert_true(isinf(hb_cpu_quota(*state)));
    hb_fake_sysfs_write(*state, "sys/fs/cgroup/jobs/7/cpu.max", "800000 100000");
    hb_fake_sysfs_write(*state, "sys/fs/cgroup/jobs/cpu.max", "250000 100000");
    assert_near(hb_cpu_quota(*state), 2.5, 0);
}

static void a_version_1_quota_counts(void **state) {
    hb_fake_sysfs_write(*state, "proc/self/cgroup", "4:cpuset:/other\n3:cpu,cpuacct:/docker/1");
    hb_fake_sysfs_write(*state, "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000");
    hb_fake_sysfs_write(*state, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "-1");
    assert_true(isinf(hb_cpu_quota(*state)));
    hb_fake_sysfs_write(*state, "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "300000");
    assert_near(hb_cpu_quota(*state), 3, 0);
}

static void affinity_limits_the_cores_but_not_the_identity(void **state) {
    (void)state;
    json_t *before, *after;
    cpu_set_t all, one;
    hb_affinity(&all);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_ok(hb_host_describe(&before));
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_ok(hb_host_describe(&after));
    assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
    assert_near(hb_json_number(json_object_get(after, "cpu"), "usable_cores"), 1, 0);
    assert_int_equal(strlen(hb_json_text(after, "machine_id")), 16);
    assert_string_equal(hb_json_text(before, "machine_id"), hb_json_text(after, "machine_id"));
    json_decref(before);
    json_decref(after);
}

static bool same_hardware(const char *first, const char *second) {
    json_t *a = json_loads(first, 0, NULL), *b = json_loads(second, 0, NULL);
    json_t *a_id = hb_hardware_id(json_array_get(a, 0), json_array_get(a, 1));
    json_t *b_id = hb_hardware_id(json_array_get(b, 0), json_array_get(b, 1));
    const bool same = json_equal(a_id, b_id);
    json_decref(json_pack("[oooo]", a, b, a_id, b_id));
    return same;
}

static void hardware_is_models_and_counts(void **state) {
    (void)state;
    assert_true(same_hardware(
        "[{\"cores\":8,\"usable_cores\":8},[{\"name\":\"A\",\"uuid\":\"1\"},{\"name\":\"B\"}]]",
        "[{\"cores\":8,\"usable_cores\":2},[{\"name\":\"B\"},{\"name\":\"A\",\"uuid\":\"2\"}]]"));
    assert_false(same_hardware("[{\"cores\":8},[]]", "[{\"cores\":16},[]]"));
    assert_false(same_hardware("[{},[{\"name\":\"A\"}]]", "[{},[{\"name\":\"A\"},{\"name\":\"A\"}]]"));
}

static void the_build_is_described(void **state) {
    (void)state;
    json_t *build;
    assert_ok(hb_build_describe(&build));
    assert_int_equal(strlen(hb_json_text(build, "build_id")), 16);
    assert_non_null(strstr(hb_json_text(json_object_get(build, "libraries"), "openblas"), "OpenBLAS"));
    assert_int_equal(json_is_null(json_object_get(build, "git_commit")), hb_git_commit == NULL);
    json_decref(build);
}

/* Two ranks on one host, each with two cores and a GPU of its own. */
typedef struct {
    hb_conditions ranks[2];
    hb_place places[2];
} job;

static job sound_job(void) {
    job sound = {.places = {{"host", true, {.uuid = "A", .pci_id = "a"}},
                            {"host", true, {.uuid = "B", .pci_id = "b"}}}};
    for (int rank = 0; rank < 2; rank++) {
        sound.ranks[rank] = (hb_conditions){
            .optimised = true,
            .threads = 2,
            .cpu_quota = INFINITY,
            .host_blas = true,
            .blas_openmp = true,
            .blas_kernel = "Zen",
            .cpu_vectors = HB_VECTORS_AVX2,
            .holds_gpu = true,
            .gpu = {.processes = 1, .utilisation = 100, .watts_limit = 700, .default_watts_limit = 700}};
        CPU_SET(2 * rank, &sound.ranks[rank].affinity);
        CPU_SET(2 * rank + 1, &sound.ranks[rank].affinity);
    }
    return sound;
}

static void assert_warning(const job *spoiled, const char *words) {
    json_t *warnings = json_array();
    hb_conditions_judge(spoiled->ranks, spoiled->places, 2, warnings);
    assert_int_equal(json_array_size(warnings), words != NULL);
    const char *warning = json_string_value(json_array_get(warnings, 0));
    HB_REQUIRE(!words || strstr(warning, words), "\"%s\" lacks \"%s\"", warning, words);
    json_decref(warnings);
}

/* After these changes to `j`, a sound job, there is one warning with these words, or none for NULL. */
#define assert_spoiled(words, ...)                                                                           \
    do {                                                                                                     \
        job j = sound_job();                                                                                 \
        __VA_ARGS__;                                                                                         \
        assert_warning(&j, words);                                                                           \
    } while (0)

static void each_fault_draws_one_warning(void **state) {
    (void)state;
    assert_spoiled(NULL, j.ranks[0].threads = 1);
    assert_spoiled("debug build", j.ranks[0].optimised = j.ranks[1].optimised = false);
    assert_spoiled("sanitizers", j.ranks[1].sanitized = true);
    assert_spoiled("OPENBLAS_CORETYPE=SkylakeX", j.ranks[1].cpu_vectors = HB_VECTORS_AVX512);
    assert_spoiled(NULL, j.ranks[1].cpu_vectors = HB_VECTORS_AVX512, j.ranks[1].host_blas = false);
    assert_spoiled("libopenblas-openmp-dev", j.ranks[0].blas_openmp = false);
    assert_spoiled("4 threads on 3 usable cores (cgroup quota)", j.ranks[0].cpu_quota = 3.5);
    assert_spoiled("4 threads on 2 usable cores (CPU affinity)", j.ranks[1].affinity = j.ranks[0].affinity);
    assert_spoiled(NULL, j.ranks[1].affinity = j.ranks[0].affinity, j.places[1].hostname[0] = 'g');
    assert_spoiled("3 threads are bound to 2 cores", j.ranks[0].threads = 3, j.ranks[1].threads = 1);
    assert_spoiled("2 ranks share a GPU", j.places[1] = j.places[0], j.ranks[0].gpu.processes = 2);
    assert_spoiled("GPU b is busy", j.ranks[1].gpu.processes = 2);
    assert_spoiled("GPU a is busy", j.ranks[0].holds_gpu = false, j.ranks[0].gpu.processes = 0);
    assert_spoiled("heat", j.ranks[0].gpu.hot = j.ranks[0].gpu.braked = true);
    assert_spoiled("power supply", j.ranks[0].gpu.braked = true);
    assert_spoiled("350 W of its usual 700 W", j.ranks[0].gpu.watts_limit = 350);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_old_kernel_is_replaced_unless_the_user_chose),
        hb_test_with_sysfs(the_tightest_quota_counts),
        hb_test_with_sysfs(a_version_1_quota_counts),
        cmocka_unit_test(affinity_limits_the_cores_but_not_the_identity),
        cmocka_unit_test(hardware_is_models_and_counts),
        cmocka_unit_test(the_build_is_described),
        cmocka_unit_test(each_fault_draws_one_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
