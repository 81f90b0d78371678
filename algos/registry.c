#include "algos/algorithm.h"

#define ALGORITHMS(X)                                                                                        \
    X(hb_kmeans)                                                                                             \
    /* one line for each folder */

#define DECLARE(name) extern const hb_algorithm name;
#define ADDRESS(name) &(name),

ALGORITHMS(DECLARE)

const hb_algorithm *const hb_algorithms[] = {ALGORITHMS(ADDRESS) NULL};
