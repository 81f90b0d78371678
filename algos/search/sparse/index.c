/* Builds an index on the host, a panel to a thread: first their sizes, then their contents. */
#include "algos/search/sparse/index.h"
#include "variants/threads.h"

#include <string.h>

typedef struct {
    const hb_matrix *rows;
    hb_index_design design;
    hb_sparse_index *index;
    hb_index_panel *panels;
    hb_row_traits *traits; /* of each panel */
    hb_slot *tables;       /* one for each thread, while the panels' own have no size yet */
    int64_t table_slots;
    hb_index_panel end; /* where a panel after the last would start */
} builder;

static int64_t entries_of(const builder *build, const hb_index_panel *panel) {
    return build->rows->offsets[panel->first + panel->rows] - build->rows->offsets[panel->first];
}

/* A table stays at most half full. */
static int64_t slots_for(int64_t columns) {
    return 2 * columns + 1;
}

static int64_t least_in_head(const builder *build, const hb_index_panel *panel) {
    return hb_round_up(panel->rows, HB_STRIP) / build->design.head_share;
}

static void count_columns(const builder *build, const hb_index_panel *panel, hb_slot *slots,
                          int64_t slot_count) {
    const hb_entry *entries = hb_matrix_row(build->rows, panel->first).entries;
    memset(slots, 0, (size_t)slot_count * sizeof *slots);
    for (int64_t i = 0, count = entries_of(build, panel); i < count; i++) {
        hb_slot *slot = &slots[hb_slot_of(slots, slot_count, entries[i].column)];
        slot->column = entries[i].column;
        slot->count++;
    }
}

static void join_traits(hb_row_traits *all, hb_row_traits one) {
    *all = (hb_row_traits){fmax(all->norm, one.norm), hb_max(all->count, one.count),
                           fmaxf(all->largest, one.largest), all->fractions || one.fractions,
                           all->negatives || one.negatives};
}

static void survey_panel(void *context, int64_t number, int64_t end, int thread) {
    (void)end;
    const builder *build = context;
    hb_index_panel *panel = &build->panels[number];
    hb_slot *slots = build->tables + thread * build->table_slots;
    const int64_t slot_count = hb_min(slots_for(entries_of(build, panel)), build->table_slots);
    const int64_t least = least_in_head(build, panel);
    count_columns(build, panel, slots, slot_count);
    int64_t columns = 0, frequent = 0;
    for (int64_t i = 0; i < slot_count; i++) {
        columns += slots[i].count > 0;
        frequent += slots[i].count >= least;
    }
    panel->slot_count = slots_for(columns);
    panel->head_count = hb_min(frequent, HB_MOST_HEAD);
    hb_row_traits traits = {0};
    for (int64_t row = panel->first; row < panel->first + panel->rows; row++) {
        join_traits(&traits, hb_traits_of(hb_matrix_row(build->rows, row)));
    }
    build->traits[number] = traits;
}

static hb_status survey(hb_exec *exec, builder *build, int threads) {
    hb_sparse_index *index = build->index;
    for (int64_t number = 0; number < index->panel_count; number++) {
        const int64_t first = number * build->design.panel_rows;
        hb_index_panel *panel = &build->panels[number];
        *panel = (hb_index_panel){.first = first,
                                  .rows = hb_min(build->design.panel_rows, index->rows.rows - first)};
        build->table_slots =
            hb_max(build->table_slots, slots_for(hb_min(entries_of(build, panel), index->rows.cols)));
    }
    HB_TRY(HB_HOST_NEW(exec, build->traits, index->panel_count));
    HB_TRY(HB_HOST_NEW(exec, build->tables, threads * build->table_slots));
    hb_parallel_for(threads, index->panel_count, 1, survey_panel, build);
    for (int64_t number = 0; number < index->panel_count; number++) {
        hb_index_panel *panel = &build->panels[number];
        panel->slots = build->end.slots;
        panel->postings = build->end.postings;
        panel->head = build->end.head;
        build->end.slots += panel->slot_count;
        build->end.postings += entries_of(build, panel);
        build->end.head += panel->head_count * hb_round_up(panel->rows, HB_STRIP);
        join_traits(&index->traits, build->traits[number]);
    }
    hb_free(exec, build->tables);
    hb_free(exec, build->traits);
    if (build->design.scaled && index->traits.largest > 0) {
        index->scale = ldexpf(1, (int)hb_min(30 - ilogbf(index->traits.largest), 100));
    }
    return HB_OK;
}

static void *place_array(char *memory, int64_t *bytes, int64_t count, size_t size) {
    const int64_t start = *bytes;
    *bytes += hb_round_up(count * (int64_t)size, 64);
    return memory ? memory + start : NULL;
}

