#include "harness/worker/contender.h"

#include "algos/outside.h"
#include "harness/answer_folder.h"
#include "harness/contenders/child.h"
#include "harness/contenders/choice.h"
#include "harness/contenders/reference.h"
#include "harness/machine/blas.h"
#include "harness/system/scratch.h"
#include "variants/exec.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

enum { PROTOCOL_VERSION = 1, LONGEST_PHASE = 31 };

typedef struct hb_contender {
    hb_child *child;
    char *folder;
    int phase_count; /* names stay in one place from run to run, since the recorder keeps them */
    char phases[HB_MAX_PHASES][LONGEST_PHASE + 1];
} hb_contender;

static hb_status make_folder(hb_arena *arena, const char *parent, const char *name, char **path) {
    HB_TRY(hb_arena_printf(arena, path, "%s/%s", parent, name));
    hb_remove_tree(*path);
    return mkdir(*path, 0700) == 0 ? HB_OK : HB_FAIL(HB_FAILED, "cannot make %s: %s", *path, strerror(errno));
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
    if (train->labels && job->algorithm->role != HB_CLUSTERER) {
        HB_TRY(write_input(folder, (hb_array){"labels", HB_INT32, train->rows, 0, (void *)train->labels}));
    }
    if (!job->algorithm->outside->start) {
        return HB_OK;
    }
    HB_SCOPED_ARENA(scratch);
    hb_answer start;
    HB_TRY(hb_reference_start(job->algorithm, &job->shard, &scratch, &start));
    for (int i = 0; i < start.array_count; i++) {
        HB_TRY(write_input(folder, start.arrays[i]));
    }
    return HB_OK;
}

static hb_status write_problem(const hb_job *job, const char *folder) {
    const hb_problem *whole = &job->shard;
    json_t *problem;
    HB_TRY(hb_json_own(job->arena,
                       json_pack("{si ss sI sI sI si sO sO sO}", "protocol", PROTOCOL_VERSION, "algorithm",
                                 job->algorithm->name, "rows", (json_int_t)whole->train.rows, "cols",
                                 (json_int_t)whole->train.cols, "test_rows", (json_int_t)whole->test.rows,
                                 "classes", job->algorithm->role == HB_CLUSTERER ? 0 : whole->classes, "seed",
                                 json_object_get(job->planned, "seed"), "threads",
                                 json_object_get(job->planned, "threads"), "params",
                                 json_object_get(job->planned, "params")),
                       &problem));
    HB_TRY(hb_json_save(folder, "problem.json", problem));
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
    const int threads = (int)hb_json_integer(job->planned, "threads");
    char *count, **words;
    HB_TRY(hb_arena_printf(session, &count, "%d", threads));
    for (size_t i = 0; i < HB_COUNT(thread_counts); i++) {
        setenv(thread_counts[i], count, 1);
    }
    hb_blas_widen_for_children(hb_cpu_vectors());
    if (json_object_get(job->plan, "gpu")) {
        hb_gpu gpu; /* asking starts CUDA here, which reads the variable only then */
        HB_TRY(hb_gpu_describe((int)hb_json_integer(job->plan, "gpu"), &gpu));
        setenv("CUDA_VISIBLE_DEVICES", gpu.uuid, 1);
    }
    HB_TRY(hb_contender_words(session, hb_json_text(job->planned, "contender"), threads, contender->folder,
                              &words));
    return hb_child_start(session, words, job->folder, &contender->child);
}

hb_status hb_contender_open(hb_job *job, hb_arena *session, bool *uses_gpu) {
    if (!job->algorithm->outside) {
        return HB_FAIL(HB_UNAVAILABLE, "%s takes no contenders", job->algorithm->name);
    }
    HB_TRY(HB_NEW(job->arena, job->contender, 1));
    HB_TRY(make_folder(job->arena, job->folder, "problem", &job->contender->folder));
    HB_TRY(write_problem(job, job->contender->folder));
    HB_TRY(start_child(job, session, job->contender));
    char line[HB_LINE_BYTES];
    HB_TRY(hb_child_listen(job->contender->child, line));
    *uses_gpu = strcmp(line, "ready gpu") == 0;
    return *uses_gpu || strcmp(line, "ready") == 0 ? HB_OK : refuse(line, "ready");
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
hb_status hb_contender_run(hb_contender *contender, hb_timing *timing) {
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

hb_status hb_contender_collect(hb_job *job) {
    hb_child *child = job->contender->child;
    char *folder, line[HB_LINE_BYTES];
    HB_TRY(make_folder(job->arena, job->contender->folder, "answer", &folder));
    job->outside_answer = folder;
    HB_TRY(hb_child_tell(child, "write"));
    HB_TRY(hb_child_listen(child, line));
    return strcmp(line, "done") == 0 ? hb_child_finish(child) : refuse(line, "done");
}
