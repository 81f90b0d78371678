/* Makes room for the references' lists, and runs the steps that fill them. */
#include "algos/search/dense/host/product.h"
#include "algos/search/dense/survey.h"

#include <string.h>

/* With no more queries than this, packing the references would take longer than the search. */
enum { FEW_CUDA_QUERIES = 64, FEW_HOST_QUERIES = 12 };
enum { LISTS_PER_REFERENCE = 5, MOST_CENTRE_POSITIONS = 1 << 22 };

#define KERNEL(name)                                                                                         \
    static const hb_kernel name = {#name, hb_##name##_on_host, HB_IF_CUDA(hb_##name##_on_cuda)}

KERNEL(note_moves);
KERNEL(find_copies);
KERNEL(enlist);
KERNEL(pack_references);

/* On CUDA it is part of note_moves. */
static const hb_kernel add_largest_move = {"add_largest_move", hb_add_largest_move_on_host, NULL};

/* On the host, enough for the form that few references take and for the one that many do. */
static int64_t packed_bytes(const hb_exec *exec, int64_t cols) {
    return hb_on_cuda(exec) ? hb_steps_of(cols) * HB_STEP_COLS * 2
                            : hb_max(hb_host_product(cols, 1)->packed_bytes(cols),
                                     hb_host_product(cols, INT32_MAX)->packed_bytes(cols));
}

int64_t hb_position_bytes(const hb_exec *exec, int64_t cols) {
    return packed_bytes(exec, cols) + (int64_t)sizeof(int32_t);
}

/* The costs are those of an H100 and of a server's core. Only their orders of magnitude matter. */
static hb_survey_request request_for(hb_exec *exec, const hb_workload *work, int64_t cols) {
    const double width = (double)cols + 16;
    const int64_t wanted = work->centres ? MOST_CENTRE_POSITIONS : LISTS_PER_REFERENCE * work->references;
    hb_survey_request request = {
        .workload = *work,
        .most_positions = hb_min(wanted, hb_device_room(exec) / 4 / hb_position_bytes(exec, cols)),
        .may_skip_packing =
            !work->centres && work->queries <= (hb_on_cuda(exec) ? FEW_CUDA_QUERIES : FEW_HOST_QUERIES),
    };
    if (hb_on_cuda(exec)) {
        request.costs = (hb_costs){.row = 470,
                                   .probe = 10 + 2000 / width,
                                   .pack = 700,
                                   .measure = 1500,
                                   .launch = 1e10 / width,
                                   .survey = 1.8e5 / width};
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
    return request;
}

/* The zones and their shifts share one allocation, which starts with the shifts. */
static hb_status allocate_frame(hb_exec *exec, int zone_count, hb_frame *frame) {
    const int64_t shifts = zone_count * hb_shift_stride(frame->cols);
    HB_TRY(hb_device_alloc(exec, shifts * (int64_t)sizeof(float) + zone_count * (int64_t)sizeof(hb_zone), 1,
                           &frame->shifts));
    frame->zone_count = zone_count;
    frame->zones = (const hb_zone *)(frame->shifts + shifts);
    return HB_OK;
}

static hb_status upload_frame(hb_exec *exec, const hb_survey *survey, hb_frame *frame) {
    const int64_t shift_bytes = survey->zone_count * hb_shift_stride(frame->cols) * (int64_t)sizeof(float),
                  zone_bytes = survey->zone_count * (int64_t)sizeof(hb_zone);
    char *host;
    HB_TRY(HB_HOST_NEW(exec, host, shift_bytes + zone_bytes));
    HB_TRY(allocate_frame(exec, survey->zone_count, frame));
    memcpy(host, survey->shifts, (size_t)shift_bytes);
    memcpy(host + shift_bytes, survey->zones, (size_t)zone_bytes);
    HB_TRY(hb_upload(exec, (void *)frame->shifts, host, shift_bytes + zone_bytes));
    hb_free(exec, host);
    return HB_OK;
}

/* `copy_bytes` is 0 where copies are not looked for. */
static hb_status allocate_lists(hb_exec *exec, int64_t positions, int64_t copy_bytes, hb_references *set) {
    const int64_t cols = set->frame.cols,
                  stats_bytes = set->frame.zone_count * (int64_t)sizeof(hb_zone_stats);
    void *memory;
    HB_TRY(hb_device_alloc(
        exec, positions * hb_position_bytes(exec, cols) + stats_bytes + copy_bytes + HB_SCRATCH_PADDING, 1,
        &memory));
    set->positions = positions;
    set->packed = hb_take(&memory, positions, (size_t)packed_bytes(exec, cols));
    set->members = hb_take(&memory, positions, sizeof(int32_t));
    set->stats = hb_take(&memory, stats_bytes, 1);
    set->copies = copy_bytes ? memory : NULL;
    return HB_OK;
}

hb_status hb_references_open(hb_exec *exec, const hb_workload *workload, hb_references *set) {
    const int64_t cols = hb_rows_shape(workload->typical)->width;
    const hb_survey_request request = request_for(exec, workload, cols);
    hb_survey survey;
    set->frame.cols = cols;
    set->wanted = workload->wanted;
    HB_TRY(hb_take_survey(exec, &request, &survey));
    HB_TRY(upload_frame(exec, &survey, &set->frame));
    hb_free(exec, survey.shifts);
    set->listed_share = survey.listed_share;
    if (request.may_skip_packing && survey.zone_count == 1 && !survey.copies) {
        return HB_OK;
    }
    const hb_zone *last = &survey.zones[survey.zone_count - 1];
    return allocate_lists(exec, (int64_t)last->first + last->room, survey.copies ? workload->references : 0,
                          set);
}

hb_status hb_references_open_unsurveyed(hb_exec *exec, int64_t queries, hb_references *set) {
    static const hb_kernel centre = {"centre the frame", NULL, HB_IF_CUDA(hb_centre_frame_on_cuda)};
    HB_TRY(allocate_frame(exec, 1, &set->frame));
    HB_TRY(hb_run_small(exec, &(hb_pass){.kernel = &centre, HB_ARGUMENTS(*set)}, 1));
    return queries <= FEW_CUDA_QUERIES
               ? HB_OK
               : allocate_lists(exec, hb_round_up(set->count, HB_TILE_REFERENCES), 0, set);
}

void hb_references_close(hb_exec *exec, hb_references *set) {
    hb_free(exec, set->frame.shifts);
    hb_free(exec, set->packed);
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
    if (!set->packed) {
        return HB_OK;
    }
    hb_device_fill(exec, set->stats, 0, set->frame.zone_count * (int64_t)sizeof(hb_zone_stats));
    if (note) {
        HB_TRY(run_step(exec, (hb_pass){.kernel = &note_moves, HB_ARGUMENTS(*note)}, note->reserved));
    }
    if (note && !hb_on_cuda(exec)) {
        HB_TRY(run_step(exec, (hb_pass){.kernel = &add_largest_move, HB_ARGUMENTS(*note)}, note->reserved));
    }
    if (set->copies) {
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
    const int64_t scratch = hb_on_cuda(exec) ? 0 : hb_staged_row_bytes(set->frame.cols);
    return run_step(exec, (hb_pass){.kernel = &pack_references, HB_ARGUMENTS(*set), .scratch_bytes = scratch},
                    set->positions);
}

/* The pairs of each query with its zone's list. Hamerly's bound may spare some. */
void hb_declare_product(hb_exec *exec, int64_t queries, const hb_references *set) {
    const double cols = (double)set->frame.cols;
    hb_work(exec, hb_on_cuda(exec) ? HB_ARITHMETIC_FLOAT16 : HB_ARITHMETIC_INT16,
            2 * (double)queries * (double)set->count * set->listed_share * cols,
            (double)(queries + set->count) * cols * (hb_on_cuda(exec) && set->packed ? 2 : 4));
}
