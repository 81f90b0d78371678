#include "datasets/formats/containers/scipy.h"

#include "datasets/formats/containers/container.h"
#include "datasets/formats/coordinates.h"
#include "datasets/formats/npy.h"

#include <string.h>

static hb_status read_member(hb_arena *arena, const hb_file *file, const char *name, hb_npy_type type,
                             hb_npy_array *array) {
    hb_stream stream;
    HB_TRY(hb_about(name, hb_zip.open(arena, file, name, &stream)));
    HB_TRY(hb_about(name, hb_read_npy(arena, &stream, type, array)));
    array->rows *= array->cols;
    return HB_OK;
}

static hb_status read_format(const hb_file *file, char format[4]) {
    HB_SCOPED_ARENA(scratch);
    hb_stream stream;
    hb_array_layout layout;
    HB_TRY(hb_zip.open(&scratch, file, "format.npy", &stream));
    HB_TRY(hb_npy_read_header(&stream, &layout));
    HB_TRY(hb_stream_read(&stream, format, 3));
    return strcmp(format, "csr") == 0 || strcmp(format, "csc") == 0 || strcmp(format, "coo") == 0
               ? HB_OK
               : HB_FAIL(HB_BAD_INPUT, "the sparse matrix is not CSR, CSC or COO; convert it with tocsr()");
}

static hb_status inconsistent(void) {
    return HB_FAIL(HB_BAD_INPUT, "the sparse matrix's indices do not fit its shape and values");
}

/* The major axis is the rows, but in CSC the columns. COO lists its index for each value. The others list
   where each of its indices starts. */
static hb_status gather(const hb_file *file, const char *format, const int64_t shape[2],
                        hb_buffer *coordinates) {
    HB_SCOPED_ARENA(scratch);
    const bool listed = strcmp(format, "coo") == 0, by_column = strcmp(format, "csc") == 0;
    hb_npy_array data, major, minor;
    HB_TRY(read_member(&scratch, file, "data.npy", HB_NPY_FLOAT64, &data));
    HB_TRY(read_member(&scratch, file, listed ? "row.npy" : "indptr.npy", HB_NPY_INT64, &major));
    HB_TRY(read_member(&scratch, file, listed ? "col.npy" : "indices.npy", HB_NPY_INT32, &minor));
    const int64_t *majors = major.values, count = data.rows, extent = shape[by_column];
    if (minor.rows != count || major.rows != (listed ? count : extent + 1) ||
        (!listed && (majors[0] || majors[extent] != count))) {
        return inconsistent();
    }
    for (int64_t i = 0; !listed && i < extent; i++) {
        HB_TRY(majors[i] <= majors[i + 1] ? HB_OK : inconsistent());
    }
    HB_TRY(hb_buffer_reserve(coordinates, count * sizeof(hb_coordinate)));
    for (int64_t i = 0, line = 0; i < count; i++) {
        while (!listed && majors[line + 1] <= i) {
            line++;
        }
        const int64_t outer = listed ? majors[i] : line;
        const int32_t inner = ((const int32_t *)minor.values)[i];
        HB_TRY(outer >= 0 && outer < extent && inner >= 0 && inner < shape[!by_column] ? HB_OK
                                                                                       : inconsistent());
        const hb_coordinate found = {by_column ? inner : (int32_t)outer, by_column ? (int32_t)outer : inner,
                                     ((const double *)data.values)[i]};
        HB_TRY(hb_buffer_append(coordinates, &found, sizeof found));
    }
    return HB_OK;
}

hb_status hb_scipy_read(hb_arena *arena, const hb_file *file, hb_split *split) {
    HB_SCOPED_ARENA(scratch);
    char format[4] = "";
    hb_npy_array extents;
    hb_buffer *coordinates;
    HB_TRY(read_format(file, format));
    HB_TRY(read_member(&scratch, file, "shape.npy", HB_NPY_INT64, &extents));
    HB_TRY(extents.rows == 2 ? HB_OK : HB_FAIL(HB_BAD_INPUT, "the sparse array must have two axes"));
    const int64_t *shape = extents.values;
    HB_TRY(hb_coordinates_check_shape(shape[0], shape[1]));
    HB_TRY(hb_buffer_new(&scratch, &coordinates));
    HB_TRY(gather(file, format, shape, coordinates));
    *split = (hb_split){.format = "npz", .rows = shape[0], .cols = shape[1]};
    return hb_coordinates_finish(arena, coordinates, file, split);
}
