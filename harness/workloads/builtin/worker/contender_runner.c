/* The worker's side of the protocol in docs/contenders.md. */
#include "algos/outside.h"
#include "core/system/scratch.h"
#include "core/system/words.h"
#include "harness/machine/blas.h"
#include "harness/machine/usage.h"
#include "harness/workloads/builtin/answer_folder.h"
#include "harness/workloads/builtin/contender/child.h"
#include "harness/workloads/builtin/contender/peers.h"
#include "harness/workloads/builtin/contender/reference.h"
#include "harness/workloads/builtin/worker/job.h"
#include "results/json.h"
#include "variants/exec.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { PROTOCOL_VERSION = 1, LONGEST_PHASE = 31 };

#define START_PHASE "start"

typedef struct {
    hb_child *child;
    char *folder;
    int phase_count; /* names stay in one place from run to run, since the recorder keeps them */
    char phases[HB_MAX_PHASES][LONGEST_PHASE + 1];
} hb_contender;

static hb_status make_folder(hb_arena *arena, const char *parent, const char *name, char **path) {
    HB_TRY(hb_arena_printf(arena, path, "%s/%s", parent, name));
    hb_remove_tree(*path);
    return mkdir(*path, 0700) == 0
               ? HB_OK
               : HB_FAIL(hb_status_of_writing(errno), "cannot make %s: %s", *path, strerror(errno));
}

static hb_status write_input(const char *folder, hb_array array) {
    HB_SCOPED_ARENA(scratch);
    char *path;
    HB_TRY(hb_arena_printf(&scratch, &path, "%s/%s.npy", folder, array.name));
    return hb_array_write(&array, path);
}

/* The labels that an answer is scored by are kept from it. */
static hb_status write_arrays(const hb_job *job, const char *folder) {
    const hb_matrix *train = &job->shard.train, *test = &job->shard.test;
    HB_TRY(write_input(folder,
                       (hb_array){"train", HB_FLOAT32, train->rows, train->cols, (void *)train->values}));
    if (test->rows) {
        HB_TRY(write_input(folder,
                           (hb_array){"test", HB_FLOAT32, test->rows, test->cols, (void *)test->values}));
    }
    if (train->labels && job->known.algorithm->role != HB_CLUSTERER) {
        HB_TRY(write_input(folder, (hb_array){"labels", HB_INT32, train->rows, 0, (void *)train->labels}));
    }
    if (!job->known.algorithm->outside->start) {
        return HB_OK;
    }
    job->one->outcome.given_phase = START_PHASE;
    HB_SCOPED_ARENA(scratch);
    hb_answer start;
    HB_TRY(hb_reference_start(job->known.algorithm, &job->shard, &scratch, &start));
    for (int i = 0; i < start.array_count; i++) {
        HB_TRY(write_input(folder, start.arrays[i]));
    }
    return HB_OK;
}

static hb_status write_problem(const hb_job *job, const char *folder) {
    const hb_problem *whole = &job->shard;
    const hb_case *one = job->one;
    const hb_values problem = HB_VALUES(
        job->arena, hb_integer("protocol", PROTOCOL_VERSION), hb_text("algorithm", one->workload),
        hb_integer("rows", whole->train.rows), hb_integer("cols", whole->train.cols),
        hb_integer("test_rows", whole->test.rows),
        hb_integer("classes", job->known.algorithm->role == HB_CLUSTERER ? 0 : whole->classes),
        hb_integer("seed", one->seed), hb_integer("threads", one->threads), hb_object("params", one->params));
    HB_TRY(hb_json_save(hb_format(job->arena, "%s/problem.json", folder), hb_object(NULL, problem)));
    return write_arrays(job, folder);
}

/* The rest of the line after a first word, or NULL. */
static const char *after(const char *line, const char *word) {
    const size_t length = strlen(word);
    return strncmp(line, word, length) == 0 && (!line[length] || line[length] == ' ')
               ? line + length + (line[length] == ' ')
               : NULL;
}

static hb_status refuse(const char *line, const char *expected) {
    const char *reason = after(line, "unsupported");
    if (reason) {
        return HB_FAIL(HB_UNAVAILABLE, "the contender does not support this case%s%s", *reason ? ": " : "",
                       reason);
    }
    return HB_FAIL(HB_FAILED, "the contender printed '%.80s' in place of '%s'", line, expected);
}

static hb_status start_child(const hb_job *job, hb_arena *session, hb_contender *contender) {
    static const char *const thread_counts[] = {"OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"};
    const hb_case *one = job->one;
    for (size_t i = 0; i < HB_COUNT(thread_counts); i++) {
        setenv(thread_counts[i], hb_format(session, "%d", (int)one->threads), 1);
    }
    hb_blas_widen_for_children(hb_cpu_vectors());
    if (one->plan.gpu >= 0) {
        hb_gpu gpu; /* asking starts CUDA here, which reads the variable only then */
        HB_TRY(hb_gpu_describe((int)one->plan.gpu, &gpu));
        setenv("CUDA_VISIBLE_DEVICES", gpu.uuid, 1);
    }
    hb_texts words;
    HB_TRY(hb_split_and_fill(session, one->command,
                             HB_VALUES(session, hb_integer("ranks", 1), hb_integer("threads", one->threads)),
                             &words));
    HB_TRY(hb_peers_expand(session, words));
    HB_ADD(session, words, contender->folder);
    return hb_child_start(session, words, job->folder, &contender->child);
}

