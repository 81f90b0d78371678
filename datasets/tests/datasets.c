#include "core/sysfs.h"
#include "datasets/catalogue/catalogue.h"
#include "datasets/formats/packed.h"
#include "datasets/memory.h"
#include "datasets/tests/support.h"
#include "datasets/transforms/normalize.h"

#include <omp.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static hb_dataset sample_of(const hb_dataset *whole, int64_t rows, uint64_t seed) {
    hb_dataset sample;
    assert_ok(hb_dataset_sample(&arena, whole, rows, seed, &sample));
    return sample;
}

/* Stored results name their data by its hash, so neither the data nor the hash may ever change. */
static void hashes_are_the_same_on_every_machine(void **state) {
    (void)state;
    const char *const cases[][2] = {{"iris", "96dfa5d433f2579b"},
                                    {"digits", "52c47eb5f00bcc36"},
                                    {"blobs:rows=2k,cols=301,test=5", "4c8d9bf55258f7cc"}};
    for (size_t i = 0; i < 2 * HB_COUNT(cases); i++) {
        omp_set_num_threads(i % 2 ? 1 : 3);
        const hb_dataset dataset = LOAD(.data = cases[i / 2][0]);
        const hb_data_hash hash = hb_dataset_hash(&dataset);
        assert_string_equal(hash.text, cases[i / 2][1]);
    }
}

static void the_hash_covers_shape_values_and_labels(void **state) {
    (void)state;
    const char *const texts[] = {"1,2\n3,4\n", "1,2,3,4\n", "1,2\n3,5\n", "1,2,a\n3,4,b\n", "1,2,b\n3,4,a\n"};
    hb_data_hash hashes[HB_COUNT(texts)];
    for (size_t i = 0; i < HB_COUNT(texts); i++) {
        const hb_dataset dataset = LOAD(.data = write_text("t.csv", texts[i]));
        hashes[i] = hb_dataset_hash(&dataset);
        for (size_t other = 0; other < i; other++) {
            assert_string_not_equal(hashes[i].text, hashes[other].text);
        }
    }
}

static void blobs_are_nested_and_their_settings_checked(void **state) {
    (void)state;
    const hb_dataset large = LOAD(.data = "blobs:cols=99", .cols = 3, .default_rows = 500);
    const hb_dataset small = LOAD(.data = "blobs:rows=9,cols=3", .default_rows = 500),
                     sample = sample_of(&large, 9, 4);
    assert_int_equal(large.train.rows, 500);
    assert_values(&sample.train, 9, 3, small.train.values);
    assert_memory_equal(sample.train.labels, small.train.labels, 9 * sizeof(int32_t));
    assert_memory_not_equal(LOAD(.data = "blobs:rows=9,cols=3,seed=2").train.values, small.train.values, 4);
    assert_refused("colour: no such setting", .data = "blobs:colour=1");
    assert_refused("rows: \"1.5\" is not a whole", .data = "blobs:rows=1.5");
    assert_refused("classes must", .data = "blobs:classes=0");
    assert_refused("the memory holds", .data = "blobs:rows=1e18");
    assert_refused("--cols is for generators", .data = "iris", .cols = 2);
}

static void samples_are_nested_seeded_and_in_order(void **state) {
    (void)state;
    const hb_dataset whole =
        LOAD(.data = write_text("t.csv", "0,a\n1,b\n2,c\n3,d\n4,e\n5,f\n6,g\n7,h\n"), .test = "t.csv");
    int first_picks[8] = {0};
    for (uint64_t seed = 0; seed < 400; seed++) {
        unsigned smaller = 0;
        for (int rows = 1; rows <= 8; rows++) {
            const hb_dataset sample = sample_of(&whole, rows, seed);
            unsigned chosen = 0;
            for (int row = 0; row < rows; row++) {
                const int source = (int)sample.train.values[row];
                assert_true(1U << source > chosen);
                chosen |= 1U << source;
                assert_int_equal(sample.classes[sample.train.labels[row]][0], 'a' + source);
                assert_int_equal(sample.test.labels[source], sample.train.labels[row]);
                first_picks[source] += rows == 1;
            }
            assert_int_equal(sample.class_count, rows);
            assert_int_equal(chosen & smaller, smaller);
            assert_int_equal(sample.test.labels[0] == HB_UNSEEN_CLASS, !(chosen & 1));
            smaller = chosen;
        }
    }
    for (int row = 0; row < 8; row++) {
        assert_in_range(first_picks[row], 25, 75);
    }
    hb_dataset sample;
    assert_fails(hb_dataset_sample(&arena, &whole, 9, 1, &sample), HB_BAD_INPUT,
                 "9 rows from t.csv, which has 8");
}

