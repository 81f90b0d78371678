/* A sparse matrix as scipy.sparse.save_npz writes it: an archive of arrays with fixed names. */
#pragma once

#include "datasets/formats/source.h"

/* Reads the formats CSR, CSC and COO. */
hb_status hb_scipy_read(hb_arena *arena, const hb_file *file, hb_split *split);
