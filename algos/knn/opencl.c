/* KB-KNN and CU-KNN: the host's side. The kernels are in opencl.cl. */
#include "algos/knn/knn.h"
#include "algos/knn/vote.h"
#include "algos/opencl/bands.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A group of queries is as large as these allow: enough to fill a device, and no more. */
enum { GROUP_BYTES = 256 << 20, GROUP_PAIRS = 1 << 30, GROUP_QUERIES = 4096 };
enum { PIPELINE_GROUPS = 4 }; /* KB-KNN needs several to overlap anything */

typedef struct {
    hb_exec *exec;
    bool kb;
    int64_t rows, cols, k, queries, work_group;
    double scale;
    int64_t group;        /* queries at a time: whole bands */
    int64_t lists, slice; /* a query's references give so many lists of k, each from a slice of so many */
    hb_opencl_buffer *references, *query_rows, *distances, *partial, *least;
    uint64_t *keys;
    int64_t *found;
    double *found_distances;
    hb_vote vote;
} search;

static hb_status allocate(search *job) {
    /* KB-KNN's two rounds of selection then take about as many steps each. */
    job->slice = job->kb ? (int64_t)ceil(sqrt((double)job->rows * (double)job->k)) : job->work_group;
    job->lists = hb_divide_up(job->rows, job->slice);
    const int64_t query_bytes = (job->kb ? job->rows * (int64_t)sizeof(float) : 0) +
                                (job->lists + 1) * job->k * (int64_t)sizeof(uint64_t);
    const int64_t wanted = hb_round_up(hb_divide_up(job->queries, job->kb ? PIPELINE_GROUPS : 1), HB_LANES);
    const int64_t possible = hb_min(hb_min(GROUP_BYTES, hb_opencl_room(job->exec)) / query_bytes,
                                    hb_min(GROUP_PAIRS / job->rows, GROUP_QUERIES));
    job->group = hb_max(1, hb_min(wanted, possible) / HB_LANES) * HB_LANES;
    if (job->kb) {
        HB_TRY(hb_opencl_alloc(job->exec, job->group * job->rows, sizeof(float), &job->distances));
    }
    HB_TRY(hb_opencl_alloc(job->exec, job->group * job->lists * job->k, sizeof(uint64_t), &job->partial));
    HB_TRY(hb_opencl_alloc(job->exec, job->group * job->k, sizeof(uint64_t), &job->least));
    return hb_opencl_host_alloc(job->exec, job->group * job->k, sizeof(uint64_t), &job->keys);
}

static int64_t chain_items(const search *job, int64_t chains) {
    return hb_divide_up(chains, job->work_group / job->k) * job->work_group;
}

static hb_status start_kb(const search *job, int64_t first, int64_t count) {
    const int64_t bands = hb_divide_up(count, HB_LANES), keys = job->lists * job->k;
    HB_TRY(hb_opencl_run(job->exec, &(hb_opencl_call){"kb_measure",
                                                      bands * hb_round_up(job->rows, job->work_group),
                                                      {job->references, job->query_rows, job->distances},
                                                      {job->rows, job->cols, first, bands}}));
    HB_TRY(hb_opencl_run(job->exec,
                         &(hb_opencl_call){"kb_bubble",
                                           chain_items(job, count * job->lists),
                                           {job->distances, job->partial},
                                           {false, job->rows, job->slice, job->lists, count, job->k}}));
    return hb_opencl_run(job->exec, &(hb_opencl_call){"kb_bubble",
                                                      chain_items(job, count),
                                                      {job->partial, job->least},
                                                      {true, keys, keys, 1, count, job->k}});
}

static hb_status start_cu(const search *job, int64_t first, int64_t count) {
    HB_TRY(hb_opencl_run(job->exec, &(hb_opencl_call){"cu_local_k",
                                                      count * job->lists * job->work_group,
                                                      {job->references, job->query_rows, job->partial},
                                                      {job->rows, job->cols, first, count, job->k}}));
    return hb_opencl_run(
        job->exec,
        &(hb_opencl_call){"cu_merge", count, {job->partial, job->least}, {job->lists, count, job->k}});
}

