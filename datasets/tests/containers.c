/* Zip archives and HDF5 files, and the choice of their members. */
#include "datasets/tests/support.h"

#include <sys/stat.h>
#include <unistd.h>

static const double rows[] = {1, 2, 3, 4}, test_rows[] = {5, 6}, labels[] = {8, 9};

static void assert_all_parts(const char *path, const char *format) {
    const hb_dataset dataset = LOAD(.data = path);
    assert_string_equal(dataset.format, format);
    assert_values(&dataset.train, 2, 2, (float[]){1, 2, 3, 4});
    assert_values(&dataset.test, 1, 2, (float[]){5, 6});
    assert_labels(&dataset, &dataset.train, "8 9");
    assert_labels(&dataset, &dataset.test, "9");
    const hb_dataset again = LOAD(.data = path, .labels = path, .test = path, .test_labels = path);
    assert_string_equal(hb_dataset_hash(&again).text, hb_dataset_hash(&dataset).text);
}

static void cut(const char *path) {
    struct stat file;
    assert_int_equal(stat(path, &file) || truncate(path, file.st_size - 30), 0);
}

static void the_usual_names_give_rows_labels_and_test_rows(void **state) {
    (void)state;
    write_zip("a.npz", write_npy_file("y_test.npy", 1, 0, labels + 1),
              write_npy_file("X_train.npy", 2, 2, rows), write_npy_file("y_train.npy", 2, 0, labels),
              write_npy_file("X_test.npy", 1, 2, test_rows), NULL);
    assert_all_parts("a.npz", "npz");
    write_zip("a.zip", write_text("train.csv", "x,y,label\n1,2,8\n3,4,9\n"),
              write_text("test.csv", "label,x,y\n9,5,6\n"), NULL);
    assert_int_equal(LOAD(.data = "a.zip").test.labels[0], 1);
    cut("a.zip");
    assert_refused("cut off or damaged", .data = "a.zip");
}

static void other_members_are_named_after_a_colon(void **state) {
    (void)state;
    write_zip("a.npz", write_npy_file("arr_0.npy", 2, 2, rows), write_npy_file("arr_1.npy", 2, 0, labels),
              NULL);
    assert_refused("as in a.npz:arr_0.npy. It has arr_0.npy, arr_1.npy", .data = "a.npz");
    const hb_dataset dataset = LOAD(.data = "a.npz:arr_0", .labels = "a.npz:arr_1.npy");
    assert_labels(&dataset, &dataset.train, "8 9");
    assert_refused("no one member has that name", .data = "a.npz:arr");
    assert_refused("only zip archives and HDF5 files have members", .data = "arr_0.npy:x");
    write_zip("a.zip", write_text("README", "Pets"), write_text("pets.csv", "1,2\n"),
              write_text("._pets.csv", "\1"), NULL);
    assert_int_equal(LOAD(.data = "a.zip").train.cols, 2);
    assert_refused("workbook", .data = write_zip("a.xlsx", write_text("[Content_Types].xml", "<"), NULL));
}

static void a_sparse_matrix_must_be_consistent(void **state) {
    (void)state;
    const double starts[][3] = {{0, 2, 1}, {1, 1, 1}, {0, 1, 1}};
    write_bytes("format.npy", "\x93NUMPY\1\0\x30\0{'descr':'|S3','fortran_order':False,'shape':()}csr", 61);
    for (size_t i = 0; i < HB_COUNT(starts); i++) {
        write_zip("a.npz", "format.npy", write_npy_file("shape.npy", 2, 0, (double[]){2, 3}),
                  write_npy_file("data.npy", 1, 0, rows), write_npy_file("indices.npy", 1, 0, &rows[i]),
                  write_npy_file("indptr.npy", 3, 0, starts[i]), NULL);
        assert_refused("indices do not fit", .data = "a.npz");
    }
}

static void hdf5_datasets_are_members_too(void **state) {
    (void)state;
#ifdef HB_HDF5_LIBRARY
    write_hdf5("a.h5", false, "train", false, 2, 2, rows);
    write_hdf5("a.h5", true, "test", true, 1, 2, test_rows);
    write_hdf5("a.h5", true, "train_labels", true, 2, 0, labels);
    write_hdf5("a.h5", true, "test_labels", false, 1, 0, labels + 1);
    assert_all_parts("a.h5", "hdf5");
    assert_int_equal(LOAD(.data = "a.h5:/test").train.rows, 1);
    cut("a.h5");
    assert_refused("the HDF5 file is cut off or damaged", .data = "a.h5");
#else
    assert_refused("built without libhdf5", .data = write_text("a.h5", "\x89HDF\r\n\x1a\n"));
#endif
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_usual_names_give_rows_labels_and_test_rows),
        cmocka_unit_test(other_members_are_named_after_a_colon),
        cmocka_unit_test(a_sparse_matrix_must_be_consistent),
        cmocka_unit_test(hdf5_datasets_are_members_too),
    };
    return cmocka_run_group_tests(tests, enter_folder, leave_folder);
}
