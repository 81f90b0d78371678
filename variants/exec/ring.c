/* The streaming feed. Rows stay on the host, and tiles pass through two rotating slots in five stages:
 *
 *     stage (host) -> upload -> compute -> download -> merge (host)
 *
 * A slot has a page-locked buffer for each direction, so the host stages one tile while the bus carries
 * the one before and the device works on the one before that.
 *
 * Staging costs the host's memory as much traffic again as the bus. So an array that comes round a second
 * time, or is known to, is page-locked where it lies, and from then on its tiles skip the first and the last
 * stage. Locking takes as long as a pass, so a large input is locked in pieces, each while the bus carries
 * the one before.
 */
#include "variants/exec/internal.h"

/* Large tiles spread the cost of a launch; many tiles shorten the pipeline's filling and draining. */
enum { WANTED_TILES = 16, LEAST_SLOT_BYTES = 4 << 20, MOST_SLOT_BYTES = 96 << 20, ROW_MULTIPLE = 256 };

enum { LOCK_PIECES = 12, LEAST_PIECE_BYTES = 1 << 20 };

/* Offsets of the operands in a slot. They lie in the order read-only, updated, written, derived: the incoming
 * buffer mirrors the first two kinds, and the outgoing one the middle two. */
typedef struct {
    int64_t data[HB_MAX_OPERANDS], offsets[HB_MAX_OPERANDS];
    int64_t read_end, updated_end, written_end, bytes;
} slot_layout;

typedef struct {
    hb_exec *exec;
    hb_launch *launch;
    int64_t first, rows; /* of the shard */
    int64_t tile_rows;
    slot_layout layout;
    struct {
        char *device, *in, *out;
        int trace;
    } slots[HB_RING_SLOTS];
} ring_state;

static int64_t rows_in(const ring_state *ring, int64_t tile) {
    return hb_min(ring->tile_rows, ring->rows - tile * ring->tile_rows);
}

/* The bytes of an operand in the largest tile. */
static int64_t tile_bytes(const hb_operand *operand, int64_t tile_rows) {
    const hb_rows *rows = operand->rows;
    if (!rows->offsets) {
        return tile_rows * hb_operand_row_bytes(operand);
    }
    int64_t most = 0;
    for (int64_t begin = 0; begin < rows->count; begin += tile_rows) {
        most = hb_max(most, rows->offsets[hb_min(begin + tile_rows, rows->count)] - rows->offsets[begin]);
    }
    return most * (int64_t)rows->shape.size;
}

/* See hb_rows_create_narrow. */
static bool is_resident(const hb_rows *rows) {
    return rows->device && !rows->offsets;
}

/* 0 for what never crosses the bus. */
static int traffic(const hb_operand *operand) {
    return operand->rows && !operand->rows->derived && !is_resident(operand->rows) ? (int)operand->access : 0;
}

static int64_t place(const hb_pass *pass, int64_t tile_rows, int kind, slot_layout *layout) {
    for (int i = 0; i < HB_MAX_OPERANDS; i++) {
        const hb_operand *operand = &pass->operands[i];
        if (!operand->rows || is_resident(operand->rows) || traffic(operand) != kind) {
            continue;
        }
        if (operand->rows->offsets) {
            layout->offsets[i] = layout->bytes;
            layout->bytes += hb_round_up((tile_rows + 1) * (int64_t)sizeof(int64_t), HB_ALIGNMENT);
        }
        layout->data[i] = layout->bytes;
        layout->bytes += hb_round_up(tile_bytes(operand, tile_rows), HB_ALIGNMENT);
    }
    return layout->bytes;
}

static slot_layout lay_out(const hb_pass *pass, int64_t tile_rows) {
    slot_layout layout = {0};
    layout.read_end = place(pass, tile_rows, HB_READ, &layout);
    layout.updated_end = place(pass, tile_rows, HB_UPDATE, &layout);
    layout.written_end = place(pass, tile_rows, HB_WRITE, &layout);
    place(pass, tile_rows, 0, &layout);
    return layout;
}

static int64_t whole_multiples(int64_t rows) {
    return rows > ROW_MULTIPLE ? rows / ROW_MULTIPLE * ROW_MULTIPLE : hb_max(rows, 1);
}

static int64_t choose_tile_rows(hb_exec *exec, hb_launch *launch) {
    const int64_t rows = launch->tile.rows, moved = hb_max(1, lay_out(&launch->pass, rows).written_end);
    const int64_t slot_bytes = hb_min(hb_max(moved / WANTED_TILES, LEAST_SLOT_BYTES), MOST_SLOT_BYTES);
    int64_t tile_rows = moved <= slot_bytes ? rows : whole_multiples(slot_bytes / hb_divide_up(moved, rows));
    tile_rows = hb_min(tile_rows, hb_most_tile_rows(exec, launch));
    while (tile_rows > 1 && HB_RING_SLOTS * lay_out(&launch->pass, tile_rows).bytes +
                                    hb_plan_scratch(exec, launch, tile_rows) >
                                hb_own_room(exec)) {
        tile_rows = whole_multiples(tile_rows * 3 / 4);
    }
    return tile_rows;
}

