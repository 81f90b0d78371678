#include "algos/algorithm.h"

/* One line for each folder. */
// clang-format off
#define ALGORITHMS(X) \
    X(hb_kmeans) \
    X(hb_lda) \
    X(hb_dirichlet) \
    X(hb_knn) \
    X(hb_svm) \
    X(hb_spectral)

// clang-format on

#define DECLARE(name) extern const hb_algorithm name;
#define ADDRESS(name) &(name),

ALGORITHMS(DECLARE)

const hb_algorithm *const hb_algorithms[] = {ALGORITHMS(ADDRESS) NULL};