static hb_status open_contender(hb_job *job, hb_arena *session) {
    if (!job->known.algorithm->outside) {
        return HB_FAIL(HB_UNAVAILABLE, "%s takes no contenders", job->one->workload);
    }
    hb_contender *contender = job->opened = hb_allocate(job->arena, 1, sizeof *contender);
    HB_TRY(make_folder(job->arena, job->folder, "problem", &contender->folder));
    HB_TRY(write_problem(job, contender->folder));
    HB_TRY(start_child(job, session, contender));
    job->process = contender->child->process.pid;
    char line[HB_LINE_BYTES];
    HB_TRY(hb_child_listen(contender->child, line));
    if (!hb_same(line, "ready gpu")) {
        job->one->device = NULL;
        return hb_same(line, "ready") ? HB_OK : refuse(line, "ready");
    }
    if (hb_job_choose_gpu(job) == HB_OK) {
        job->one->device = hb_or(job->one->device, job->gpu->name);
    } else {
        hb_job_warn(job, "The contender's GPU was not metered; build hetbench with CUDA.");
    }
    return HB_OK;
}

static hb_status find_phase(hb_contender *contender, const char *name, int *phase) {
    const size_t length = strlen(name);
    if (!length || length > LONGEST_PHASE ||
        strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_-") < length) {
        return HB_FAIL(HB_FAILED, "the contender's phase '%.80s' is not up to %d of a-z, 0-9, _ and -", name,
                       LONGEST_PHASE);
    }
    for (*phase = 0; *phase < contender->phase_count; ++*phase) {
        if (strcmp(contender->phases[*phase], name) == 0) {
            return HB_OK;
        }
    }
    if (*phase == HB_MAX_PHASES) {
        return HB_FAIL(HB_FAILED, "the contender names more than %d phases", HB_MAX_PHASES - 1);
    }
    memcpy(contender->phases[contender->phase_count++], name, length + 1);
    return HB_OK;
}

/* The time before the first phase is named counts as `other`, or as `whole` if none ever is. */
static hb_status run_contender(const hb_job *job, hb_arena *arena, hb_answer *answer, hb_timing *timing) {
    (void)arena, (void)answer; /* it keeps its answer until it is asked for it */
    hb_contender *contender = job->opened;
    double seconds[HB_MAX_PHASES] = {0};
    const double start = hb_now();
    double last = start;
    int phase = -1;
    HB_TRY(hb_child_tell(contender->child, "run"));
    for (bool done = false; !done;) {
        char line[HB_LINE_BYTES];
        HB_TRY(hb_child_listen(contender->child, line));
        const double now = hb_now();
        done = strcmp(line, "done") == 0;
        if (phase < 0) {
            HB_TRY(find_phase(contender, done ? "whole" : "other", &phase));
        }
        seconds[phase] += now - last;
        last = now;
        if (!done) {
            const char *name = after(line, "phase");
            HB_TRY(name ? find_phase(contender, name, &phase) : refuse(line, "done"));
        }
    }
    *timing = (hb_timing){.seconds = last - start, .phase_count = contender->phase_count};
    for (int i = 0; i < contender->phase_count; i++) {
        const char *name = contender->phases[i];
        timing->phases[i] = (hb_phase_time){.name = name, .seconds = seconds[i]};
        timing->compute_seconds +=
            strcmp(name, HB_UPLOAD) == 0 || strcmp(name, HB_DOWNLOAD) == 0 ? 0 : seconds[i];
    }
    return HB_OK;
}

static hb_status collect_answer(hb_job *job) {
    const hb_contender *contender = job->opened;
    hb_child *child = contender->child;
    char *folder, line[HB_LINE_BYTES];
    HB_TRY(make_folder(job->arena, contender->folder, "answer", &folder));
    HB_TRY(hb_child_tell(child, "write"));
    HB_TRY(hb_child_listen(child, line));
    HB_TRY(hb_same(line, "done") ? hb_child_finish(child) : refuse(line, "done"));
    hb_add_metric(job->arena, &job->one->outcome, HB_PEAK_RESIDENT_BYTES, "B",
                  1024.0 * (double)child->process.usage.ru_maxrss);
    hb_values summary;
    return hb_external_read(&job->last_arena, job->known.algorithm, folder, &job->answer, &summary) == HB_OK
               ? HB_OK
               : HB_FAIL(HB_FAILED, "the contender's answer cannot be read: %s", hb_error());
}

const hb_runner hb_contender_runner = {open_contender, run_contender, collect_answer};