static hb_status open_ring(ring_state *ring) {
    ring->tile_rows = choose_tile_rows(ring->exec, ring->launch);
    ring->layout = lay_out(&ring->launch->pass, ring->tile_rows);
    const slot_layout *layout = &ring->layout;
    const int64_t scratch_bytes = hb_plan_scratch(ring->exec, ring->launch, ring->tile_rows);
    char *device;
    HB_TRY(hb_reserve_workspace(ring->exec, HB_RING_SLOTS * layout->bytes + scratch_bytes, &device));
    for (int slot = 0; slot < HB_RING_SLOTS; slot++) {
        ring->slots[slot].device = device + slot * layout->bytes;
    }
    ring->launch->tile.scratch = device + HB_RING_SLOTS * layout->bytes;
    return HB_OK;
}

/* An operand's way between its array and a slot, for one tile. */
typedef struct {
    hb_copy over_bus;
    hb_copy on_host; /* empty where the array is locked in place */
} route;

static hb_copy reversed(hb_copy copy) {
    return (hb_copy){(void *)copy.from, copy.to, copy.width, copy.height, copy.from_pitch, copy.to_pitch};
}

/* A flat copy may run through several locked ranges. */
static bool is_locked(const hb_exec *exec, const hb_copy *copy) {
    if (copy->height != 1) {
        return copy->width >= HB_PAGE && copy->from_pitch <= INT32_MAX &&
               hb_locking_of(exec, copy->from, (copy->height - 1) * copy->from_pitch + copy->width) ==
                   HB_LOCKED;
    }
    int64_t covered = 0;
    for (int64_t run = 1; run && covered < copy->width; covered += run) {
        run = hb_locked_run(exec, (const char *)copy->from + covered);
    }
    return covered >= copy->width;
}

static hb_copy direct_copy(const ring_state *ring, int operand, int64_t tile) {
    const hb_operand *moved = &ring->launch->pass.operands[operand];
    char *device = ring->slots[tile % HB_RING_SLOTS].device + ring->layout.data[operand];
    return hb_packing_copy(moved, moved->rows->host, tile * ring->tile_rows, rows_in(ring, tile), device);
}

/* The slots get their buffers when a tile first needs them, since locking those takes milliseconds. */
static hb_status open_buffers(ring_state *ring, int64_t tile) {
    bool needed = false;
    for (int i = 0; i < HB_MAX_OPERANDS && !ring->slots[0].in; i++) {
        const hb_operand *operand = &ring->launch->pass.operands[i];
        if (traffic(operand)) {
            const hb_copy copy = direct_copy(ring, i, tile);
            needed |= operand->rows->offsets || !is_locked(ring->exec, &copy);
        }
    }
    if (!needed) {
        return HB_OK;
    }
    const slot_layout *layout = &ring->layout;
    const int64_t bytes = layout->updated_end + layout->written_end - layout->read_end;
    char *locked;
    HB_TRY(hb_reserve_locked(ring->exec, HB_RING_SLOTS * bytes, &locked));
    for (int slot = 0; slot < HB_RING_SLOTS; slot++) {
        ring->slots[slot].in = locked + slot * bytes;
        ring->slots[slot].out = ring->slots[slot].in + layout->updated_end;
    }
    return HB_OK;
}

/* Through the slot's buffer for that way, if need be. */
static route route_of(const ring_state *ring, int operand, int64_t tile, hb_access way) {
    hb_copy copy = direct_copy(ring, operand, tile);
    route in = {.over_bus = copy};
    if (!is_locked(ring->exec, &copy)) {
        const int64_t slot = tile % HB_RING_SLOTS, offset = ring->layout.data[operand];
        copy.to = way == HB_READ ? ring->slots[slot].in + offset
                                 : ring->slots[slot].out + (offset - ring->layout.read_end);
        in = (route){hb_flat_copy(in.over_bus.to, copy.to, copy.width * copy.height), copy};
    }
    return way == HB_READ ? in : (route){reversed(in.over_bus), reversed(in.on_host)};
}

/* The routes of all that a tile moves one way. Ragged rows have a second one, for their offsets. */
typedef struct {
    route routes[2 * HB_MAX_OPERANDS];
    int count;
} cargo;

