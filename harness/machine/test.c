#include "core/testing.h"
#include "harness/machine/build.h"
#include "harness/machine/conditions.h"
#include "harness/machine/cores.h"
#include "harness/machine/host.h"
#include "harness/machine/load.h"
#include "harness/machine/meters/fake_sysfs.h"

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
    HB_SCOPED_ARENA(arena);
    hb_host *before, *after;
    cpu_set_t all, one;
    hb_affinity(&all);
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    assert_ok(hb_host_describe(&arena, &before));
    assert_int_equal(sched_setaffinity(0, sizeof one, &one), 0);
    assert_ok(hb_host_describe(&arena, &after));
    assert_int_equal(sched_setaffinity(0, sizeof all, &all), 0);
    assert_int_equal(after->cpu.usable_cores, 1);
    assert_int_equal(strlen(after->machine_id), 16);
    assert_string_equal(before->machine_id, after->machine_id);
}

/* Each letter of `gpus` is the model of one. */
static const char *hardware(hb_arena *arena, int64_t cores, int64_t usable, const char *gpus) {
    hb_host host = {.cpu = {.cores = cores, .usable_cores = usable}};
    for (const char *model = gpus; *model; model++) {
        HB_ADD(arena, host.gpus,
               HB_MAKE(arena, hb_gpu_record, .name = hb_format(arena, "%c", *model), .uuid = model));
    }
    return hb_hardware_id(arena, &host);
}

static void hardware_is_models_and_counts(void **state) {
    (void)state;
    HB_SCOPED_ARENA(arena);
    assert_string_equal(hardware(&arena, 8, 8, "AB"), hardware(&arena, 8, 2, "BA"));
    assert_string_not_equal(hardware(&arena, 8, 8, ""), hardware(&arena, 16, 8, ""));
    assert_string_not_equal(hardware(&arena, 8, 8, "A"), hardware(&arena, 8, 8, "AA"));
}

static void the_build_is_described(void **state) {
    (void)state;
    HB_SCOPED_ARENA(arena);
    hb_build *build;
    assert_ok(hb_build_describe(&arena, &build));
    assert_int_equal(strlen(build->build_id), 16);
    assert_non_null(strstr(hb_values_get(build->libraries, "openblas").text, "OpenBLAS"));
    assert_ptr_equal(build->git_commit, hb_git_commit);
}

/* One second on two CPUs, in which a case ran for 0.6 s. */
static bool disturbed(double waiting, double turns, double busy, double stolen) {
    const hb_load after = {1, 0.6, waiting, turns, busy, stolen, 2};
    return hb_kept_waiting(&(hb_load){0}, &after, after.running);
}

static void only_waiting_for_others_is_a_disturbance(void **state) {
    (void)state;
    assert_true(disturbed(0.4, 100, 2, 0));
    assert_true(disturbed(0, 100, 0.6, 0.8));
    assert_false(disturbed(0.05, 100, 2, 0));  /* the others had a core of their own */
    assert_false(disturbed(0.4, 100, 0.6, 0)); /* its threads waited for one another */
    assert_false(disturbed(0.4, 4000, 2, 0));  /* it woke often */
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
    HB_SCOPED_ARENA(arena);
    hb_texts warnings = {0};
    hb_conditions_judge(&arena, spoiled->ranks, spoiled->places, 2, &warnings);
    assert_int_equal(warnings.count, words != NULL);
    HB_EACH (warning, warnings) {
        HB_REQUIRE(words && strstr(warning, words), "\"%s\" was not expected", warning);
    }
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
        cmocka_unit_test(only_waiting_for_others_is_a_disturbance),
        cmocka_unit_test(each_fault_draws_one_warning),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
