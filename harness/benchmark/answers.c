/* A benchmark's answers become a signature, which is stored with its time. One number cannot show a few wrong
 * values among millions, so for hetbench the reals are also saved whole. */
#include "core/files.h"
#include "harness/benchmark/protocol.h"
#include "harness/benchmark/state.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <xxhash.h>

enum { CHUNK = 1 << 16, NPY_HEADER_BYTES = 128 };

static const size_t type_bytes[] = {[HETBENCH_FLOAT32] = 4,
                                    [HETBENCH_FLOAT64] = 8,
                                    [HETBENCH_INT32] = 4,
                                    [HETBENCH_INT64] = 8,
                                    [HETBENCH_BYTES] = 1};

/* No term is negative, so nothing cancels and a relative tolerance holds for the sum as it does for each
 * value. The weight tells positions apart, and the halving signs. */
static double weighted(double value, int64_t position) {
    const double weight = 1 + (double)((uint64_t)position * 0x9E3779B97F4A7C15u >> 11) * 0x1p-53;
    return weight * (value < 0 ? -0.5 * value : value);
}

static hb_status open_answer_file(hetbench_state *state, const char *path) {
    state->answer_file = fopen(path, "wbe");
    if (!state->answer_file) {
        return HB_FAIL(HB_FAILED, "%s: %s", path, strerror(errno));
    }
    fseek(state->answer_file, NPY_HEADER_BYTES, SEEK_SET);
    return hb_arena_own_file(state->arena, state->answer_file);
}

/* Returns the position of a value that is not finite, or -1. */
static int64_t add_reals(hetbench_state *state, const void *values, hetbench_type type, int64_t count) {
    HB_SCOPED_ARENA(scratch);
    double *reals = hb_allocate(&scratch, (size_t)count, sizeof *reals), sum = 0;
    for (int64_t i = 0; i < count; i++) {
        reals[i] = type == HETBENCH_FLOAT32 ? ((const float *)values)[i] : ((const double *)values)[i];
        if (!isfinite(reals[i])) {
            return i;
        }
        sum += weighted(reals[i], state->answer_reals + i);
    }
    state->answer_value += sum;
    state->answer_reals += count;
    if (state->answer_file) {
        fwrite(reals, sizeof *reals, (size_t)count, state->answer_file);
    }
    return -1;
}

static hb_status add_answer(hetbench_state *state, const char *name, const char *values, hetbench_type type,
                            int64_t count) {
    HB_SCOPED_ARENA(scratch);
    const bool real = type == HETBENCH_FLOAT32 || type == HETBENCH_FLOAT64;
    const char *heading = hb_format(&scratch, "%s %" PRId64 " %s", name, count, real ? "real" : "exact");
    state->answer_hash = XXH64(heading, strlen(heading), state->answer_hash);
    state->answered = true;
    if (real && !state->arithmetic) {
        state->arithmetic = type == HETBENCH_FLOAT32 ? "float32" : "float64";
    }
    if (real && !state->answer_file && getenv(HB_ANSWER_VARIABLE)) {
        HB_TRY(open_answer_file(state, getenv(HB_ANSWER_VARIABLE)));
    }
    void *fetched = state->watch.cuda ? hb_allocate(&scratch, CHUNK, type_bytes[type]) : NULL;
    for (int64_t first = 0; first < count && !state->wrong; first += CHUNK) {
        const int64_t length = hb_min(CHUNK, count - first);
        const size_t bytes = (size_t)length * type_bytes[type];
        const void *chunk = values + (size_t)first * type_bytes[type];
        if (fetched) {
            HB_TRY(hb_cuda_fetch(state->watch.cuda, fetched, chunk, bytes));
            chunk = fetched;
        }
        const int64_t bad = real ? add_reals(state, chunk, type, length) : -1;
        state->answer_hash = real ? state->answer_hash : XXH64(chunk, bytes, state->answer_hash);
        state->wrong =
            bad < 0 ? NULL : hb_format(state->arena, "%s[%" PRId64 "] is NaN or infinite", name, first + bad);
    }
    return HB_OK;
}

void hetbench_answer(hetbench_state *state, const char *name, const void *values, hetbench_type type,
                     int64_t count) {
    if (state->stage != HB_AFTER_LOOP) {
        hetbench_fail(state, "hetbench_answer must come after the loop");
    } else if ((size_t)type >= HB_COUNT(type_bytes) || count < 0 || (count && !values)) {
        hetbench_fail(state, hb_format(state->arena,
                                       "the answer %s needs a hetbench_type, values and their count", name));
    } else if (!state->failure) {
        hb_state_check(state, add_answer(state, name, values, type, count));
    }
}

void hb_answers_finish(hetbench_state *state) {
    FILE *file = state->answer_file;
    if (!file) {
        return;
    }
    const char start[] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, NPY_HEADER_BYTES - 10, 0};
    const char *fields =
        hb_format(state->arena, "{'descr': '<f8', 'fortran_order': False, 'shape': (%" PRId64 ",), }",
                  state->answer_reals);
    fseek(file, 0, SEEK_SET);
    fwrite(start, 1, sizeof start, file);
    fprintf(file, "%-*s\n", (int)(NPY_HEADER_BYTES - sizeof start - 1), fields);
    if (fflush(file) != 0 || ferror(file)) {
        hetbench_fail(state, hb_format(state->arena, "the answer could not be saved: %s", strerror(errno)));
    }
}
