/* The files of an answer, ours or another program's: an .npy file for each array, and a summary. */
#pragma once

#include "algos/answer.h"
#include "datasets/formats/npy.h"

#define HB_SUMMARY_FILE "summary.json"

hb_npy_type hb_npy_type_of(hb_type type);
hb_status hb_array_write(const hb_array *array, const char *path);
