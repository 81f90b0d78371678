#include "algos/algorithm.h"

#include <string.h>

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

hb_status hb_algorithm_find(const char *name, const hb_algorithm **algorithm) {
    for (int i = 0; hb_algorithms[i]; i++) {
        if (strcmp(hb_algorithms[i]->name, name) == 0) {
            *algorithm = hb_algorithms[i];
            return HB_OK;
        }
    }
    return HB_FAIL(HB_BAD_INPUT, "unknown algorithm '%s'; `hetbench list algorithms` shows them", name);
}
