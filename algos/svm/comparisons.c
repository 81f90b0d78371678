/* The passes that evaluate the kernel function for more than one step of a run. */
#include "algos/svm/factor.h"

enum { MOST_PANEL = 1024, LEAST_TILE_ROWS = 1024 };

static const hb_kernel decide_rows = {"SVM decide", hb_svm_decide_on_host, HB_IF_CUDA(hb_svm_decide_on_cuda)};
static const hb_kernel compare_mutually = {"SVM square", hb_svm_mutual_on_host,
                                           HB_IF_CUDA(hb_svm_mutual_on_cuda)};

/* A GPU with room fuses one machine's pass, and gives several machines wide panels, which need fewer
 * launches. */
hb_pass hb_svm_deciding_pass(hb_exec *exec, hb_svm_decide_arguments *arguments) {
    hb_svm_references *references = &arguments->references;
    const bool tuned = hb_on_cuda(exec) && references->design == HB_SVM_TUNED && references->cols > 0;
    const int64_t room = tuned ? hb_device_room(exec) / 8 : 0;
#if HB_HAVE_CUDA
    const int64_t bytes =
        tuned && arguments->machines == 1 && references->count ? hb_svm_fused_sum_bytes(references) : 0;
    arguments->fused = bytes > 0 && bytes <= room;
    if (arguments->fused) {
        return (hb_pass){.kernel = &decide_rows, HB_ARGUMENTS(*arguments), .scratch_bytes = bytes};
    }
#endif
    if (MOST_PANEL * (references->cols + LEAST_TILE_ROWS) * (int64_t)sizeof(double) <= room) {
        references->panel = MOST_PANEL;
    }
    hb_pass pass = hb_svm_comparing_pass(&decide_rows, references);
    pass.arguments = arguments;
    pass.argument_bytes = sizeof *arguments;
    pass.tile_rows = hb_svm_copied_rows(exec, pass.scratch_bytes_per_row);
    return pass;
}

hb_status hb_svm_compare_mutually(hb_exec *exec, hb_svm_references references, double *square) {
    const hb_svm_mutual_arguments mutual = {references, square};
    const int64_t bytes = references.count * (references.cols + 1) * (int64_t)sizeof(double);
    return hb_run_small(
        exec,
        &(hb_pass){&compare_mutually, HB_ARGUMENTS(mutual), .scratch_bytes = HB_SCRATCH_PADDING + bytes}, 1);
}
