#include "algos/spectral/filter.h"

static const hb_kernel load = {"spectral load", hb_spectral_load_on_host,
                               HB_IF_CUDA(hb_spectral_load_on_cuda)};
static const hb_kernel store = {"spectral store", hb_spectral_store_on_host,
                                HB_IF_CUDA(hb_spectral_store_on_cuda)};
static const hb_kernel step = {"spectral step", hb_spectral_step_on_host,
                               HB_IF_CUDA(hb_spectral_step_on_cuda)};

enum { PANEL_ROW_BYTES = HB_PANEL * sizeof(double) };

hb_status hb_filter_open(const hb_basis *basis, hb_filter *filter) {
    hb_exec *exec = basis->exec;
    const hb_shape shape = {basis->total, HB_PANEL, sizeof(double), false};
    *filter = (hb_filter){.basis = basis};
    HB_TRY(hb_rows_create(exec, shape, &filter->panels[0]));
    HB_TRY(hb_rows_create(exec, shape, &filter->panels[1]));
    /* The panel gets up to half of the room, and the tiles the rest. */
    return hb_blocks_open(exec, (hb_operand){.rows = filter->panels[0]},
                          hb_device_room(exec) / 2 / PANEL_ROW_BYTES, &filter->block);
}

void hb_filter_close(hb_filter *filter) {
    hb_exec *exec = filter->basis->exec;
    hb_blocks_close(exec, &filter->block);
    hb_rows_free(exec, filter->panels[0]);
    hb_rows_free(exec, filter->panels[1]);
}

static hb_status copy(const hb_basis *basis, const hb_kernel *kernel, hb_operand from, hb_operand to) {
    const hb_basis_arguments arguments = {.columns = kernel == &load ? from.columns : to.columns};
    hb_work(basis->exec, HB_ARITHMETIC_FLOAT64, 0, 2.0 * PANEL_ROW_BYTES * (double)basis->total);
    return hb_run(basis->exec, &(hb_pass){.kernel = kernel, HB_ARGUMENTS(arguments), .operands = {from, to}});
}

/* Tₙ₊₁ = 2 x Tₙ - Tₙ₋₁, from T₀ = 1 and T₁ = x. The result takes the place of Tₙ₋₁. */
static hb_status advance(hb_filter *filter, hb_polynomial polynomial, int n) {
    const hb_basis *basis = filter->basis;
    const double product = (n ? 2 : 1) / polynomial.radius, edges = (double)basis->all_edges;
    hb_block *block = &filter->block;
    block->operand.rows = filter->panels[n % 2];
    hb_work(basis->exec, HB_ARITHMETIC_FLOAT64, 2 * HB_PANEL * edges,
            sizeof(hb_edge) * edges + 3.0 * PANEL_ROW_BYTES * (double)basis->total);
    do {
        HB_TRY(hb_blocks_next(basis->exec, block));
        const bool adds = block->first > 0; /* to what the earlier blocks gave */
        const hb_step_arguments arguments = {{block->data, block->first, block->rows},
                                             product,
                                             adds ? 0 : -product * polynomial.centre,
                                             adds ? 1 : -(n > 0)};
        const hb_pass pass = {
            .kernel = &step,
            HB_ARGUMENTS(arguments),
            .operands = {[HB_STEP_EDGES] = {.rows = basis->edges, .access = HB_READ},
                         [HB_STEP_CURRENT] = {.rows = filter->panels[n % 2], .access = HB_READ},
                         [HB_STEP_NEXT] = {.rows = filter->panels[1 - n % 2],
                                           .access = adds || n ? HB_UPDATE : HB_WRITE}},
        };
        HB_TRY(hb_run(basis->exec, &pass));
    } while (!block->last);
    return HB_OK;
}

hb_status hb_filter_apply(hb_filter *filter, hb_polynomial polynomial, int64_t from, int64_t to,
                          int64_t count) {
    const hb_basis *basis = filter->basis;
    for (int64_t done = 0; done < count; done += HB_PANEL) {
        const int64_t columns = hb_min(HB_PANEL, count - done);
        HB_TRY(copy(basis, &load, (hb_operand){basis->vectors, HB_READ, from + done, columns},
                    (hb_operand){.rows = filter->panels[0], .access = HB_WRITE}));
        for (int n = 0; n < polynomial.degree; n++) {
            HB_TRY(advance(filter, polynomial, n));
        }
        HB_TRY(copy(basis, &store,
                    (hb_operand){.rows = filter->panels[polynomial.degree % 2], .access = HB_READ},
                    (hb_operand){basis->vectors, HB_WRITE, to + done, columns}));
    }
    return HB_OK;
}
