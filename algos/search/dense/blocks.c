/* Finds dense rows' neighbours, in one block of the references after another. */
#include "algos/search/dense/references.h"

/* A packed block on the host is an extra copy of the data, so it stays small: the allocator then reuses its
 * pages. On a device it is as large as fits, because each block costs another pass over the queries. Its
 * positions must count in 30 bits. */
enum { HOST_BLOCK_BYTES = 24 << 20, MOST_BLOCK_ROWS = 1 << 27 };

enum { ARRIVING_BLOCKS = 6 };

typedef struct {
    hb_exec *exec;
    hb_rows *queries, *references;
    bool others;
    const hb_neighbours *found;
    int64_t *measured;
} job;

/* No more than a shard, so that no rank holds all references; and half of the device's room, so that the
 * queries' tiles have the rest. The blocks are of even size. */
static int64_t block_rows(hb_exec *exec, const hb_shape *shape) {
    const int64_t packed = hb_position_bytes(exec, shape->width),
                  values = shape->width * (int64_t)sizeof(float);
    int64_t most = hb_min(hb_divide_up(shape->total, hb_exec_options_of(exec)->comm.ranks), MOST_BLOCK_ROWS);
    most = hb_min(most, hb_device_room(exec) / 2 / (packed + values + HB_SCRATCH_PER_REFERENCE));
    if (!hb_on_cuda(exec)) {
        const int64_t third = shape->total * values / 3;
        most = hb_min(most, hb_min(HOST_BLOCK_BYTES, hb_max(third, HOST_BLOCK_BYTES / 3)) / packed);
    }
    return hb_divide_up(shape->total, hb_divide_up(shape->total, hb_max(most, 1)));
}

static int64_t queries_of_a_rank(const job *task) {
    return hb_divide_up(hb_rows_shape(task->queries)->total, hb_exec_options_of(task->exec)->comm.ranks);
}

static hb_neighbour_arguments arguments_for(const job *task, const hb_block *block) {
    const int64_t k = hb_rows_shape(task->found->indices)->width;
    return (hb_neighbour_arguments){
        .references = {.frame.cols = hb_rows_shape(task->references)->width,
                       .values = block->data,
                       .first = block->first,
                       .count = block->rows,
                       .wanted = hb_min(k + task->others, block->rows),
                       .listed_share = 1,
                       .step = hb_scattering_step(block->rows),
                       .measured = task->measured},
        .k = k,
        .others = task->others,
        .first_block = block->first == 0,
        .symmetric = task->queries == task->references && block->rows == hb_rows_shape(task->queries)->total,
    };
}

static hb_pass pass_for(const job *task, const hb_neighbour_arguments *arguments) {
    static const hb_kernel neighbours = {"find neighbours", hb_neighbours_on_host,
                                         HB_IF_CUDA(hb_neighbours_on_cuda)};
    const hb_access access = arguments->first_block ? HB_WRITE : HB_UPDATE;
    return (hb_pass){
        .kernel = &neighbours,
        HB_ARGUMENTS(*arguments),
        .operands = {[HB_SEARCH_QUERIES] = {.rows = task->queries, .access = HB_READ},
                     [HB_SEARCH_INDICES] = {.rows = task->found->indices, .access = access},
                     [HB_SEARCH_DISTANCES] = {.rows = task->found->distances, .access = access}},
    };
}

static void plan_block(hb_exec *exec, int64_t queries, hb_neighbour_arguments *arguments, hb_pass *pass) {
#if HB_HAVE_CUDA
    if (hb_on_cuda(exec)) {
        hb_plan_neighbours_on_cuda(arguments, queries, hb_device_room(exec), pass);
        return;
    }
#endif
    hb_plan_neighbours_on_host(arguments, queries, hb_exec_options_of(exec)->threads, pass);
}

/* A GPU takes the differences from a few queries as fast as it reads the references. For more, it may take as
 * long as the product's further steps would. */
