#include "datasets/transforms/normalize.h"

#include "datasets/memory.h"
#include "datasets/transforms/sparse.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* 256 MiB of float32. It does not follow the machine's memory, so that a problem is the same everywhere. */
enum { MOST_FILLED_VALUES = 1 << 26 };

static const char *const names[] = {"none", "standard", "minmax", "unit"};

/* Sums leave out zeros, and are taken in row order, so that sparse and dense rows give the same bits. */
typedef struct {
    int64_t nonzeros;
    double sum, squares; /* the squares are about the mean */
    double low, high;
    double shift, divisor;
} column;

hb_status hb_normalization_find(const char *name, hb_normalization *normalization) {
    for (size_t i = 0; i < HB_COUNT(names); i++) {
        if (strcmp(name, names[i]) == 0) {
            *normalization = (hb_normalization)i;
            return HB_OK;
        }
    }
    return HB_FAIL(HB_BAD_INPUT, "'%s' is not standard, minmax, unit or none", name);
}

static void add_value(column *to, double value) {
    to->low = !to->nonzeros || value < to->low ? value : to->low;
    to->high = !to->nonzeros || value > to->high ? value : to->high;
    to->sum += value;
    to->nonzeros++;
}

static void add_square(column *to, double value) {
    to->squares += (value - to->shift) * (value - to->shift);
}

static inline void fold(const hb_matrix *matrix, column *columns, void (*add)(column *, double)) {
    if (hb_matrix_is_sparse(matrix)) {
        for (int64_t i = matrix->offsets[0]; i < matrix->offsets[matrix->rows]; i++) {
            if (matrix->entries[i].value != 0) {
                add(&columns[matrix->entries[i].column], matrix->entries[i].value);
            }
        }
        return;
    }
    for (int64_t row = 0; row < matrix->rows; row++) {
        const float *values = matrix->values + row * matrix->cols;
        for (int64_t col = 0; col < matrix->cols; col++) {
            if (values[col] != 0) {
                add(&columns[col], values[col]);
            }
        }
    }
}

/* Returns whether any column is shifted. A constant one is shifted to 0 and not scaled. */
static bool fit(const hb_matrix *train, hb_normalization normalization, column *columns) {
    const double rows = (double)train->rows;
    fold(train, columns, add_value);
    for (column *own = columns; own < columns + train->cols; own++) {
        if (own->nonzeros < train->rows) {
            own->low = fmin(own->low, 0);
            own->high = fmax(own->high, 0);
        }
        own->shift =
            normalization == HB_NORMALIZE_MINMAX || own->low == own->high ? own->low : own->sum / rows;
    }
    if (normalization == HB_NORMALIZE_STANDARD) {
        fold(train, columns, add_square);
    }
    bool shifted = false;
    for (column *own = columns; own < columns + train->cols; own++) {
        const double of_zeros = (double)(train->rows - own->nonzeros) * own->shift * own->shift;
        own->divisor = own->low == own->high                  ? 1
                       : normalization == HB_NORMALIZE_MINMAX ? own->high - own->low
                                                              : sqrt((own->squares + of_zeros) / rows);
        shifted |= own->shift != 0;
    }
    return shifted;
}

static hb_status check_range(float value, int64_t row, int64_t col) {
    return isfinite(value) ? HB_OK
                           : HB_FAIL(HB_BAD_INPUT,
                                     "test row %" PRId64 ", column %" PRId64
                                     ": once normalised, the value is beyond float32",
                                     row + 1, col + 1);
}

static hb_status shift_and_scale(hb_arena *arena, const column *columns, hb_matrix *matrix) {
    HB_SCOPED_ARENA(scratch);
    float *values;
    HB_TRY(hb_matrix_make_dense(&scratch, matrix));
    HB_TRY(hb_check_memory((double)matrix->rows * (double)matrix->cols * sizeof *values));
    HB_TRY(HB_NEW(arena, values, matrix->rows * matrix->cols));
    for (int64_t row = 0, i = 0; row < matrix->rows; row++) {
        for (int64_t col = 0; col < matrix->cols; col++, i++) {
            values[i] = (float)((matrix->values[i] - columns[col].shift) / columns[col].divisor);
            HB_TRY(check_range(values[i], row, col));
        }
    }
    matrix->values = values;
    matrix->origin = NULL;
    return HB_OK;
}

static hb_status scale_sparse(hb_arena *arena, const column *columns, hb_matrix *matrix) {
    hb_entry *entries;
    HB_TRY(hb_check_memory((double)matrix->offsets[matrix->rows] * sizeof *entries));
    HB_TRY(HB_NEW(arena, entries, matrix->offsets[matrix->rows]));
    for (int64_t row = 0; row < matrix->rows; row++) {
        for (int64_t i = matrix->offsets[row]; i < matrix->offsets[row + 1]; i++) {
            const hb_entry entry = matrix->entries[i];
            entries[i] = (hb_entry){entry.column, (float)(entry.value / columns[entry.column].divisor)};
            HB_TRY(check_range(entries[i].value, row, entry.column));
        }
    }
    matrix->entries = entries;
    matrix->origin = NULL;
    return HB_OK;
}