static int64_t group_size(const search *job, int64_t first) {
    return hb_min(job->group, job->queries - first);
}

static hb_status start(const search *job, int64_t first) {
    const int64_t count = group_size(job, first);
    hb_phase(job->exec, "search");
    hb_work(job->exec, HB_ARITHMETIC_FLOAT32, 3 * (double)(count * job->rows) * (double)job->cols,
            sizeof(float) * (double)((count + (first ? 0 : job->rows)) * job->cols));
    return (job->kb ? start_kb : start_cu)(job, first, count);
}

static void conclude(search *job, int64_t first) {
    const int64_t count = group_size(job, first);
    for (int64_t query = 0; query < count; query++) {
        for (int64_t i = 0; i < job->k; i++) {
            const uint64_t key = job->keys[hb_band_place(query, i, job->k)];
            const uint32_t bits = (uint32_t)(key >> 32);
            float distance;
            memcpy(&distance, &bits, sizeof distance);
            job->found[(first + query) * job->k + i] = (uint32_t)key;
            job->found_distances[(first + query) * job->k + i] = distance / (job->scale * job->scale);
        }
    }
    if (job->vote.predicted) {
        hb_vote_count(&job->vote, first, count);
    }
}

/* KB-KNN starts the next group before it votes on this one; CU-KNN does so after. */
static hb_status search_groups(search *job) {
    HB_TRY(start(job, 0));
    for (int64_t first = 0; first < job->queries; first += job->group) {
        const int64_t next = first + job->group,
                      keys = hb_round_up(group_size(job, first), HB_LANES) * job->k;
        HB_TRY(hb_opencl_read(job->exec, job->keys, job->least, 0, keys * (int64_t)sizeof *job->keys));
        if (job->kb && next < job->queries) {
            HB_TRY(start(job, next));
        } else {
            hb_phase(job->exec, "vote");
        }
        conclude(job, first);
        if (!job->kb && next < job->queries) {
            HB_TRY(start(job, next));
        }
    }
    return HB_OK;
}

hb_status hb_knn_on_opencl(hb_exec *exec, const hb_problem *whole, hb_answer *answer) {
    const hb_opencl_limits limits = hb_opencl_limits_of(exec);
    search job = {.exec = exec,
                  .kb = whole->params.values[HB_KNN_DESIGN] == HB_KNN_KB,
                  .rows = whole->train.rows,
                  .cols = whole->train.cols,
                  .k = (int64_t)whole->params.values[HB_KNN_K],
                  .queries = hb_problem_queries(whole)->rows,
                  .work_group = limits.group};
    if (job.k > limits.most_k) {
        return HB_FAIL(HB_BAD_INPUT,
                       "k is %" PRId64 ", but the OpenCL kernels were compiled for at most %" PRId64
                       "; `hetbench opencl --help` shows how to raise that",
                       job.k, limits.most_k);
    }
    const hb_matrix matrices[] = {whole->train, whole->test};
    const int count = whole->test.total ? 2 : 1;
    hb_opencl_buffer *buffers[2];
    for (int i = 0; i < count; i++) {
        hb_rows *counted; /* toward the host's memory */
        HB_TRY(hb_rows_input(exec, &matrices[i], &counted));
    }
    HB_TRY(hb_upload_bands(exec, matrices, count, buffers, &job.scale));
    job.references = buffers[0];
    job.query_rows = buffers[count - 1];

    hb_phase(exec, "search");
    HB_TRY(allocate(&job));
    HB_TRY(hb_answer_add_array(answer, "neighbors", HB_INT64, job.queries, job.k, &job.found));
    HB_TRY(hb_answer_add_array(answer, "distances", HB_FLOAT64, job.queries, job.k, &job.found_distances));
    if (whole->classes) {
        HB_TRY(hb_vote_open(exec, whole, whole->train.labels, answer, &job.vote));
    }
    return search_groups(&job);
}
