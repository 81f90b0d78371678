/* Makes room for the references' lists, and runs the steps that fill them. */
#include "algos/search/dense/host/product.h"
#include "algos/search/dense/survey.h"

#include <string.h>

enum { LISTS_PER_REFERENCE = 5, MOST_CENTRE_POSITIONS = 1 << 22 };

#define KERNEL(name)                                                                                         \
    static const hb_kernel name = {#name, hb_##name##_on_host, HB_IF_CUDA(hb_##name##_on_cuda)}

KERNEL(note_moves);
KERNEL(find_copies);
KERNEL(enlist);
KERNEL(pack_references);

/* On CUDA it is part of note_moves. */
static const hb_kernel add_largest_move = {"add_largest_move", hb_add_largest_move_on_host, NULL};

static const hb_kernel find_common_copies = {"find_common_copies", NULL,
                                             HB_IF_CUDA(hb_find_common_copies_on_cuda)};

/* On the host, enough for the form that few references take and for the one that many do. */
static int64_t packed_bytes(const hb_exec *exec, int64_t cols) {
    return hb_on_cuda(exec) ? hb_steps_of(cols) * HB_STEP_COLS * 2
                            : hb_max(hb_host_product(cols, 1)->packed_bytes(cols),
                                     hb_host_product(cols, INT32_MAX)->packed_bytes(cols));
}

int64_t hb_position_bytes(const hb_exec *exec, int64_t cols) {
    return packed_bytes(exec, cols) + (int64_t)sizeof(int32_t);
}

/* Whether this is a search for neighbours among wide rows, on CUDA. */
static bool are_wide(const hb_exec *exec, const hb_workload *work, int64_t cols) {
    return hb_on_cuda(exec) && !work->centres && cols >= HB_WIDE_COLS;
}

/* With no more queries than this, packing the references would take longer than the search. */
static int64_t few_queries(const hb_exec *exec, int64_t cols) {
    enum { HOST = 12, NARROW = 64, WIDE = 128, WIDEST = 384 };
    return !hb_on_cuda(exec) ? HOST : cols < HB_WIDE_COLS ? NARROW : cols < 4 * HB_WIDE_COLS ? WIDE : WIDEST;
}

/* The costs are those of an H100 and of a server's core. Only their orders of magnitude matter. */
static hb_survey_request request_for(hb_exec *exec, const hb_workload *work, int64_t cols) {
    const double width = (double)cols + 16;
    const int64_t wanted = work->centres ? MOST_CENTRE_POSITIONS : LISTS_PER_REFERENCE * work->references;
    hb_survey_request request = {
        .workload = *work,
        .most_positions = hb_min(wanted, hb_device_room(exec) / 4 / hb_position_bytes(exec, cols)),
        .may_skip_packing = !work->centres && work->queries <= few_queries(exec, cols),
    };
    if (hb_on_cuda(exec)) {
        request.costs = (hb_costs){.row = 470,
                                   .probe = 10 + 2000 / width,
                                   .pack = 700,
                                   .measure = 1500,
                                   .launch = 1e10 / width,
                                   .survey = 1.8e5 / width};
        request.finds_common_rows = !work->centres;
        request.errors = hb_cuda_errors(cols);
        request.rounding = 2e-4f;
        request.group = HB_TILE_REFERENCES;
        request.second_look = work->centres ? 2 : 0;
        if (work->split) { /* its errors are those of a short row, and a row in doubt needs no second sweep */
            request.errors = hb_cuda_errors(HB_FEW_STEPS * HB_STEP_COLS);
            request.rounding = 0;
            request.costs.measure = 100;
        }
    } else {
        const hb_product *product = hb_host_product(cols, work->references);
        const double threads = hb_exec_options_of(exec)->threads; /* all but one wait for the survey */
        request.costs = (hb_costs){.row = 50,
                                   .probe = 4 + 1200 / width,
                                   .pack = 300,
                                   .measure = 100,
                                   .survey = threads * 80 / width};
        request.errors = product->errors(cols);
        request.rounding = product->usual_rounding(cols);
        request.group = product->group;
    }
    if (are_wide(exec, work, cols)) {
        request.glimpse = true;
        request.costs.row = 120;
        request.costs.probe = 8000 / width;
        request.costs.pack = 600;
        request.costs.measure = 400 + 75000 / width;
        request.rounding = request.may_skip_packing ? 3.5e-4f : request.rounding; /* a scan's first guess */
    }
    return request;
}

/* What a set's memory holds besides its frame and its statistics. */
typedef struct {
    int64_t positions;
    bool packed;
    int64_t roles; /* 0 where copies are not looked for */
} contents;

static hb_status allocate_set(hb_exec *exec, int zone_count, contents held, hb_references *set) {
    hb_frame *frame = &set->frame;
    const int64_t shifts = zone_count * hb_shift_stride(frame->cols);
    const int64_t packed = held.packed ? held.positions * packed_bytes(exec, frame->cols) : 0,
                  frames = shifts * (int64_t)sizeof(float) +
                           zone_count * (int64_t)(sizeof(hb_zone) + sizeof(hb_crowd)),
                  members = held.positions * (int64_t)sizeof(int32_t),
                  stats = zone_count * (int64_t)sizeof(hb_zone_stats),
                  roles = set->only_common ? 2 * held.roles + HB_COMMON_TABLE_BYTES : held.roles;
    HB_TRY(hb_device_alloc(exec, packed + frames + members + stats + roles + HB_SCRATCH_PADDING, 1,
                           &set->memory));
    void *memory = set->memory;
    set->positions = held.positions;
    set->packed = held.packed ? hb_take(&memory, packed, 1) : NULL;
    frame->shifts = hb_take(&memory, frames, 1);
    frame->zone_count = zone_count;
    frame->zones = (const hb_zone *)(frame->shifts + shifts);
    set->members = hb_take(&memory, members, 1);
    set->stats = hb_take(&memory, stats, 1);
    set->copies = held.roles ? memory : NULL;
    return HB_OK;
}

static hb_status upload_frame(hb_exec *exec, const hb_survey *survey, const hb_frame *frame) {
    const int64_t shift_bytes = survey->zone_count * hb_shift_stride(frame->cols) * (int64_t)sizeof(float),
                  zone_bytes = survey->zone_count * (int64_t)sizeof(hb_zone);
    char *host;
    HB_TRY(HB_HOST_NEW(exec, host, shift_bytes + zone_bytes));
    memcpy(host, survey->shifts, (size_t)shift_bytes);
    memcpy(host + shift_bytes, survey->zones, (size_t)zone_bytes);
    HB_TRY(hb_upload(exec, (void *)frame->shifts, host, shift_bytes + zone_bytes));
    hb_free(exec, host);
    return HB_OK;
}

/* The crowds go after the zones. */
static hb_status centre_frames(hb_exec *exec, const hb_crowd *crowds, const hb_references *set) {
    static const hb_kernel centre = {"centre the frames", NULL, HB_IF_CUDA(hb_centre_frames_on_cuda)};
    const hb_frame *frame = &set->frame;
    const hb_centring centring = {*set, (const hb_crowd *)(frame->zones + frame->zone_count)};
    HB_TRY(
        hb_upload(exec, (void *)centring.crowds, crowds, (frame->zone_count - 1) * (int64_t)sizeof *crowds));
    return hb_run_small(exec, &(hb_pass){.kernel = &centre, HB_ARGUMENTS(centring)}, 1);
}

hb_status hb_references_open(hb_exec *exec, const hb_workload *workload, hb_references *set) {
    const int64_t cols = hb_rows_shape(workload->typical)->width;
    const hb_survey_request request = request_for(exec, workload, cols);
    hb_survey survey;
    set->frame.cols = cols;
    set->wanted = workload->wanted;
    HB_TRY(hb_take_survey(exec, &request, &survey));
    set->listed_share = survey.listed_share;
    set->crowded = survey.crowded;
    set->only_common = survey.common_rows && !survey.copies;
    /* Only the scan of wide rows can go by a zone's list. */
    const bool scanned =
        are_wide(exec, workload, cols)
            ? (double)workload->queries * survey.listed_share <= (double)few_queries(exec, cols)
            : request.may_skip_packing && survey.zone_count == 1 && !survey.copies;
    const hb_zone *last = &survey.zones[survey.zone_count - 1];
    const contents held = {.positions =
                               scanned && survey.zone_count == 1 ? 0 : (int64_t)last->first + last->room,
                           .packed = !scanned,
                           .roles = survey.copies || survey.common_rows ? workload->references : 0};
    HB_TRY(allocate_set(exec, survey.zone_count, held, set));
    HB_TRY(request.glimpse ? centre_frames(exec, survey.crowds, set)
                           : upload_frame(exec, &survey, &set->frame));
    hb_free(exec, survey.shifts);
    return HB_OK;
}

hb_status hb_references_open_unsurveyed(hb_exec *exec, int64_t queries, bool framed, hb_references *set) {
    const bool packed = framed && queries > few_queries(exec, set->frame.cols);
    set->only_common = true;
    HB_TRY(allocate_set(
        exec, framed,
        (contents){packed ? hb_round_up(set->count, HB_TILE_REFERENCES) : 0, packed, set->count}, set));
    return framed ? centre_frames(exec, NULL, set) : HB_OK;
}

void hb_references_close(hb_exec *exec, hb_references *set) {
    hb_free(exec, set->memory);
    *set = (hb_references){0};
}

static int64_t copies_scratch(const hb_exec *exec, int64_t references) {
#if HB_HAVE_CUDA
    if (hb_on_cuda(exec)) {
        return hb_copies_scratch_on_cuda(references);
    }
#endif
    (void)exec;
    return hb_copies_scratch_on_host(references);
}

static hb_status run_step(hb_exec *exec, hb_pass pass, int64_t items) {
    return hb_run_small(exec, &pass, hb_on_cuda(exec) ? 1 : items);
}

hb_status hb_references_prepare(hb_exec *exec, hb_references *set, const hb_move_note *note) {
    set->step = hb_scattering_step(set->count);
    if (set->only_common) {
        HB_TRY(run_step(exec, (hb_pass){.kernel = &find_common_copies, HB_ARGUMENTS(*set)}, 1));
    }
    hb_device_fill(exec, set->stats, 0, set->frame.zone_count * (int64_t)sizeof(hb_zone_stats));
    if (note) {
        HB_TRY(run_step(exec, (hb_pass){.kernel = &note_moves, HB_ARGUMENTS(*note)}, note->reserved));
    }
    if (note && !hb_on_cuda(exec)) {
        HB_TRY(run_step(exec, (hb_pass){.kernel = &add_largest_move, HB_ARGUMENTS(*note)}, note->reserved));
    }
    if (set->copies && !set->only_common) {
        const int64_t scratch = copies_scratch(exec, set->count);
        HB_TRY(run_step(exec, (hb_pass){.kernel = &find_copies, HB_ARGUMENTS(*set), .scratch_bytes = scratch},
                        1));
    }
    if (set->few) {
        return HB_OK;
    }
    if (set->frame.zone_count > 1) {
        HB_TRY(run_step(exec, (hb_pass){.kernel = &enlist, HB_ARGUMENTS(*set)}, set->count));
    }
    if (!set->packed) {
        return HB_OK;
    }
    const int64_t scratch = hb_on_cuda(exec) ? 0 : hb_staged_row_bytes(set->frame.cols);
    return run_step(exec, (hb_pass){.kernel = &pack_references, HB_ARGUMENTS(*set), .scratch_bytes = scratch},
                    set->positions);
}

/* The pairs of each query with its zone's list. */
void hb_declare_product(hb_exec *exec, int64_t queries, const hb_references *set) {
    const double cols = (double)set->frame.cols;
    hb_work(exec, hb_on_cuda(exec) ? HB_ARITHMETIC_FLOAT16 : HB_ARITHMETIC_INT16,
            2 * (double)queries * (double)set->count * set->listed_share * cols,
            (double)(queries + set->count) * cols * (hb_on_cuda(exec) && set->packed ? 2 : 4));
}