static void assert_shard(const hb_matrix *mapped, hb_matrix expected) {
    assert_values(mapped, expected.rows, expected.cols, expected.values);
    assert_true(mapped->first == expected.first && mapped->total == expected.total && mapped->labels);
    assert_memory_equal(mapped->labels, expected.labels, expected.rows * sizeof(int32_t));
}

static void a_packed_file_gives_each_rank_its_shard(void **state) {
    (void)state;
    const hb_dataset whole = LOAD(.data = "blobs:rows=5001,cols=13,test=2");
    hb_dataset mapped;
    assert_ok(hb_packed_write("packed", &whole));
    for (int ranks = 1; ranks <= 4; ranks++) {
        for (int rank = 0; rank < ranks; rank++) {
            HB_SCOPED_ARENA(scratch);
            assert_ok(hb_packed_map(&scratch, "packed", rank, ranks, &mapped));
            assert_shard(&mapped.train, hb_matrix_shard(whole.train, rank, ranks));
            assert_shard(&mapped.test, hb_matrix_shard(whole.test, rank, ranks));
            assert_string_equal(mapped.name, whole.name);
            assert_string_equal(mapped.classes[mapped.class_count - 1], "15");
        }
    }
    assert_int_equal(truncate("packed", 100000), 0);
    assert_fails(hb_packed_map(&arena, "packed", 0, 1, &mapped), HB_FAILED, "not a complete");
    assert_fails(hb_packed_write("/dev/full", &whole), HB_NO_SPACE, "No space");

    const hb_dataset bare = LOAD(.data = "iris", .label_column = "none");
    assert_ok(hb_packed_write("packed", &bare));
    assert_ok(hb_packed_map(&arena, "packed", 0, 1, &mapped));
    assert_true(!mapped.train.labels && !mapped.class_count && !mapped.test.total && !mapped.test.values);
}

static void the_catalogue_describes_what_it_loads(void **state) {
    (void)state;
    const hb_catalogue_entry *entries;
    int count;
    assert_ok(hb_catalogue_list(&arena, &entries, &count));
    assert_true(count >= 3 && !entries[0].missing);
    for (int i = 0; i < count; i++) {
        assert_true(entries[i].description && entries[i].credit);
        if (!entries[i].missing && (!entries[i].source || entries[i].package)) { /* downloads take minutes */
            const hb_dataset dataset = LOAD(.data = entries[i].name);
            assert_int_equal(dataset.test.rows, entries[i].test_rows);
            assert_ok(hb_catalogue_check(&entries[i], &dataset));
        }
    }
    assert_refused("irsi: no such file or dataset; the names are iris, ", .data = "irsi");
    assert_refused(", blobs, curve, noise, topics", .data = "nope");
}

static void a_missing_set_names_its_package_and_is_found_in_the_cache(void **state) {
    (void)state;
    hb_catalogue_entry entry = {
        .name = "set", .rows = 1, .cols = 2, .data = "t.csv", .folder = "absent", .package = "dataset-set"};
    hb_split train, test;
    assert_int_equal(setenv("HETBENCH_CACHE", ".", 1) || mkdir("set", 0700), 0);
    assert_ok(hb_catalogue_locate(&arena, &entry));
    assert_fails(hb_catalogue_read(&arena, &entry, &train, &test), HB_UNAVAILABLE,
                 "apt-get install dataset-set");
    write_text("set/t.csv", "1,2,a\n");
    assert_ok(hb_catalogue_locate(&arena, &entry));
    assert_ok(hb_catalogue_read(&arena, &entry, &train, &test));
    write_text("set/t.csv", "1,a\n");
    assert_fails(hb_catalogue_read(&arena, &entry, &train, &test), HB_BAD_INPUT, "1 by 1, and set is 1 by 2");
}