static hb_status note_unshifted(hb_arena *arena, hb_dataset *sample) {
    const char **notes;
    char *note;
    HB_TRY(HB_NEW(arena, notes, sample->note_count + 1));
    for (int32_t i = 0; i < sample->note_count; i++) {
        notes[i] = sample->notes[i];
    }
    HB_TRY(hb_arena_printf(arena, &note,
                           "%s: the columns are scaled but not shifted, so that the rows stay sparse",
                           sample->name));
    notes[sample->note_count++] = note;
    sample->notes = notes;
    return HB_OK;
}

static bool is_small(const hb_dataset *whole) {
    return whole->train.cols <= HB_MAX_COLUMNS &&
           (double)(whole->train.rows + whole->test.rows) * (double)whole->train.cols <= MOST_FILLED_VALUES;
}

static hb_status normalize_columns(hb_arena *arena, hb_normalization normalization, const hb_dataset *whole,
                                   hb_dataset *sample) {
    HB_SCOPED_ARENA(scratch);
    column *columns;
    HB_TRY(hb_about("--normalize", hb_check_memory((double)sample->train.cols * sizeof *columns)));
    HB_TRY(HB_NEW(&scratch, columns, sample->train.cols));
    const bool shifted = fit(&sample->train, normalization, columns);
    const bool sparse = hb_matrix_is_sparse(&sample->train) && !(shifted && is_small(whole));
    hb_status (*const apply)(hb_arena *, const column *, hb_matrix *) =
        sparse ? scale_sparse : shift_and_scale;
    HB_TRY(apply(arena, columns, &sample->train));
    HB_TRY(sample->test.rows ? apply(arena, columns, &sample->test) : HB_OK);
    HB_TRY(sample->centres.rows ? apply(arena, columns, &sample->centres) : HB_OK);
    return sparse && shifted ? note_unshifted(arena, sample) : HB_OK;
}

/* Of a matrix's stored values: the one at `index`, in the file's units. */
static inline double file_value(const hb_matrix *matrix, int64_t row, int64_t index) {
    const hb_entry entry = hb_matrix_is_sparse(matrix)
                               ? matrix->entries[index]
                               : (hb_entry){(int32_t)(index - row * matrix->cols), matrix->values[index]};
    return matrix->origin ? entry.value + matrix->origin[entry.column] : entry.value;
}

/* A row of zeros has no direction, and stays as it is. */
static hb_status normalize_rows(hb_arena *arena, hb_matrix *matrix) {
    const bool sparse = hb_matrix_is_sparse(matrix);
    const int64_t count = hb_stored_values(matrix);
    float *values = NULL;
    hb_entry *entries = NULL;
    HB_TRY(hb_check_memory((double)count * (sparse ? sizeof *entries : sizeof *values)));
    HB_TRY(sparse ? HB_NEW(arena, entries, count) : HB_NEW(arena, values, count));
    for (int64_t row = 0, first = 0; row < matrix->rows; row++) {
        const int64_t end = sparse ? matrix->offsets[row + 1] : first + matrix->cols;
        double square = 0;
        for (int64_t i = first; i < end; i++) {
            square += file_value(matrix, row, i) * file_value(matrix, row, i);
        }
        for (const double length = square > 0 ? sqrt(square) : 1; first < end; first++) {
            const float value = (float)(file_value(matrix, row, first) / length);
            if (sparse) {
                entries[first] = (hb_entry){matrix->entries[first].column, value};
            } else {
                values[first] = value;
            }
        }
    }
    matrix->values = values;
    matrix->entries = entries;
    matrix->origin = NULL;
    return HB_OK;
}

hb_status hb_dataset_normalize(hb_arena *arena, hb_normalization normalization, const hb_dataset *whole,
                               hb_dataset *sample) {
    if (normalization == HB_NORMALIZE_NONE) {
        return HB_OK;
    }
    HB_TRY(hb_arena_printf(arena, (char **)&sample->name, "%s (%s)", sample->name, names[normalization]));
    if (normalization != HB_NORMALIZE_UNIT) {
        return normalize_columns(arena, normalization, whole, sample);
    }
    HB_TRY(normalize_rows(arena, &sample->train));
    HB_TRY(sample->centres.rows ? normalize_rows(arena, &sample->centres) : HB_OK);
    return sample->test.rows ? normalize_rows(arena, &sample->test) : HB_OK;
}
