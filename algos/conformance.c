#include "algos/conformance.h"
#include "algos/opencl/program.h"
#include "datasets/dataset.h"
#include "variants/exec.h"

#include <fnmatch.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { THREADS = 3, SIM_TILE_ROWS = 37, GPU_TILE_ROWS = 701 };

static struct {
    bool gpu, once, opencl;
    hb_opencl_options program;
    hb_exec *exec; /* kept open between OpenCL runs */
    hb_comm comm;
    hb_arena arena;
    uint64_t runs;
} target;

hb_arena *hb_test_arena(void) {
    return &target.arena;
}

static int release_arena(void **state) {
    (void)state;
    hb_arena_release(&target.arena);
    return 0;
}

static size_t select_tests(struct CMUnitTest *tests, size_t count, const char *pattern) {
    size_t selected = 0;
    for (size_t i = 0; i < count; i++) {
        if (fnmatch(pattern, tests[i].name, FNM_EXTMATCH) == 0) {
            tests[selected] = tests[i];
            tests[selected++].teardown_func = release_arena;
        }
    }
    return selected;
}

/* The file has no name, so that nothing is left behind. */
static hb_status use_saved_binary(void) {
    static char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", memfd_create("kernels", 0));
    HB_TRY(hb_opencl_save(&target.program, path));
    target.program.binary = path;
    return HB_OK;
}

