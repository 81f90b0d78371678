#include "results/claims/needs.h"

/* A case that did not finish names none, and is granted all of the run's. */
static double count_hosts(const json_t *record, const json_t *hosts) {
    const json_t *ranks = json_object_get(record, "per_rank");
    json_t *names = json_object();
    for (size_t i = 0; i < json_array_size(ranks); i++) {
        json_object_set_new(names, hb_json_text(json_array_get(ranks, i), "hostname"), json_true());
    }
    const size_t count = json_object_size(names);
    json_decref(names);
    return (double)(count ? count : json_array_size(hosts));
}

json_t *hb_needs_unmet(const json_t *needs, const json_t *hosts, const json_t *subject) {
    const double used = count_hosts(subject, hosts);
    const double cores =
        used * hb_json_number(json_object_get(json_array_get(hosts, 0), "cpu"), "usable_cores");
    if (json_is_true(json_object_get(needs, "fpga")) &&
        !hb_json_is(json_object_get(json_object_get(subject, "plan"), "opencl"), "kind", "accelerator")) {
        return json_string("needs an FPGA");
    }
    if (used < hb_json_number(needs, "hosts")) {
        return json_sprintf("needs %.0f hosts, and ran on %.0f", hb_json_number(needs, "hosts"), used);
    }
    if (cores < hb_json_number(needs, "cores")) {
        return json_sprintf("needs %.0f cores, and had %.0f", hb_json_number(needs, "cores"), cores);
    }
    return NULL;
}
