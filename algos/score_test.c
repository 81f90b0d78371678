#include "algos/score.h"
#include "core/testing.h"

static void assert_scores(const int32_t *labels, const int32_t *classes, int64_t rows, double ari,
                          double nmi) {
    hb_cluster_scores scores, swapped;
    assert_ok(hb_score_clusters(labels, classes, rows, &scores));
    assert_ok(hb_score_clusters(classes, labels, rows, &swapped));
    assert_near(scores.ari, ari, 1e-12);
    assert_near(scores.nmi, nmi, 1e-12);
    assert_near(swapped.ari, ari, 1e-12);
    assert_near(swapped.nmi, nmi, 1e-12);
}

static void accuracy_counts_equal_labels(void **state) {
    (void)state;
    assert_near(hb_accuracy((int32_t[]){0, 1, 2, 1}, (int32_t[]){0, 1, -1, 1}, 4), 0.75, 0);
    assert_true(isnan(hb_accuracy(NULL, NULL, 0)));
}

static void renamed_groups_score_one(void **state) {
    (void)state;
    assert_scores((int32_t[]){7, 7, -1, INT32_MAX}, (int32_t[]){0, 0, 1, 2}, 4, 1, 1);
    assert_scores((int32_t[]){3, 3, 3}, (int32_t[]){0, 0, 0}, 3, 1, 1);
    assert_scores((int32_t[]){0, 1, 2}, (int32_t[]){2, 0, 1}, 3, 1, 1);
    assert_scores((int32_t[]){4}, (int32_t[]){0}, 1, 1, 1);
}

static void unrelated_groups_score_nothing(void **state) {
    (void)state;
    assert_scores((int32_t[]){0, 0, 0, 0}, (int32_t[]){0, 1, 2, 3}, 4, 0, 0);
    assert_scores((int32_t[]){0, 1, 0, 1}, (int32_t[]){0, 0, 1, 1}, 4, -0.5, 0);
}

/* Of 15 pairs, 3 share a label, 6 a class and 2 both. The entropies are log 3 and log 2, and the
 * labels leave log 2 of doubt in a third of the rows. */
static void partial_agreement_follows_the_definitions(void **state) {
    (void)state;
    assert_scores((int32_t[]){0, 0, 1, 1, 2, 2}, (int32_t[]){0, 0, 0, 1, 1, 1}, 6, (2 - 1.2) / (4.5 - 1.2),
                  2 * log(2) / 3 / (log(6) / 2));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(accuracy_counts_equal_labels),
        cmocka_unit_test(renamed_groups_score_one),
        cmocka_unit_test(unrelated_groups_score_nothing),
        cmocka_unit_test(partial_agreement_follows_the_definitions),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
