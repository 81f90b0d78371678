/* For tests: a temporary folder that stands in for /sys or /. */
#pragma once

#include "core/base.h"

/* A cmocka set-up and its tear-down. The state is the folder's path. */
int hb_fake_sysfs_create(void **state);
int hb_fake_sysfs_remove(void **state);

/* Replaces a file at one stroke, as a reader of sysfs would see it change, and creates its folders. */
void hb_fake_sysfs_write(const char *root, const char *file, const char *format, ...) HB_PRINTF(3);

#define hb_test_with_sysfs(test)                                                                             \
    cmocka_unit_test_setup_teardown(test, hb_fake_sysfs_create, hb_fake_sysfs_remove)