/* Points the index's arrays into `memory`, and returns the bytes that they take. */
static int64_t lay_out(const builder *build, void *memory) {
    hb_sparse_index *index = build->index;
    const int64_t rows = index->rows.rows;
    int64_t bytes = 0;
    index->memory = memory;
    index->rows.offsets = place_array(memory, &bytes, rows + 1, sizeof(int64_t));
    index->rows.entries = place_array(memory, &bytes, build->end.postings, sizeof(hb_entry));
    index->panels = place_array(memory, &bytes, index->panel_count, sizeof(hb_index_panel));
    index->slots = place_array(memory, &bytes, build->end.slots, sizeof(hb_slot));
    index->postings = place_array(memory, &bytes, build->end.postings, sizeof(hb_posting));
    index->head = place_array(memory, &bytes, build->end.head, sizeof(float));
    index->norms = place_array(memory, &bytes, rows, sizeof(double));
    index->halves = place_array(memory, &bytes, hb_round_up(rows, HB_STRIP), sizeof(float));
    return bytes;
}

/* Gives the most frequent columns their places in the head, and each other the end of its postings. */
static void place_columns(const hb_index_panel *panel, hb_slot *slots) {
    int64_t columns_with[HB_MOST_PANEL_ROWS + 1], least = panel->rows, spare = panel->head_count;
    memset(columns_with, 0, (size_t)(panel->rows + 1) * sizeof *columns_with);
    for (int64_t i = 0; i < panel->slot_count; i++) {
        columns_with[slots[i].count]++;
    }
    for (; columns_with[least] < spare; least--) {
        spare -= columns_with[least];
    }
    int32_t head = 0, postings = 0;
    for (hb_slot *slot = slots; slot < slots + panel->slot_count; slot++) {
        if (slot->count > least || (slot->count == least && spare-- > 0)) {
            *slot = (hb_slot){slot->column, head++, HB_IN_HEAD};
        } else {
            slot->start = postings += slot->count;
        }
    }
}

static void copy_rows(const builder *build, const hb_index_panel *panel) {
    const hb_sparse_index *index = build->index;
    float *halves = (float *)index->halves;
    memset(halves + panel->first, 0, (size_t)hb_round_up(panel->rows, HB_STRIP) * sizeof *halves);
    for (int64_t row = panel->first; row < panel->first + panel->rows; row++) {
        const hb_sparse_row own = hb_matrix_row(build->rows, row);
        const int64_t start = build->rows->offsets[row] - build->rows->offsets[0];
        double norm = 0;
        for (int64_t i = 0; i < own.count; i++) {
            ((hb_entry *)index->rows.entries)[start + i] = own.entries[i];
            norm = hb_plus_square(norm, own.entries[i].value);
        }
        ((int64_t *)index->rows.offsets)[row] = start;
        ((double *)index->norms)[row] = norm;
        halves[row] = build->design.scaled ? (float)(norm / 2 * index->scale * index->scale) : 0;
    }
}

static void fill_panel(void *context, int64_t number, int64_t end, int thread) {
    (void)end;
    (void)thread;
    const builder *build = context;
    const hb_sparse_index *index = build->index;
    const hb_index_panel *panel = &build->panels[number];
    hb_slot *slots = (hb_slot *)index->slots + panel->slots;
    hb_posting *postings = (hb_posting *)index->postings + panel->postings;
    float *head = (float *)index->head;
    ((hb_index_panel *)index->panels)[number] = *panel;
    copy_rows(build, panel);
    count_columns(build, panel, slots, panel->slot_count);
    place_columns(panel, slots);
    memset(head + panel->head, 0,
           (size_t)(panel->head_count * hb_round_up(panel->rows, HB_STRIP)) * sizeof *head);
    for (int32_t row = (int32_t)panel->rows - 1; row >= 0; row--) {
        const hb_sparse_row own = hb_matrix_row(build->rows, panel->first + row);
        for (int64_t i = 0; i < own.count; i++) {
            hb_slot *slot = &slots[hb_slot_of(slots, panel->slot_count, own.entries[i].column)];
            const float value = own.entries[i].value * index->scale;
            if (slot->count == HB_IN_HEAD) {
                head[hb_head_of_row(panel, row) + slot->start * HB_STRIP] = value;
            } else {
                postings[--slot->start] = (hb_posting){row, value};
            }
        }
    }
}

hb_status hb_sparse_index_build(hb_exec *exec, const hb_matrix *rows, hb_index_design design,
                                hb_sparse_index *index) {
    const hb_exec_options *options = hb_exec_options_of(exec);
    *index = (hb_sparse_index){
        .rows = *rows, .scale = 1, .panel_count = hb_divide_up(rows->rows, design.panel_rows)};
    const int threads = (int)hb_max(1, hb_min(options->threads, index->panel_count));
    builder build = {.rows = rows, .design = design, .index = index};
    HB_TRY(HB_HOST_NEW(exec, build.panels, index->panel_count));
    HB_TRY(survey(exec, &build, threads));

    const int64_t bytes = lay_out(&build, NULL);
    char *host, *device;
    HB_TRY(HB_HOST_NEW(exec, host, bytes));
    lay_out(&build, host);
    hb_parallel_for(threads, index->panel_count, 1, fill_panel, &build);
    ((int64_t *)index->rows.offsets)[rows->rows] = build.end.postings;
    hb_free(exec, build.panels);
    if (design.for_kernels && options->variant->device != HB_DEVICE_HOST) {
        HB_TRY(HB_DEVICE_NEW(exec, device, bytes));
        HB_TRY(hb_upload(exec, device, host, bytes));
        lay_out(&build, device);
        hb_free(exec, host);
    }
    return HB_OK;
}
