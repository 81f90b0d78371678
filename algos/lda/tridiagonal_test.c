#include "algos/lda/tridiagonal.h"
#include "core/testing.h"

#include <cblas.h>
#include <float.h>
#include <lapacke.h>

enum { ORDER = 210, SEEDS = 2 };

typedef void (*entry_rule)(int i, double random, double *diagonal, double *beside);

static void expect_eigenpairs(const hb_tridiagonal *matrix, const double *values, const double *vectors) {
    for (int i = 0; i < ORDER; i++) {
        const double *x = vectors + i * ORDER;
        for (int r = 0; r < ORDER; r++) {
            const double image = (r ? matrix->beside[r - 1] * x[r - 1] : 0) + matrix->diagonal[r] * x[r] +
                                 (r + 1 < ORDER ? matrix->beside[r] * x[r + 1] : 0);
            assert_near(image, values[i] * x[r], 1e-12);
        }
        for (int j = 0; j <= i; j++) {
            assert_near(cblas_ddot(ORDER, x, 1, vectors + j * ORDER, 1), i == j, 1e-9);
        }
    }
}

/* Solves for every eigenpair, and holds the values to LAPACK's. */
static void solve(entry_rule rule) {
    static double diagonal[ORDER], beside[ORDER], values[ORDER], expected[ORDER], vectors[ORDER * ORDER],
        work[HB_TRIDIAGONAL_WORK * ORDER];
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        hb_random_vector(seed, ORDER, ORDER, work);
        for (int i = 0; i < ORDER; i++) {
            rule(i, work[i], &diagonal[i], &beside[i]);
        }
        beside[ORDER - 1] = 0;
        memcpy(expected, diagonal, sizeof diagonal);
        assert_int_equal(LAPACKE_dsterf(ORDER, expected, memcpy(work, beside, sizeof beside)), 0);

        hb_tridiagonal matrix = {ORDER, diagonal, beside};
        const double norm = hb_tridiagonal_normalise(&matrix);
        assert_true(hb_tridiagonal_values(&matrix, values, work));
        for (int i = 0; i < ORDER; i++) {
            assert_near(values[i], expected[ORDER - 1 - i] / norm, 1e-13);
        }
        assert_true(hb_tridiagonal_vectors(&matrix, values, ORDER, seed, vectors, work));
        expect_eigenpairs(&matrix, values, vectors);
    }
}

#define MATRIX(name, diagonal_entry, beside_entry)                                                           \
    static void name##_rule(int i, double random, double *diagonal, double *beside) {                        \
        (void)i, (void)random;                                                                               \
        *diagonal = diagonal_entry;                                                                          \
        *beside = beside_entry;                                                                              \
    }                                                                                                        \
    static void name(void **state) {                                                                         \
        (void)state;                                                                                         \
        solve(name##_rule);                                                                                  \
    }

MATRIX(random_entries, random, cos(1e3 * random))
MATRIX(all_zero, 0, 0)
MATRIX(identity, 1, 0)
MATRIX(zero_diagonal, 0, 1e100)
MATRIX(close_pairs, fabs(i - (ORDER - 1) / 2.0), 1)
MATRIX(equal_blocks, i % 3, i % 3 < 2)
MATRIX(glued_blocks, abs(i % 21 - 10), i % 21 < 20 ? 1 : 1e-13)
MATRIX(identity_but_for_rounding, 1 + 4 * DBL_EPSILON * random, 4 * DBL_EPSILON * cos(1e3 * random))
MATRIX(a_cluster_just_above_rounding, 1 + 1e-13 * random, 1e-13 * cos(1e3 * random))
MATRIX(low_rank_and_noise, i < 9 ? 2 + random : 1e-15 * random, i < 8 ? 1 : 1e-15 * cos(1e3 * random))
MATRIX(graded, pow(0.7, i), pow(0.7, i) * random)

static void a_leading_block_holds_the_large_eigenvalues(void **state) {
    (void)state;
    double diagonal[] = {0.7, 0.5, 0, 0.1, 0, 0}, beside[] = {0.1, 0.1, 0, 0.01, 0, 0};
    const hb_tridiagonal matrix = {6, diagonal, beside};
    assert_int_equal(hb_tridiagonal_leading_block(&matrix, 0.4), 3);
    assert_int_equal(hb_tridiagonal_leading_block(&matrix, 0.1), 5);
    assert_int_equal(hb_tridiagonal_leading_block(&matrix, 0), 6);
    diagonal[5] = 0.9;
    assert_int_equal(hb_tridiagonal_leading_block(&matrix, 0.4), 6);
}

static void what_is_not_a_number_does_not_converge(void **state) {
    (void)state;
    double diagonal[] = {1, NAN}, beside[] = {0.5, 0}, values[2], vector[2], work[HB_TRIDIAGONAL_WORK * 2];
    const hb_tridiagonal matrix = {2, diagonal, beside};
    assert_false(hb_tridiagonal_values(&matrix, values, work));
    assert_false(hb_tridiagonal_vectors(&matrix, (double[]){1}, 1, 1, vector, work));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_entries),
        cmocka_unit_test(all_zero),
        cmocka_unit_test(identity),
        cmocka_unit_test(zero_diagonal),
        cmocka_unit_test(close_pairs),
        cmocka_unit_test(equal_blocks),
        cmocka_unit_test(glued_blocks),
        cmocka_unit_test(identity_but_for_rounding),
        cmocka_unit_test(a_cluster_just_above_rounding),
        cmocka_unit_test(low_rank_and_noise),
        cmocka_unit_test(graded),
        cmocka_unit_test(a_leading_block_holds_the_large_eigenvalues),
        cmocka_unit_test(what_is_not_a_number_does_not_converge),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