static cargo cargo_of(const ring_state *ring, int64_t tile, hb_access way) {
    const int slot = (int)(tile % HB_RING_SLOTS);
    cargo load = {0};
    for (int i = 0; i < HB_MAX_OPERANDS; i++) {
        const hb_operand *operand = &ring->launch->pass.operands[i];
        if (!(traffic(operand) & way)) {
            continue;
        }
        load.routes[load.count++] = route_of(ring, i, tile, way);
        if (operand->rows->offsets) {
            const int64_t bytes = (rows_in(ring, tile) + 1) * (int64_t)sizeof(int64_t);
            char *buffer = ring->slots[slot].in + ring->layout.offsets[i];
            load.routes[load.count++] =
                (route){hb_flat_copy(ring->slots[slot].device + ring->layout.offsets[i], buffer, bytes),
                        hb_flat_copy(buffer, operand->rows->offsets + tile * ring->tile_rows, bytes)};
        }
    }
    return load;
}

/* Makes the host's copies, once an event has passed. */
static hb_status carry_on_host(hb_exec *exec, hb_stage stage, int trace, const cargo *load, int after) {
    HB_TRY(exec->device->await(exec->device, after));
    hb_trace(exec, trace, stage, false);
    for (int i = 0; i < load->count; i++) {
        hb_copy_on_host(exec->options.threads, &load->routes[i].on_host);
    }
    hb_trace(exec, trace, stage, true);
    return HB_OK;
}

/* CUDA takes a copy from one locked range at a time. */
static void queue_by_ranges(hb_exec *exec, hb_queue queue, hb_copy copy) {
    for (int64_t run; copy.height == 1 && (run = hb_locked_run(exec, copy.from)) && run < copy.width;) {
        const hb_copy part = hb_flat_copy(copy.to, copy.from, run);
        exec->device->copy(exec->device, queue, &part);
        copy = hb_flat_copy((char *)copy.to + run, (const char *)copy.from + run, copy.width - run);
    }
    exec->device->copy(exec->device, queue, &copy);
}

/* Queues the bus's copies, which start after one event and set another. */
static void carry_over_bus(hb_exec *exec, hb_stage stage, int trace, const cargo *load, int after, int done) {
    const hb_queue queue = stage == HB_STAGE_UPLOAD ? HB_QUEUE_UPLOAD : HB_QUEUE_DOWNLOAD;
    exec->device->wait(exec->device, queue, after);
    hb_trace(exec, trace, stage, false);
    for (int i = 0; i < load->count; i++) {
        queue_by_ranges(exec, queue, load->routes[i].over_bus);
    }
    hb_trace(exec, trace, stage, true);
    exec->device->record(exec->device, queue, done);
}

static hb_status compute(const ring_state *ring, int64_t tile, int slot, int trace) {
    hb_exec *exec = ring->exec;
    hb_launch *launch = ring->launch;
    const int64_t begin = tile * ring->tile_rows;
    launch->tile.first = ring->first + begin;
    launch->tile.rows = rows_in(ring, tile);
    for (int i = 0; i < HB_MAX_OPERANDS; i++) {
        const hb_operand *operand = &launch->pass.operands[i];
        const hb_rows *rows = operand->rows;
        if (!rows) {
            continue;
        }
        if (is_resident(rows)) {
            launch->row_bytes[i] = rows->stride * (int64_t)rows->shape.size;
            const hb_copy part = hb_packing_copy(operand, rows->device, begin, launch->tile.rows, NULL);
            launch->tile.views[i] = (hb_view){.data = (void *)part.from, .stride = rows->stride};
            continue;
        }
        const bool column_major = rows->shape.column_major;
        launch->row_bytes[i] = column_major ? (int64_t)rows->shape.size : hb_operand_row_bytes(operand);
        launch->tile.views[i] = (hb_view){
            .data = ring->slots[slot].device + ring->layout.data[i],
            .stride = column_major ? launch->tile.rows : hb_operand_columns(operand),
            .offsets = rows->offsets ? (int64_t *)(ring->slots[slot].device + ring->layout.offsets[i]) : NULL,
            .base = rows->offsets ? rows->offsets[begin] : 0,
            .stale = rows->derived,
        };
    }
    exec->device->wait(exec->device, HB_QUEUE_COMPUTE, HB_EVENT_UPLOADED + slot);
    hb_trace(exec, trace, HB_STAGE_COMPUTE, false);
    HB_TRY(exec->device->launch(exec->device, launch));
    hb_trace(exec, trace, HB_STAGE_COMPUTE, true);
    exec->device->record(exec->device, HB_QUEUE_COMPUTE, HB_EVENT_COMPUTED + slot);
    return HB_OK;
}

