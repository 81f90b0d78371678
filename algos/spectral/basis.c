#include "algos/spectral/basis.h"

/* On the host, long runs of each column keep the prefetcher busy while V[end] stays in the first cache. */
enum { HOST_SWEEP_ROWS = 2048, CUDA_ROTATE_BYTES = 64 << 20 };

#define KERNEL(name)                                                                                         \
    static const hb_kernel name = {"spectral " #name, hb_spectral_##name##_on_host,                          \
                                   HB_IF_CUDA(hb_spectral_##name##_on_cuda)}

KERNEL(place);
KERNEL(randomise);
KERNEL(multiply);
KERNEL(project);
KERNEL(subtract);
KERNEL(rotate);
KERNEL(embed);

static hb_operand columns_of(const hb_basis *basis, int64_t begin, int64_t end, hb_access access) {
    return (hb_operand){basis->vectors, access, begin, end - begin};
}

/* Runs a pass that does so many operations and moves so many float64 values for each row. */
static hb_status run(const hb_basis *basis, const hb_pass *pass, int64_t operations, int64_t values) {
    const double rows = (double)basis->total;
    hb_work(basis->exec, HB_ARITHMETIC_FLOAT64, rows * (double)operations,
            rows * (double)values * sizeof(double));
    return hb_run(basis->exec, pass);
}

static int64_t sweep_rows(const hb_basis *basis) {
    return hb_on_cuda(basis->exec) ? 0 : HOST_SWEEP_ROWS;
}

hb_status hb_basis_open(hb_exec *exec, const hb_graph *graph, const hb_components *components,
                        int64_t columns, hb_basis *basis) {
    *basis = (hb_basis){.exec = exec, .total = graph->total};
    hb_rows *members = components->device_members;
    HB_TRY(hb_rows_create(exec, (hb_shape){graph->total, columns, sizeof(double), true}, &basis->vectors));
    if (!members) {
        HB_TRY(hb_rows_adopt(exec, (hb_shape){graph->total, 1, sizeof(hb_membership), false},
                             components->members, &members));
    }
    const hb_basis_arguments arguments = {.columns = components->columns};
    const hb_pass pass = {
        .kernel = &place,
        HB_ARGUMENTS(arguments),
        .operands = {{.rows = members, .access = HB_READ}, columns_of(basis, 0, arguments.columns, HB_WRITE)},
    };
    HB_TRY(run(basis, &pass, 0, 2 + arguments.columns));
    hb_rows_free(exec, components->device_members ? NULL : members);
    return HB_OK;
}

hb_status hb_basis_attach(hb_basis *basis, const hb_graph *graph) {
    basis->all_edges = graph->all_edges;
    if (!graph->device_edges) {
        HB_TRY(hb_rows_adopt_ragged(basis->exec, graph->total, graph->offsets, graph->edges, sizeof(hb_edge),
                                    &basis->own_edges));
    }
    basis->edges = graph->device_edges ? graph->device_edges : basis->own_edges;
    return HB_OK;
}

void hb_basis_close(hb_basis *basis) {
    hb_blocks_close(basis->exec, &basis->block);
    hb_rows_free(basis->exec, basis->own_edges);
    hb_rows_free(basis->exec, basis->vectors);
    *basis = (hb_basis){0};
}

hb_status hb_basis_randomise(const hb_basis *basis, int64_t column, hb_noise noise) {
    const hb_pass pass = {
        .kernel = &randomise,
        HB_ARGUMENTS(noise),
        .operands = {columns_of(basis, column, column + 1, HB_WRITE)},
    };
    return run(basis, &pass, 0, 1);
}

hb_status hb_basis_multiply(hb_basis *basis, int64_t column) {
    hb_block *block = &basis->block;
    if (!block->operand.rows) { /* the vector gets up to half of the room, and the tiles the rest */
        const int64_t block_rows = hb_device_room(basis->exec) / 2 / (int64_t)sizeof(double);
        HB_TRY(hb_blocks_open(basis->exec, columns_of(basis, 0, 1, HB_READ), block_rows, block));
    }
    block->operand.first_column = column;
    hb_work(basis->exec, HB_ARITHMETIC_FLOAT64, 2 * (double)basis->all_edges,
            sizeof(hb_edge) * (double)basis->all_edges + 3 * sizeof(double) * (double)basis->total);
    do {
        HB_TRY(hb_blocks_next(basis->exec, block));
        const hb_multiply_arguments arguments = {block->data, block->first, block->rows};
        const hb_pass pass = {
            .kernel = &multiply,
            HB_ARGUMENTS(arguments),
            .operands = {{.rows = basis->edges, .access = HB_READ},
                         columns_of(basis, column + 1, column + 2, block->first ? HB_UPDATE : HB_WRITE)},
        };
        HB_TRY(hb_run(basis->exec, &pass));
    } while (!block->last);
    return HB_OK;
}

hb_status hb_basis_project(const hb_basis *basis, int64_t begin, int64_t end, double *products) {
    const hb_basis_arguments arguments = {.columns = end + 1 - begin};
    const hb_pass pass = {
        .kernel = &project,
        HB_ARGUMENTS(arguments),
        .operands = {columns_of(basis, begin, end + 1, HB_READ)},
        .folds = {{&hb_sum, products, arguments.columns}},
        .scratch_bytes =
            hb_on_cuda(basis->exec) ? arguments.columns * HB_PROJECT_PARTS * (int64_t)sizeof(double) : 0,
        .tile_rows = sweep_rows(basis),
    };
    return run(basis, &pass, 2 * arguments.columns, arguments.columns);
}

hb_status hb_basis_subtract(const hb_basis *basis, int64_t begin, int64_t end, const double *products,
                            double scale) {
    const hb_basis_arguments arguments = {.columns = end - begin, .coefficients = products, .scale = scale};
    const hb_pass pass = {
        .kernel = &subtract,
        HB_ARGUMENTS(arguments),
        .operands = {columns_of(basis, begin, end + 1, HB_READ), columns_of(basis, end, end + 1, HB_WRITE)},
        .tile_rows = sweep_rows(basis),
    };
    return run(basis, &pass, 2 * arguments.columns + 1, arguments.columns + 2);
}

hb_status hb_basis_orthonormalise(const hb_basis *basis, int64_t column, const hb_products *room,
                                  double *length) {
    const double *products = room->host + room->first;
    double *device_products = room->device + room->first;
    for (;;) {
        HB_TRY(hb_basis_project(basis, 0, column, device_products));
        HB_TRY(hb_download(basis->exec, room->host, room->device,
                           (room->first + column + 1) * (int64_t)sizeof(double)));
        double overlap = 0;
        for (int64_t i = 0; i < column; i++) {
            overlap += products[i] * products[i];
        }
        const hb_remainder left = hb_remainder_of(products[column], overlap);
        *length = left.length;
        if (left.length == 0) {
            return HB_OK;
        }
        HB_TRY(
            hb_basis_subtract(basis, left.orthogonal ? column : 0, column, device_products, 1 / left.length));
        if (left.final) {
            return HB_OK;
        }
    }
}

hb_status hb_basis_rotate(const hb_basis *basis, int64_t begin, int64_t end, int64_t kept,
                          const double *rotation) {
    const hb_basis_arguments arguments = {
        .columns = end - begin, .out_columns = kept, .coefficients = rotation};
    const int64_t row_bytes = kept * (int64_t)sizeof(double);
    const hb_pass pass = {
        .kernel = &rotate,
        HB_ARGUMENTS(arguments),
        .operands = {columns_of(basis, begin, end, HB_READ),
                     columns_of(basis, begin, begin + kept, HB_WRITE)},
        .scratch_bytes_per_row = row_bytes,
        .tile_rows = hb_on_cuda(basis->exec) ? hb_round_up(CUDA_ROTATE_BYTES / row_bytes, 256) : 0,
    };
    return run(basis, &pass, 2 * arguments.columns * kept, arguments.columns + kept);
}

hb_status hb_basis_embed(const hb_basis *basis, int64_t k, hb_rows **eigenvectors, hb_rows **embedding) {
    HB_TRY(hb_rows_create(basis->exec, (hb_shape){basis->total, k, sizeof(double), false}, eigenvectors));
    HB_TRY(hb_rows_create(basis->exec, (hb_shape){basis->total, k, sizeof(float), false}, embedding));
    const hb_basis_arguments arguments = {.columns = k};
    const hb_pass pass = {
        .kernel = &embed,
        HB_ARGUMENTS(arguments),
        .operands = {columns_of(basis, 0, k, HB_READ),
                     {.rows = *eigenvectors, .access = HB_WRITE},
                     {.rows = *embedding, .access = HB_WRITE}},
    };
    return run(basis, &pass, 3 * k, 5 * k / 2);
}
