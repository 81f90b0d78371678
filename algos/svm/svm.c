/* The SVM as the harness sees it. The run is in train.c. */
#include "algos/svm/svm.h"

static const char *const kinds[] = {
    [HB_SVM_RBF] = "rbf", [HB_SVM_LINEAR] = "linear", [HB_SVM_POLY] = "poly", NULL};
static const char *const rules[] = {[HB_SVM_BY_PIVOTS] = "pivots", [HB_SVM_BY_PSVM] = "psvm", NULL};
static const char *const designs[] = {
    [HB_SVM_TUNED] = "tuned", [HB_SVM_CUBLAS] = "cublas", [HB_SVM_PLAIN] = "plain", NULL};
static const char *const strategies[] = {
    [HB_SVM_ONE_AGAINST_ONE] = "ovo", [HB_SVM_ONE_AGAINST_REST] = "ovr", NULL};
static const char *const bases[] = {
    [HB_SVM_PIVOTS] = "pivots", [HB_SVM_FEATURES] = "features", [HB_SVM_SUPPORT] = "support", NULL};
static const char *const methods[] = {[HB_SVM_INTERIOR] = "interior", [HB_SVM_SMO] = "smo", NULL};
static const char *const cuda_variants[] = {"cuda", "mpi-cuda", "streaming", "mpi-streaming", NULL};

static const hb_param_spec params[] = {
    [HB_SVM_C] = {"C", HB_PARAM_REAL, "1", "the cost of a margin violation", .least = 1e-9, .most = 1e9},
    [HB_SVM_KERNEL] = {"kernel", HB_PARAM_CHOICE, "rbf",
                       "exp(-gamma |x - y|^2), x.y or (gamma x.y + coef0)^degree", .choices = kinds},
    [HB_SVM_GAMMA] = {"gamma", HB_PARAM_REAL, NULL,
                      "the kernel's scale; by default 1 / (columns x the variance of all values)",
                      .least = 1e-100, .most = 1e100},
    [HB_SVM_DEGREE] = {"degree", HB_PARAM_INTEGER, "3", "of the polynomial kernel", .least = 1, .most = 100},
    [HB_SVM_COEF0] = {"coef0", HB_PARAM_REAL, "0", "the polynomial kernel's constant", .least = 0,
                      .most = 1e100},
    [HB_SVM_RANK] =
        {"rank", HB_PARAM_INTEGER, NULL,
         "the most columns of the kernel's factor; by default what fits in 512 MiB, and at least 1024",
         .least = 1, .most = 32768},
    [HB_SVM_PREDICT] = {"predict", HB_PARAM_CHOICE, "pivots",
                        "the function that was trained, or the exact kernel over all rows", .choices = rules},
    [HB_SVM_ITERS] = {"iters", HB_PARAM_INTEGER, "200", "the most iterations for one machine", .least = 1,
                      .most = 1e6},
    [HB_SVM_DESIGN] = {"design", HB_PARAM_CHOICE, "tuned",
                       "fused tensor-core kernels, cuBLAS calls, or plain CUDA kernels", .choices = designs,
                       .variants = cuda_variants},
    [HB_SVM_MULTICLASS] = {"multiclass", HB_PARAM_CHOICE, "ovo",
                           "a machine for each pair of classes, or for each class against the rest",
                           .choices = strategies, .neutral = "ovr"},
    [HB_SVM_RESIDUAL] = {"residual", HB_PARAM_REAL, NULL,
                         "the share of the kernel's trace that the factor may leave out; by default 0.1, or "
                         "0 if rank is given",
                         .least = 0, .most = 1, .neutral = "0"},
    [HB_SVM_BASIS] =
        {"basis", HB_PARAM_CHOICE, NULL,
         "what beta weighs: a factor's pivots, a linear kernel's features, or the exact kernel's "
         "support vectors; by default chosen from the data",
         .choices = bases, .neutral = "pivots"},
    [HB_SVM_METHOD] =
        {"method", HB_PARAM_CHOICE, NULL,
         "PSVM's interior-point method, or working sets first; by default smo for rbf from rank 512",
         .choices = methods, .neutral = "interior"},
    {0},
};

const hb_algorithm hb_svm = {
    .name = "svm",
    .summary = "a support vector machine, by incomplete Cholesky and an interior-point method",
    .revision = 1,
    .role = HB_CLASSIFIER,
    .params = params,
    .dense = true,
    .sparse = true,
    .prepare = hb_svm_prepare,
    .run = hb_svm_run,
    .textbook = hb_svm_textbook,
    .check = hb_svm_check,
    .outside = &hb_svm_outside,
};