static void a_cgroup_limit_leaves_room_for_what_the_process_does_not_hold(void **state) {
    (void)state;
    const char *const folders[] = {
        "proc", "proc/self", "sys", "sys/fs", "sys/fs/cgroup", "sys/fs/cgroup/job", "sys/fs/cgroup/memory"};
    for (size_t i = 0; i < HB_COUNT(folders); i++) {
        assert_int_equal(mkdir(folders[i], 0700), 0);
    }
    char *usage;
    assert_ok(hb_arena_printf(&arena, &usage, "1 %ld 0", 100000000 / sysconf(_SC_PAGESIZE)));
    write_text("proc/self/statm", usage);
    write_text("proc/self/cgroup", "0::/job/step\n4:memory:/docker/1\n");
    write_text("sys/fs/cgroup/job/memory.max", "max\n");
    assert_true(hb_memory_room(".") > 500e6);
    write_text("sys/fs/cgroup/job/memory.max", "500000000\n");
    assert_in_range(hb_memory_room("."), 370e6, 400e6);
    write_text("sys/fs/cgroup/memory/memory.limit_in_bytes", "300000000\n");
    assert_in_range(hb_memory_room("."), 170e6, 200e6);
}

/* Returns the limit to put back. */
static struct rlimit leave_40_megabytes(void) {
#ifdef __SANITIZE_ADDRESS__
    skip(); /* it aborts where an allocation would fail */
#endif
    struct rlimit before;
    assert_int_equal(getrlimit(RLIMIT_AS, &before), 0);
    const double mapped = hb_read_number("/proc/self/statm") * (double)sysconf(_SC_PAGESIZE);
    assert_int_equal(setrlimit(RLIMIT_AS, &(struct rlimit){(rlim_t)(mapped + 40e6), before.rlim_max}), 0);
    struct rlimit after;
    assert_int_equal(getrlimit(RLIMIT_AS, &after), 0);
    if (after.rlim_cur == before.rlim_cur) {
        skip(); /* qemu-user ignores this limit */
    }
    return before;
}

static void columns_too_many_to_normalise_in_the_memory_are_refused(void **state) {
    (void)state;
    const hb_dataset whole = LOAD(.data = write_text("t.svm", "1 1:1\n2 2000000:1\n"));
    hb_dataset sample = whole;
    const struct rlimit before = leave_40_megabytes();
    const hb_status status = hb_dataset_normalize(&arena, HB_NORMALIZE_MINMAX, &whole, &sample);
    assert_int_equal(setrlimit(RLIMIT_AS, &before), 0);
    assert_fails(status, HB_BAD_INPUT, "--normalize: the values need 0.104 GiB");
}

static void a_small_file_that_unpacks_beyond_the_memory_is_refused(void **state) {
    (void)state;
    enum { LINES = 1 << 21 };
    const char *const lines[] = {"0,0,0,0,0,0,0,0\n", "1 10:1 20:1 30:1\n"};
    for (size_t i = 0; i < HB_COUNT(lines); i++) {
        char *text, *end;
        assert_ok(HB_NEW(&arena, text, LINES * (int64_t)strlen(lines[i]) + 1));
        end = text;
        for (int line = 0; line < LINES; line++) {
            end = stpcpy(end, lines[i]);
        }
        write_compressed("t.zst", "zstd", text, (size_t)(end - text));
        const struct rlimit before = leave_40_megabytes();
        const hb_status status = try_request((hb_dataset_request){.data = "t.zst"});
        assert_int_equal(setrlimit(RLIMIT_AS, &before), 0);
        assert_fails(status, HB_BAD_INPUT, "more than the memory holds");
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(hashes_are_the_same_on_every_machine),
        cmocka_unit_test(the_hash_covers_shape_values_and_labels),
        cmocka_unit_test(blobs_are_nested_and_their_settings_checked),
        cmocka_unit_test(samples_are_nested_seeded_and_in_order),
        cmocka_unit_test(a_packed_file_gives_each_rank_its_shard),
        cmocka_unit_test(the_catalogue_describes_what_it_loads),
        cmocka_unit_test(a_missing_set_names_its_package_and_is_found_in_the_cache),
        cmocka_unit_test(a_cgroup_limit_leaves_room_for_what_the_process_does_not_hold),
        cmocka_unit_test(columns_too_many_to_normalise_in_the_memory_are_refused),
        cmocka_unit_test(a_small_file_that_unpacks_beyond_the_memory_is_refused),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
