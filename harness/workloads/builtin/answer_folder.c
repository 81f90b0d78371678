#include "harness/workloads/builtin/answer_folder.h"

hb_npy_type hb_npy_type_of(hb_type type) {
    static const hb_npy_type types[] = {[HB_INT32] = HB_NPY_INT32,
                                        [HB_INT64] = HB_NPY_INT64,
                                        [HB_FLOAT32] = HB_NPY_FLOAT32,
                                        [HB_FLOAT64] = HB_NPY_FLOAT64};
    return types[type];
}

hb_status hb_array_write(const hb_array *array, const char *path) {
    return hb_npy_write(path, &(hb_npy_array){.type = hb_npy_type_of(array->type),
                                              .dimensions = array->cols ? 2 : 1,
                                              .rows = array->rows,
                                              .cols = hb_max(array->cols, 1),
                                              .values = array->data});
}