static bool differences_pay(const job *task, const hb_references *set) {
    enum { FEW_QUERIES = 8, MOST_QUERIES = 64, MOST_DIFFERENCES = 1 << 27 };
    const int64_t queries = queries_of_a_rank(task);
    return hb_on_cuda(task->exec) &&
           (queries <= FEW_QUERIES ||
            (queries <= MOST_QUERIES && queries * set->count * set->frame.cols <= MOST_DIFFERENCES));
}

/* Each block gets zones of its own, since sorted data differs from one to the next. */
static hb_status open_surveyed(const job *task, hb_references *set) {
    const hb_workload workload = {.typical = task->references,
                                  .first = set->first,
                                  .count = set->count,
                                  .queries = queries_of_a_rank(task),
                                  .references = set->count,
                                  .wanted = set->wanted};
    return hb_references_open(task->exec, &workload, set);
}

static hb_status filter_block(const job *task, hb_neighbour_arguments *arguments) {
    hb_exec *exec = task->exec;
    hb_pass pass = pass_for(task, arguments);
    HB_TRY(hb_references_prepare(exec, &arguments->references, NULL));
    plan_block(exec, hb_rows_count(task->queries), arguments, &pass);
    const bool halved = hb_on_cuda(exec) && arguments->symmetric;
    hb_declare_product(exec, hb_rows_shape(task->queries)->total / (halved ? 2 : 1), &arguments->references);
    return hb_run(exec, &pass);
}

/* A survey takes as long as a small search on a GPU, and most data needs none. That of wide rows is short,
 * and it would take longer to search them twice. A search that has given up can begin again only if no other
 * block or rank has a part in it. */
static bool survey_can_wait(const job *task, const hb_references *set) {
    const int64_t most_pairs = 100000000, most_wide_products = 4000000000;
    const int64_t cols = set->frame.cols, most = cols < HB_WIDE_COLS ? most_pairs : most_wide_products / cols;
    return hb_on_cuda(task->exec) && hb_exec_options_of(task->exec)->comm.ranks == 1 &&
           set->count == hb_rows_shape(task->references)->total &&
           queries_of_a_rank(task) * set->count <= most;
}

/* The needless measurements that take as long as a survey and a search with zones. The seconds are an H100's;
 * only their proportions matter. Zones do not help lists that reach beyond their own cluster, and those have
 * an excess of a few times their length. */
static int64_t bearable_excess(const job *task, const hb_references *set) {
    const double cols = (double)set->frame.cols, values = (double)set->count * (cols + 16);
    const double searching = values * (2e-12 + 5e-15 * (double)queries_of_a_rank(task));
    return 4 * set->wanted * queries_of_a_rank(task) +
           (int64_t)((3e-4 + 2 * searching) / ((cols + 150) * 1e-12));
}

static hb_status search_unsurveyed(const job *task, hb_neighbour_arguments arguments, bool *searched) {
    hb_references *set = &arguments.references;
    bool abandoned = false;
    arguments.abandoned = survey_can_wait(task, set) ? &abandoned : NULL;
    arguments.most_excess = bearable_excess(task, set);
    HB_TRY(
        hb_references_open_unsurveyed(task->exec, queries_of_a_rank(task), !differences_pay(task, set), set));
    HB_TRY(filter_block(task, &arguments));
    hb_references_close(task->exec, set);
    *searched = !abandoned;
    return HB_OK;
}

#if HB_HAVE_CUDA
/* Building a tree takes as long as the product does for some thousands of queries. */
static bool tree_pays(const job *task, const hb_neighbour_arguments *arguments) {
    const hb_references *set = &arguments->references;
    const int64_t queries = queries_of_a_rank(task);
    return hb_on_cuda(task->exec) && set->frame.cols <= HB_TREE_COLS && arguments->k <= HB_TREE_NEIGHBOURS &&
           set->count >= 1 << 14 && queries >= 1 << 12 && queries * set->count >= 1LL << 31;
}
#endif