static hb_status merge(const ring_state *ring, int64_t tile) {
    const int slot = (int)(tile % HB_RING_SLOTS);
    const cargo out = cargo_of(ring, tile, HB_WRITE);
    return carry_on_host(ring->exec, HB_STAGE_MERGE, ring->slots[slot].trace, &out,
                         HB_EVENT_DOWNLOADED + slot);
}

/* Only for what is never written, since downloads are not cut at the pieces' ends. */
static bool locks_in_pieces(const hb_rows *rows) {
    return rows->adopted && !rows->offsets && hb_rows_bytes(rows) >= (int64_t)LOCK_PIECES * LEAST_PIECE_BYTES;
}

/* Pieces meet at the ends of pages. */
static int64_t piece_start(const hb_rows *rows, int64_t piece) {
    const int64_t offset = hb_rows_bytes(rows) * piece / LOCK_PIECES;
    return piece ? offset - (int64_t)(((uintptr_t)rows->host + (uintptr_t)offset) % hb_host_page()) : 0;
}

static void lock_pieces_of_tile(const ring_state *ring, int64_t tile) {
    for (int i = 0; i < HB_MAX_OPERANDS; i++) {
        hb_rows *rows = ring->launch->pass.operands[i].rows;
        if (!rows || !locks_in_pieces(rows) || !rows->returns) {
            continue;
        }
        const int64_t end = (tile + 1) * ring->tile_rows * (hb_rows_bytes(rows) / rows->count);
        while (rows->locked_pieces < LOCK_PIECES && piece_start(rows, rows->locked_pieces) < end) {
            const int64_t start = piece_start(rows, rows->locked_pieces++);
            hb_lock_in_place(ring->exec, (char *)rows->host + start,
                             piece_start(rows, rows->locked_pieces) - start);
        }
    }
}

static hb_status send_tile(ring_state *ring, int64_t tile) {
    hb_exec *exec = ring->exec;
    const int slot = (int)(tile % HB_RING_SLOTS), trace = hb_trace_tile(exec);
    lock_pieces_of_tile(ring, tile);
    HB_TRY(open_buffers(ring, tile));
    const cargo in = cargo_of(ring, tile, HB_READ), out = cargo_of(ring, tile, HB_WRITE);
    HB_TRY(carry_on_host(exec, HB_STAGE, trace, &in, HB_EVENT_UPLOADED + slot));
    carry_over_bus(exec, HB_STAGE_UPLOAD, trace, &in, HB_EVENT_DOWNLOADED + slot, HB_EVENT_UPLOADED + slot);
    HB_TRY(compute(ring, tile, slot, trace));
    if (tile >= HB_RING_SLOTS) { /* frees the slot's outgoing buffer */
        HB_TRY(merge(ring, tile - HB_RING_SLOTS));
    }
    ring->slots[slot].trace = trace;
    carry_over_bus(exec, HB_STAGE_DOWNLOAD, trace, &out, HB_EVENT_COMPUTED + slot,
                   HB_EVENT_DOWNLOADED + slot);
    return HB_OK;
}

static void lock_returning_arrays(hb_exec *exec, const hb_pass *pass) {
    for (int i = 0; i < HB_MAX_OPERANDS; i++) {
        const hb_operand *operand = &pass->operands[i];
        if (!traffic(operand)) {
            continue;
        }
        hb_rows *rows = operand->rows;
        rows->streamed_bytes += tile_bytes(operand, rows->count);
        rows->returns |= rows->streamed_bytes > hb_rows_bytes(rows);
        if (rows->returns && !rows->locked_pieces && !locks_in_pieces(rows)) {
            rows->locked_pieces = 1;
            hb_lock_in_place(exec, rows->host, hb_rows_bytes(rows));
        }
    }
}

hb_status hb_feed_ring(hb_exec *exec, hb_launch *launch) {
    ring_state ring = {
        .exec = exec, .launch = launch, .first = launch->tile.first, .rows = launch->tile.rows};
    HB_TRY(open_ring(&ring));
    exec->staging.mirror_count = 0;
    lock_returning_arrays(exec, &launch->pass);
    /* Kernels queued before this pass may still be using the workspace as their scratch. */
    exec->device->record(exec->device, HB_QUEUE_COMPUTE, HB_EVENT_NOW);
    exec->device->wait(exec->device, HB_QUEUE_UPLOAD, HB_EVENT_NOW);
    const int64_t tiles = hb_divide_up(ring.rows, ring.tile_rows);
    for (int64_t tile = 0; tile < tiles; tile++) {
        HB_TRY(send_tile(&ring, tile));
    }
    for (int64_t tile = hb_max(0, tiles - HB_RING_SLOTS); tile < tiles; tile++) {
        HB_TRY(merge(&ring, tile));
    }
    return HB_OK;
}
