#include "core/cgroup.h"

#include "core/sysfs.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef double quota_reader(const char *root, bool version2, const char *group);

/* No quota is "max" in version 2 of cgroups, and -1 in version 1. */
static double cpus_of(const char *root, bool version2, const char *group) {
    double quota, period;
    if (version2) {
        char line[64], *rest;
        hb_read_line(line, sizeof line, "%s/sys/fs/cgroup%s/cpu.max", root, group);
        quota = strtod(line, &rest);
        period = strtod(rest, NULL);
    } else {
        quota = hb_read_number("%s/sys/fs/cgroup/cpu%s/cpu.cfs_quota_us", root, group);
        period = hb_read_number("%s/sys/fs/cgroup/cpu%s/cpu.cfs_period_us", root, group);
    }
    return quota > 0 && period > 0 ? quota / period : INFINITY;
}

static double bytes_of(const char *root, bool version2, const char *group) {
    const double bytes = version2
                             ? hb_read_number("%s/sys/fs/cgroup%s/memory.max", root, group)
                             : hb_read_number("%s/sys/fs/cgroup/memory%s/memory.limit_in_bytes", root, group);
    return bytes > 0 ? bytes : INFINITY;
}

static bool lists(char *controllers, const char *controller) {
    for (const char *name; (name = strsep(&controllers, ","));) {
        if (strcmp(name, controller) == 0) {
            return true;
        }
    }
    return false;
}

/* A line of /proc/self/cgroup is number:controllers:group, with no controllers in version 2. */
static double quota_of_line(const char *root, const char *controller, quota_reader *read, char *line) {
    strsep(&line, ":");
    char *controllers = strsep(&line, ":");
    char *group = strsep(&line, "\n");
    if (!group) {
        return INFINITY;
    }
    const bool version2 = !*controllers;
    if (!version2 && !lists(controllers, controller)) {
        return INFINITY;
    }
    double tightest = read(root, version2, group);
    for (char *slash; (slash = strrchr(group, '/'));) {
        *slash = '\0';
        tightest = fmin(tightest, read(root, version2, group));
    }
    return tightest;
}

static double tightest_quota(const char *root, const char *controller, quota_reader *read) {
    char line[PATH_MAX];
    snprintf(line, sizeof line, "%s/proc/self/cgroup", root);
    FILE *groups = fopen(line, "re");
    if (!groups) {
        return INFINITY;
    }
    double tightest = INFINITY;
    while (fgets(line, sizeof line, groups)) {
        tightest = fmin(tightest, quota_of_line(root, controller, read, line));
    }
    fclose(groups);
    return tightest;
}

double hb_cpu_quota(const char *root) {
    return tightest_quota(root, "cpu", cpus_of);
}

double hb_memory_quota(const char *root) {
    return tightest_quota(root, "memory", bytes_of);
}
