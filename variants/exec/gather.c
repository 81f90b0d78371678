/* Rows chosen by their indices: fetched to the host, or copied into an array of their own. */
#include "variants/exec/gather.h"
#include "variants/exec/internal.h"
#include "variants/threads.h"

#include <string.h>

enum { GRAIN_BYTES = 256 << 10 };
enum { ROWS_AHEAD = 6, BYTES_AHEAD = 512, LINE = 64 }; /* what is prefetched of scattered rows */

static void gather_range(void *context, int64_t begin, int64_t end, int thread) {
    (void)thread;
    const hb_gather *gather = context;
    for (int64_t i = begin; i < end; i++) {
        char *to = gather->to + i * gather->row_bytes;
        const int64_t later = gather->indices[hb_min(i + ROWS_AHEAD, end - 1)];
        for (int64_t byte = 0; later >= 0 && byte < hb_min(gather->row_bytes, BYTES_AHEAD); byte += LINE) {
            __builtin_prefetch(gather->from + later * gather->from_pitch + byte);
        }
        if (gather->indices[i] < 0) {
            memset(to, 0, (size_t)gather->row_bytes);
        } else {
            memcpy(to, gather->from + gather->indices[i] * gather->from_pitch, (size_t)gather->row_bytes);
        }
    }
}

static void gather_on_host(const hb_tile *tile, const void *arguments) {
    gather_range((void *)arguments, tile->first, tile->first + tile->rows, 0);
}

/* Reads the host's copy of the operand, at once, or else queues a kernel on the device's. */
static hb_status gather_rows(hb_exec *exec, const hb_operand *operand, bool on_host, const int64_t *indices,
                             int64_t count, void *to) {
    static const hb_kernel kernel = {"gathering rows", gather_on_host, HB_IF_CUDA(hb_gather_on_cuda)};
    const hb_rows *rows = operand->rows;
    const int64_t size = (int64_t)rows->shape.size;
    hb_gather gather = {
        to, (char *)(on_host && rows->host ? rows->host : rows->device) + operand->first_column * size,
        indices, hb_operand_row_bytes(operand), rows->stride * size};
    if (!on_host) {
        return hb_run_small(exec, &(hb_pass){.kernel = &kernel, HB_ARGUMENTS(gather)}, count);
    }
    hb_parallel_for(exec->options.threads, count, 1 + GRAIN_BYTES / hb_max(gather.row_bytes, 1), gather_range,
                    &gather);
    return HB_OK;
}

hb_status hb_rows_select(hb_exec *exec, hb_operand operand, const int64_t *indices, int64_t count,
                         hb_rows **rows) {
    HB_TRY(hb_rows_create_local(
        exec, (hb_shape){count, hb_operand_columns(&operand), operand.rows->shape.size, false}, rows));
    if (hb_on_host(exec) || hb_streams(exec)) {
        return gather_rows(exec, &operand, true, indices, count,
                           hb_streams(exec) ? (*rows)->host : (*rows)->device);
    }
    int64_t *on_device;
    HB_TRY(hb_rows_arrive(exec, operand.rows));
    HB_TRY(HB_DEVICE_NEW(exec, on_device, count));
    HB_TRY(hb_upload(exec, on_device, indices, count * (int64_t)sizeof *indices));
    HB_TRY(gather_rows(exec, &operand, false, on_device, count, (*rows)->device));
    hb_free(exec, on_device);
    return HB_OK;
}

/* A kernel reads the indices from the outbox and writes the rows to the inbox, so all take one round trip. */
static hb_status fetch_from_device(hb_exec *exec, const hb_operand *operand, const int64_t *indices,
                                   int64_t count, char *fetched) {
    const int64_t row_bytes = hb_operand_row_bytes(operand), index_bytes = sizeof *indices;
    const int64_t most = hb_min(HB_SMALL_BYTES / index_bytes, hb_divide_up(HB_INBOX_BYTES, row_bytes));
    for (int64_t first = 0; first < count; first += most) {
        const int64_t part = hb_min(most, count - first);
        void *posted;
        HB_TRY(hb_reserve_staging(exec, &exec->staging.inbox, part * row_bytes));
        HB_TRY(hb_post(exec, indices + first, part * index_bytes, &posted));
        HB_TRY(gather_rows(exec, operand, false, posted, part, exec->staging.inbox.data));
        HB_TRY(hb_synchronise(exec));
        memcpy(fetched + first * row_bytes, exec->staging.inbox.data, (size_t)(part * row_bytes));
    }
    return HB_OK;
}

static hb_status fetch_own(hb_exec *exec, const hb_operand *operand, const int64_t *indices, int64_t count,
                           char *fetched) {
    if (!operand->rows->shape.column_major) {
        return operand->rows->host || hb_on_host(exec)
                   ? gather_rows(exec, operand, true, indices, count, fetched)
                   : fetch_from_device(exec, operand, indices, count, fetched);
    }
    const int64_t row_bytes = hb_operand_row_bytes(operand);
    memset(fetched, 0, (size_t)(count * row_bytes));
    for (int64_t i = 0; i < count; i++) {
        HB_TRY(hb_read_rows(exec, operand, indices[i], indices[i] >= 0, fetched + i * row_bytes));
    }
    return HB_OK;
}

/* Each rank fills in its own rows among zeros, and a bitwise or joins them. */
hb_status hb_rows_fetch(hb_exec *exec, hb_operand operand, const int64_t *indices, int64_t count,
                        void *fetched) {
    int64_t *own;
    HB_TRY(HB_HOST_NEW(exec, own, count));
    for (int64_t i = 0; i < count; i++) {
        const int64_t row = indices[i] - operand.rows->first;
        own[i] = row < operand.rows->count ? row : -1;
    }
    HB_TRY(fetch_own(exec, &operand, own, count, fetched));
    hb_free(exec, own);
    hb_comm_bitwise_or(&exec->options.comm, fetched, count * hb_operand_row_bytes(&operand));
    return HB_OK;
}

static hb_status fetch_through_host(hb_exec *exec, hb_operand operand, const int64_t *indices, int64_t count,
                                    void *device) {
    const int64_t bytes = count * hb_operand_row_bytes(&operand);
    char *fetched;
    HB_TRY(HB_HOST_NEW(exec, fetched, bytes));
    HB_TRY(hb_rows_fetch(exec, operand, indices, count, fetched));
    HB_TRY(hb_upload(exec, device, fetched, bytes));
    hb_free(exec, fetched);
    return HB_OK;
}

hb_status hb_rows_fetch_to_device(hb_exec *exec, hb_operand operand, const int64_t *indices, int64_t count,
                                  void *device) {
    if (hb_on_host(exec)) {
        return hb_rows_fetch(exec, operand, indices, count, device);
    }
    if (hb_streams(exec) || exec->options.comm.ranks > 1) {
        return fetch_through_host(exec, operand, indices, count, device);
    }
    HB_TRY(hb_rows_arrive(exec, operand.rows));
    const int64_t most = HB_SMALL_BYTES / (int64_t)sizeof *indices;
    for (int64_t first = 0; first < count; first += most) {
        const int64_t part = hb_min(most, count - first);
        void *posted;
        HB_TRY(hb_post(exec, indices + first, part * (int64_t)sizeof *indices, &posted));
        HB_TRY(gather_rows(exec, &operand, false, posted, part,
                           (char *)device + first * hb_operand_row_bytes(&operand)));
    }
    return HB_OK;
}
