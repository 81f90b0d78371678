#include "datasets/transforms/sparse.h"
#include "datasets/formats/packed.h"
#include "datasets/tests/support.h"

#include <omp.h>

static hb_dataset dense_twin(hb_dataset dataset) {
    assert_ok(hb_dataset_make_dense(&arena, &dataset));
    assert_true(dataset.train.values && !dataset.train.offsets);
    return dataset;
}

static void assert_same_hash(const hb_dataset *a, const hb_dataset *b) {
    const hb_data_hash first = hb_dataset_hash(a), second = hb_dataset_hash(b);
    assert_string_equal(first.text, second.text);
}

static void topics_are_the_same_on_every_machine(void **state) {
    (void)state;
    for (int threads = 1; threads <= 3; threads += 2) {
        omp_set_num_threads(threads);
        const hb_dataset dataset = LOAD(.data = "topics:rows=9k,test=5");
        const hb_data_hash hash = hb_dataset_hash(&dataset);
        assert_string_equal(hash.text, "9a99b397cc280ede");
    }
}

static void topics_have_unit_rows_of_rising_columns(void **state) {
    (void)state;
    const int64_t cases[][2] = {{1, 1}, {7, 4}, {64, 32}, {5000, 40}, {3231961, 116}};
    for (size_t i = 0; i < HB_COUNT(cases); i++) {
        char *text;
        assert_ok(hb_arena_printf(&arena, &text, "topics:rows=1k,nonzeros=%d", (int)cases[i][1]));
        const hb_matrix rows = LOAD(.data = text, .cols = cases[i][0]).train;
        assert_near(hb_matrix_nonzeros(&rows) / 1000.0, cases[i][1], 0.04 * cases[i][1]);
        for (int64_t row = 0; row < rows.rows; row++) {
            double square = 0;
            int32_t previous = -1;
            for (int64_t at = rows.offsets[row]; at < rows.offsets[row + 1]; at++) {
                assert_in_range(rows.entries[at].column, previous + 1, cases[i][0] - 1);
                previous = rows.entries[at].column;
                square += pow(rows.entries[at].value, 2);
            }
            assert_near(square, 1, 1e-6);
        }
    }
    assert_refused("with 10 columns, nonzeros must be from 1 to 5", .data = "topics:cols=10,nonzeros=6");
    assert_refused("spread: no such setting; topics has", .data = "topics:spread=1");
    assert_refused("the memory holds", .data = "topics:rows=1e15");
}

static void topics_can_be_learnt_but_not_perfectly(void **state) {
    (void)state;
    const hb_dataset data = LOAD(.data = "topics:rows=3k,test=1k");
    double *weights;
    int right = 0;
    assert_ok(HB_NEW(&arena, weights, data.train.cols));
    for (int64_t row = 0; row < data.train.rows; row++) {
        for (int64_t at = data.train.offsets[row]; at < data.train.offsets[row + 1]; at++) {
            const hb_entry entry = data.train.entries[at];
            weights[entry.column] += data.train.labels[row] ? entry.value : -entry.value;
        }
    }
    for (int64_t row = 0; row < data.test.rows; row++) {
        double score = 0;
        for (int64_t at = data.test.offsets[row]; at < data.test.offsets[row + 1]; at++) {
            score += weights[data.test.entries[at].column] * data.test.entries[at].value;
        }
        right += (score > 0) == data.test.labels[row];
    }
    assert_in_range(right, 800, 970);
}

static void samples_and_hashes_are_those_of_the_dense_twin(void **state) {
    (void)state;
    hb_dataset sparse = LOAD(.data = "topics:rows=50,cols=9000,classes=20,test=3");
    for (int shuffled = 0; shuffled <= 1; shuffled++) {
        sparse.shuffled = shuffled;
        const hb_dataset dense = dense_twin(sparse);
        for (int rows = 1; rows <= 50; rows += 7) {
            hb_dataset a, b;
            assert_ok(hb_dataset_sample(&arena, &sparse, rows, 5, &a));
            assert_ok(hb_dataset_sample(&arena, &dense, rows, 5, &b));
            assert_true(hb_matrix_is_sparse(&a.train));
            assert_values(&b.train, rows, 9000, dense_twin(a).train.values);
            assert_same_hash(&a, &b);
        }
    }
}

static void assert_shard(const hb_matrix *mapped, hb_matrix expected) {
    HB_REQUIRE(mapped->offsets && expected.offsets, "the rows are not sparse");
    assert_true(mapped->rows == expected.rows && mapped->first == expected.first && !mapped->values);
    for (int64_t row = 0; row <= expected.rows; row++) {
        assert_int_equal(mapped->offsets[row], expected.offsets[row] - expected.offsets[0]);
    }
    assert_memory_equal(mapped->entries, expected.entries + expected.offsets[0],
                        hb_matrix_nonzeros(&expected) * sizeof(hb_entry));
}

static void a_rank_maps_only_its_own_entries(void **state) {
    (void)state;
    const hb_dataset whole = LOAD(.data = "topics:rows=1001,test=2");
    assert_ok(hb_packed_write("packed", &whole));
    for (int ranks = 1; ranks <= 4; ranks++) {
        for (int rank = 0; rank < ranks; rank++) {
            hb_dataset mapped;
            assert_ok(hb_packed_map(&arena, "packed", rank, ranks, &mapped));
            assert_shard(&mapped.train, hb_matrix_shard(whole.train, rank, ranks));
            assert_shard(&mapped.test, hb_matrix_shard(whole.test, rank, ranks));
        }
    }
}

static void test_rows_take_the_kind_of_the_training_rows(void **state) {
    (void)state;
    const hb_dataset sparse =
        LOAD(.data = "topics:cols=3,rows=5", .test = write_text("t.csv", "0,2,0\n0,0,0\n"));
    assert_int_equal(hb_matrix_nonzeros(&sparse.test), 1);
    const hb_dataset twin = dense_twin(sparse), dense = LOAD(.data = "t.csv", .test = "topics:cols=3,rows=5");
    assert_values(&twin.test, 2, 3, (float[]){0, 2, 0, 0, 0, 0});
    assert_values(&dense.test, 5, 3, twin.train.values);
    assert_refused("the test rows have 3 features, and the training rows 4", .data = "topics:cols=4",
                   .test = "t.csv");
}

static void rows_too_large_to_be_dense_are_refused_with_their_size(void **state) {
    (void)state;
    hb_dataset wide = LOAD(.data = "topics:rows=2k,cols=1e8,nonzeros=1");
    assert_fails(hb_dataset_make_dense(&arena, &wide), HB_BAD_INPUT, "745 GiB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(topics_are_the_same_on_every_machine),
        cmocka_unit_test(topics_have_unit_rows_of_rising_columns),
        cmocka_unit_test(topics_can_be_learnt_but_not_perfectly),
        cmocka_unit_test(samples_and_hashes_are_those_of_the_dense_twin),
        cmocka_unit_test(a_rank_maps_only_its_own_entries),
        cmocka_unit_test(test_rows_take_the_kind_of_the_training_rows),
        cmocka_unit_test(rows_too_large_to_be_dense_are_refused_with_their_size),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