static hb_status search_block(const job *task, const hb_block *block) {
    hb_neighbour_arguments arguments = arguments_for(task, block);
    bool searched = false;
#if HB_HAVE_CUDA
    if (tree_pays(task, &arguments)) {
        HB_TRY(hb_search_tree(task->exec, &arguments, pass_for(task, &arguments), &searched));
    }
#endif
    if (!searched &&
        (differences_pay(task, &arguments.references) || survey_can_wait(task, &arguments.references))) {
        HB_TRY(search_unsurveyed(task, arguments, &searched));
    }
    if (!searched) {
        HB_TRY(open_surveyed(task, &arguments.references));
        HB_TRY(filter_block(task, &arguments));
        hb_references_close(task->exec, &arguments.references);
    }
    return HB_OK;
}

/* A search of blocks as they arrive on the device. To wait for a kernel would hold up the upload, and freeing
 * memory waits too. So the blocks stay open, and no query gets a second attempt. */
typedef struct {
    const job *task;
    int *unfinished;
    int count;
    hb_references sets[ARRIVING_BLOCKS];
} arrivals;

static hb_status search_arrival(void *context, const hb_block *block) {
    arrivals *arrived = context;
    hb_neighbour_arguments arguments = arguments_for(arrived->task, block);
    arguments.unfinished = arrived->unfinished;
    HB_TRY(open_surveyed(arrived->task, &arguments.references));
    HB_TRY(filter_block(arrived->task, &arguments));
    arrived->sets[arrived->count++] = arguments.references;
    return HB_OK;
}

static hb_status search_during_upload(const job *task, bool *finished) {
    hb_exec *exec = task->exec;
    arrivals arrived = {.task = task};
    int unfinished;
    HB_TRY(HB_DEVICE_NEW(exec, arrived.unfinished, 1));
    hb_device_fill(exec, arrived.unfinished, 0, sizeof unfinished);
    HB_TRY(hb_rows_receive(exec, task->references, ARRIVING_BLOCKS, search_arrival, &arrived));
    HB_TRY(hb_download(exec, &unfinished, arrived.unfinished, sizeof unfinished));
    for (int i = 0; i < arrived.count; i++) {
        hb_references_close(exec, &arrived.sets[i]);
    }
    hb_free(exec, arrived.unfinished);
    *finished = unfinished == 0;
    return HB_OK;
}

/* Each block adds work for each neighbour. That pays only where the product takes about as long as the
 * upload, and far longer than the neighbours do. */
bool hb_search_hides_upload(const hb_exec *exec, int64_t queries, const hb_matrix *references, int64_t k) {
    enum { FEWEST_QUERIES = 1000, MOST_QUERIES = 50000, VALUES_PER_NEIGHBOUR = 100 };
    const hb_exec_options *options = hb_exec_options_of(exec);
    return options->comm.ranks == 1 && references->cols > HB_TREE_COLS && queries >= FEWEST_QUERIES &&
           queries <= MOST_QUERIES &&
           queries * k * VALUES_PER_NEIGHBOUR <= references->total * references->cols;
}

hb_status hb_find_dense_neighbours(hb_exec *exec, hb_rows *queries, hb_rows *references, bool others,
                                   const hb_neighbours *found, int64_t *measured) {
    const job task = {exec, queries, references, others, found, measured};
    const int64_t most_rows = block_rows(exec, hb_rows_shape(references));
    if (hb_rows_are_late(references) && most_rows == hb_rows_shape(references)->total) {
        bool finished;
        HB_TRY(search_during_upload(&task, &finished));
        if (finished) {
            return HB_OK;
        }
    }
    hb_block block;
    HB_TRY(hb_blocks_open(exec, (hb_operand){.rows = references}, most_rows, &block));
    do {
        HB_TRY(hb_blocks_next(exec, &block));
        HB_TRY(search_block(&task, &block));
    } while (!block.last);
    hb_blocks_close(exec, &block);
    return HB_OK;
}