int hb_conformance_main(int argc, char **argv, struct CMUnitTest *tests, size_t count) {
    const char *name = argc > 1 ? argv[1] : "sim";
    const bool mpi = strncmp(name, "mpi-", 4) == 0;
    target.gpu = strstr(name, "gpu");
    target.once = strstr(name, "once");
    target.opencl = strstr(name, "opencl");
    target.program.files = hb_opencl_files;
    count = select_tests(tests, count, argc > 2 ? argv[2] : "!(large_*|slow_*)");
    const hb_variant *variant;
    if (hb_variant_find(target.opencl ? "opencl"
                        : mpi         ? "mpi-cuda"
                                      : "cuda",
                        &variant) != HB_OK ||
        hb_variant_available(variant, !target.gpu) != HB_OK || hb_comm_open(mpi, &target.comm) != HB_OK) {
        printf("skipped: %s\n", hb_error());
        return HB_TEST_SKIPPED;
    }
    hb_opencl_device device;
    if (target.opencl && hb_opencl_choose(&target.program, &device) == HB_OK) {
        printf("on %s (%s)\n", device.name, device.platform);
    }
    if (strstr(name, "binary") && use_saved_binary() != HB_OK) {
        printf("%s\n", hb_error());
        return EXIT_FAILURE;
    }
    if (target.comm.ranks > 1) {
        setenv("CMOCKA_TEST_ABORT", "1", 1); /* a rank that went on to the next test would hang the others */
    }
    if (target.comm.rank > 0 && !freopen("/dev/null", "w", stdout)) {
        return EXIT_FAILURE;
    }
    const int failures = _cmocka_run_group_tests(name, tests, count, NULL, NULL);
    hb_exec_close(target.exec);
    hb_comm_close(&target.comm);
    return failures || count == 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

hb_problem hb_test_problem(const hb_algorithm *algorithm, hb_matrix train, int classes, const char *params) {
    hb_problem problem = {
        .train = train, .classes = classes, .seed = 1, .params = hb_params_defaults(algorithm->params)};
    char *words;
    assert_ok(hb_arena_printf(&target.arena, &words, "%s", params));
    while (words && *words) {
        char *value = strsep(&words, " ");
        const char *name = strsep(&value, "=");
        assert_ok(hb_params_parse(&problem.params, name, value));
    }
    return problem;
}

hb_problem hb_test_dataset(const hb_algorithm *algorithm, const char *data, const char *params) {
    hb_dataset dataset = {0};
    const hb_status status = hb_dataset_load(&target.arena, &(hb_dataset_request){.data = data}, &dataset);
    if (status == HB_UNAVAILABLE) {
        skip();
    }
    assert_ok(status);
    hb_problem problem = hb_test_problem(algorithm, dataset.train, dataset.class_count, params);
    problem.test = dataset.test;
    return problem;
}

hb_matrix hb_test_sparse_twin(hb_matrix dense) {
    if (!dense.values) {
        return dense;
    }
    int64_t *offsets, count = 0;
    hb_entry *entries;
    assert_ok(HB_NEW(&target.arena, offsets, dense.rows + 1));
    assert_ok(HB_NEW(&target.arena, entries, dense.rows * dense.cols));
    for (int64_t i = 0; i < dense.rows * dense.cols; i++) {
        if (dense.values[i] != 0) {
            entries[count++] = (hb_entry){(int32_t)(i % dense.cols), dense.values[i]};
        }
        offsets[i / dense.cols + 1] = count;
    }
    dense.values = NULL;
    dense.offsets = offsets;
    dense.entries = entries;
    return dense;
}

static int threads_for(bool large) {
    return large             ? (int)hb_max(1, sysconf(_SC_NPROCESSORS_ONLN) / target.comm.ranks)
           : target.comm.mpi ? 1
                             : THREADS;
}

int hb_test_setups(bool whole_tiles, hb_exec_options *setups) {
    int count = 0;
    for (const hb_variant *variant = hb_variants; variant->name; variant++) {
        const bool host = variant->device == HB_DEVICE_HOST;
        if (variant->textbook || variant->mpi != target.comm.mpi ||
            (variant->device == HB_DEVICE_OPENCL) != target.opencl || (host && target.gpu)) {
            continue;
        }
        const bool ragged = !whole_tiles && variant->feed == HB_FEED_RING;
        setups[count++] = (hb_exec_options){
            .variant = variant,
            .comm = target.comm,
            .threads = host || target.opencl || whole_tiles ? threads_for(whole_tiles) : 1,
            .sim = !target.gpu,
            .sim_seed = target.runs++,
            .opencl = target.program,
            .tile_rows = !ragged      ? 0
                         : target.gpu ? GPU_TILE_ROWS
                                      : SIM_TILE_ROWS,
        };
    }
    return count;
}

hb_answer hb_test_textbook(const hb_algorithm *algorithm, hb_problem *whole) {
    hb_answer answer = {.arena = &target.arena};
    assert_ok(algorithm->prepare(whole));
    assert_ok(algorithm->textbook(whole, &answer));
    return answer;
}

void hb_assert_rejected(const hb_algorithm *algorithm, const hb_problem *whole, const hb_answer *answer,
                        const char *words) {
    hb_verdict verdict;
    assert_ok(hb_algorithm_check(algorithm, whole, answer, 1, &verdict));
    HB_REQUIRE(strstr(verdict.wrong, words), "the verdict \"%s\" lacks \"%s\"", verdict.wrong, words);
}

typedef struct {
    const hb_algorithm *algorithm;
    hb_problem whole;
    hb_trial trial;
    const char *first; /* the variant whose signature the others must share */
    hb_signature signature;
    uint64_t
        passed; /* the hash of the last answer that passed the check, which the same bits need not again */
} comparison;

static void judge(comparison *evaluation, const char *variant, const hb_answer *answer) {
    const hb_trial *trial = &evaluation->trial;
    HB_REQUIRE(trial->may_not_converge || !answer->unconverged[0], "%s: %s", variant, answer->unconverged);
    if (!answer->unconverged[0] && hb_answer_hash(answer) != evaluation->passed) {
        evaluation->passed = hb_answer_hash(answer);
        hb_verdict verdict;
        assert_ok(hb_algorithm_check(evaluation->algorithm, &evaluation->whole, answer, threads_for(true),
                                     &verdict));
        HB_REQUIRE(!verdict.wrong[0], "%s: %s", variant, verdict.wrong);
        if (!evaluation->first) {
            evaluation->first = variant;
            evaluation->signature = verdict.signature;
        }
        HB_REQUIRE(hb_signatures_agree(&evaluation->signature, &verdict.signature),
                   "%s (%.17g) disagrees with %s (%.17g)", variant, verdict.signature.value,
                   evaluation->first, evaluation->signature.value);
    }
    if (trial->expect) {
        trial->expect(&evaluation->whole, answer, trial->context);
    }
}

/* An OpenCL context and program take longer than most tests, so one serves for as long as it can. */
static hb_exec *open_exec(const hb_exec_options *setup) {
    const hb_exec_options *last = target.exec ? hb_exec_options_of(target.exec) : NULL;
    if (!target.opencl || !last || last->threads != setup->threads ||
        last->device_memory != setup->device_memory) {
        hb_exec_close(target.exec);
        target.exec = NULL;
        assert_ok(hb_exec_open(setup, &target.exec));
    }
    return target.exec;
}

static void evaluate(comparison *evaluation, hb_exec_options setup) {
    const hb_variant *variant = setup.variant;
    const int64_t cap = variant->device != HB_DEVICE_HOST ? evaluation->trial.device_memory : 0;
    const bool must_fail = cap && variant->feed == HB_FEED_RESIDENT;
    if (must_fail && setup.comm.ranks > 1) {
        return; /* a failure on one rank ends all of them */
    }
    hb_problem shard = evaluation->whole;
    shard.train = hb_matrix_shard(shard.train, setup.comm.rank, setup.comm.ranks);
    shard.test = hb_matrix_shard(shard.test, setup.comm.rank, setup.comm.ranks);
    setup.device_memory = cap;
    hb_answer answer;
    hb_timing timing;
    const hb_status status =
        hb_algorithm_run(evaluation->algorithm, open_exec(&setup), &shard, &target.arena, &answer, &timing);
    if (!target.opencl) {
        hb_exec_close(target.exec);
        target.exec = NULL;
    }
    if (must_fail) {
        assert_fails(status, HB_NO_MEMORY, "streaming");
        return;
    }
    if (target.opencl && evaluation->trial.opencl_refusal) {
        assert_fails(status, HB_BAD_INPUT, evaluation->trial.opencl_refusal);
        return;
    }
    HB_REQUIRE(status == HB_OK, "%s: %s", variant->name, hb_error());
    if (cap) {
        assert_in_range(timing.peak_device_bytes, 1, cap);
    }
    if (setup.comm.rank == 0) {
        judge(evaluation, variant->name, &answer);
    }
}

static void evaluate_each_design(comparison *evaluation, hb_exec_options setup) {
    hb_params *params = &evaluation->whole.params;
    const int position = hb_params_find(params->specs, "design");
    for (int design = 0; params->specs[position].choices[design]; design++) {
        params->values[position] = design;
        evaluate(evaluation, setup);
    }
}

static void begin_hearing(comparison *evaluation, hb_problem whole, const char *textbook) {
    assert_ok(evaluation->algorithm->prepare(&whole));
    evaluation->whole = whole;
    evaluation->passed = 0;
    if (!evaluation->trial.large && target.comm.rank == 0) {
        hb_answer answer = {.arena = &target.arena};
        assert_ok(evaluation->algorithm->textbook(&whole, &answer));
        judge(evaluation, textbook, &answer);
    }
}

void hb_conform(const hb_algorithm *algorithm, hb_problem whole, hb_trial trial) {
    comparison evaluation = {.algorithm = algorithm, .trial = trial};
    begin_hearing(&evaluation, whole, "textbook");
    if (trial.sparse_twin) {
        whole.train = hb_test_sparse_twin(whole.train);
        whole.test = hb_test_sparse_twin(whole.test);
        begin_hearing(&evaluation, whole, "textbook on the sparse twin");
    }
    hb_exec_options setups[HB_MAX_SETUPS];
    const int count = hb_test_setups(trial.large || trial.device_memory, setups);
    const bool one_tile = !trial.device_memory && hb_max(whole.train.rows, whole.test.rows) <= GPU_TILE_ROWS;
    for (int i = 0; i < count; i++) {
        if (!(target.once && one_tile && setups[i].variant->feed == HB_FEED_RING)) {
            (target.opencl ? evaluate_each_design : evaluate)(&evaluation, setups[i]);
        }
    }
}
