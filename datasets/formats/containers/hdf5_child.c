#include "datasets/formats/containers/hdf5_child.h"

#include "core/base.h"

#include <stdarg.h>
#include <unistd.h>

static _Noreturn HB_PRINTF(2) void fail(FILE *output, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fputs(HB_HDF5_FAILURE, output);
    vfprintf(output, format, arguments);
    va_end(arguments);
    fflush(output);
    _exit(1);
}

#ifndef HB_HDF5_LIBRARY

_Noreturn void hb_hdf5_child(const char *path, const char *name, FILE *output) {
    (void)path, (void)name;
    fail(output, "this is an HDF5 file, and hetbench was built without libhdf5; install it (libhdf5-dev) and "
                 "build again, or save the arrays with numpy.savez");
}

#else

#include <dlfcn.h>
#include <hdf5.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/time.h>

enum { BLOCK_VALUES = 1 << 20, LONGEST_TEXT = 1 << 10, READ_ONLY = 0 };

/* The CPU time that opening the file may take, and that reading a block may. */
enum { OPENING_SECONDS = 5, BLOCK_SECONDS = 600 };

/* A function or variable of the library. Some names are macros that choose a version. */
#define QUOTED(name) #name
#define H5(name) (*(__typeof__(name) *)find(QUOTED(name)))

static FILE *out;

static void *find(const char *name) {
    void *found = dlsym(RTLD_DEFAULT, name);
    if (!found) {
        fail(out, "%s", dlerror());
    }
    return found;
}

static void allow_seconds(int seconds) {
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = seconds}, NULL);
}

/* ann-benchmarks names its measure of distance in this attribute. */
static void write_distance(hid_t file) {
    const hid_t attribute = H5(H5Aopen)(file, "distance", H5P_DEFAULT), type = H5(H5Aget_type)(attribute);
    char *text = NULL;
    if (H5(H5Tis_variable_str)(type) > 0 &&
        H5(H5Sget_simple_extent_npoints)(H5(H5Aget_space)(attribute)) == 1) {
        H5(H5Aread)(attribute, type, &text);
    }
    fprintf(out, "%s%c", text && strcmp(text, "angular") == 0 ? text : "other", 0);
}

static herr_t write_name(hid_t group, const char *name, const H5L_info_t *link, void *context) {
    (void)context;
    const hid_t dataset = link->type == H5L_TYPE_HARD ? H5(H5Dopen2)(group, name, H5P_DEFAULT) : -1;
    if (dataset >= 0) {
        fprintf(out, "%s%c", name, 0);
        H5(H5Dclose)(dataset);
    }
    return 0;
}

typedef struct {
    hid_t dataset, space;
    int dimensions;
    hsize_t shape[H5S_MAX_RANK];
    size_t cols;    /* the product of the axes after the first */
    hid_t type;     /* that the values are read as */
    size_t width;   /* of a value of that type */
    bool pointers;  /* each is a pointer to text, which is written padded to LONGEST_TEXT */
    char descr[32]; /* NumPy's name for what is written */
} array;

static void choose_type(array *self) {
    const hid_t stored = H5(H5Dget_type)(self->dataset);
    const H5T_class_t kind = H5(H5Tget_class)(stored);
    const bool narrow = H5(H5Tget_size)(stored) <= (kind == H5T_FLOAT ? 4U : 2U);
    if (kind != H5T_FLOAT && kind != H5T_INTEGER && kind != H5T_ENUM && kind != H5T_STRING) {
        fail(out, "the dataset does not hold plain numbers or text");
    }
    self->type = kind == H5T_STRING ? stored : narrow ? H5(H5T_IEEE_F32LE_g) : H5(H5T_IEEE_F64LE_g);
    self->width = H5(H5Tget_size)(self->type);
    self->pointers = H5(H5Tis_variable_str)(self->type) > 0;
    snprintf(self->descr, sizeof self->descr, "%s%zu", kind == H5T_STRING ? "|S" : "<f",
             self->pointers ? LONGEST_TEXT : self->width);
}

static void write_header(const array *self) {
    char dictionary[128];
    const int length = snprintf(dictionary, sizeof dictionary,
                                "{'descr': '%s', 'fortran_order': False, 'shape': (%llu, %zu)}", self->descr,
                                (unsigned long long)self->shape[0], self->cols);
    fprintf(out, "\x93NUMPY%c%c%c%c%s", 1, 0, length, 0, dictionary);
}

