/* The part of reading HDF5 that calls libhdf5. It runs in a child process, and exits when it is done. */
#pragma once

#include <stdio.h>

/* What the child writes begins with this if it is a message on why it failed. */
#define HB_HDF5_FAILURE "failed: "

/* Writes the dataset of that name as an .npy file. With no name, writes the file's attribute `distance` and
   then the name of each dataset, all ending in NULs. */
_Noreturn void hb_hdf5_child(const char *path, const char *name, FILE *output);