static bool read_block(const array *self, hsize_t first, hsize_t rows, void *values) {
    const hsize_t start[H5S_MAX_RANK] = {first};
    hsize_t counts[H5S_MAX_RANK];
    memcpy(counts, self->shape, sizeof counts);
    counts[0] = rows;
    allow_seconds(self->pointers ? OPENING_SECONDS : BLOCK_SECONDS);
    return H5(H5Sselect_hyperslab)(self->space, H5S_SELECT_SET, start, NULL, counts, NULL) >= 0 &&
           H5(H5Dread)(self->dataset, self->type, H5(H5Screate_simple)(self->dimensions, counts, NULL),
                       self->space, H5P_DEFAULT, values) >= 0;
}

static void write_block(const array *self, void *values, size_t count) {
    if (!self->pointers) {
        fwrite(values, self->width, count, out);
    }
    for (size_t i = 0; self->pointers && i < count; i++) {
        char *text = ((char **)values)[i], padded[LONGEST_TEXT] = "";
        if (text && strlen(text) > sizeof padded) {
            _exit(1);
        }
        memcpy(padded, text ? text : "", text ? strlen(text) : 0);
        fwrite(padded, 1, sizeof padded, out);
        H5(H5free_memory)(text);
    }
}

static void write_dataset(hid_t file, const char *name) {
    array self = {.dataset = H5(H5Dopen2)(file, name, H5P_DEFAULT), .cols = 1};
    self.space = H5(H5Dget_space)(self.dataset);
    self.dimensions = H5(H5Sget_simple_extent_ndims)(self.space);
    if (self.dimensions < 1 || self.dimensions > H5S_MAX_RANK ||
        H5(H5Sget_simple_extent_dims)(self.space, self.shape, NULL) < 0) {
        fail(out, "the dataset has no rows");
    }
    for (int axis = 1; axis < self.dimensions; axis++) {
        if (__builtin_mul_overflow(self.cols, self.shape[axis], &self.cols) || self.cols > BLOCK_VALUES) {
            fail(out, "there are more than %d columns", BLOCK_VALUES);
        }
    }
    choose_type(&self);
    const hsize_t block_rows =
        (hsize_t)hb_max(4 * (int64_t)BLOCK_VALUES / hb_max((int64_t)(self.cols * self.width), 1), 1);
    void *values = calloc(block_rows * self.cols + 1, self.width);
    if (!values) {
        fail(out, "a row of the dataset does not fit in memory");
    }
    for (hsize_t first = 0; first == 0 || first < self.shape[0]; first += block_rows) {
        const hsize_t rows = self.shape[0] - first < block_rows ? self.shape[0] - first : block_rows;
        if (rows && !read_block(&self, first, rows, values)) {
            if (first) {
                _exit(1); /* the reader finds the array cut off */
            }
            fail(out, "libhdf5 cannot read the values: they are damaged, or compressed by a filter that it "
                      "lacks, such as LZF");
        }
        if (!first) {
            write_header(&self);
        }
        write_block(&self, values, rows * self.cols);
    }
    free(values);
}

_Noreturn void hb_hdf5_child(const char *path, const char *name, FILE *output) {
    static const int fatal[] = {SIGSEGV, SIGBUS, SIGFPE, SIGABRT, SIGPROF, SIGPIPE, SIGINT, SIGTERM};
    for (size_t i = 0; i < HB_COUNT(fatal); i++) {
        signal(fatal[i], SIG_DFL);
    }
    close(STDERR_FILENO);
    allow_seconds(OPENING_SECONDS);
    out = output;
    if (!dlopen(HB_HDF5_LIBRARY, RTLD_LAZY | RTLD_GLOBAL)) {
        fail(out, "HDF5 files need libhdf5: %s", dlerror());
    }
    setenv("HDF5_USE_FILE_LOCKING", "FALSE", 0); /* many network file systems have no locks */
    H5(H5open)();
    const hid_t file = H5(H5Fopen)(path, READ_ONLY, H5P_DEFAULT);
    if (file < 0) {
        fail(out, "the HDF5 file is cut off or damaged");
    }
    if (name) {
        write_dataset(file, name);
    } else {
        write_distance(file);
        fputs(H5(H5Lvisit)(file, H5_INDEX_NAME, H5_ITER_INC, write_name, NULL) < 0 ? "unfinished" : "", out);
    }
    fflush(out);
    _exit(0);
}

#endif
