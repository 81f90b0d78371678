#include "harness/driver/hosts.h"

#include "harness/json.h"

static hb_status identify(json_t *records, const json_t *host) {
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *record = json_array_get(records, i);
        if (hb_json_is(record, "hostname", hb_json_text(host, "hostname"))) {
            HB_TRY(hb_json_set(record, "machine_id", json_string(hb_json_text(host, "machine_id"))));
        }
    }
    return HB_OK;
}

/* The baseline runs on the driver's host, so a speedup would mix the hosts' difference into the variants'. */
static hb_status warn_if_unlike(const json_t *host, const json_t *own_host, json_t *outcome) {
    if (hb_json_is(host, "hardware_id", hb_json_text(own_host, "hardware_id"))) {
        return HB_OK;
    }
    return hb_json_append(json_object_get(outcome, "warnings"),
                          json_sprintf("%s has other CPUs or GPUs than %s, where variants without MPI run: "
                                       "use hosts of one kind",
                                       hb_json_text(host, "hostname"), hb_json_text(own_host, "hostname")));
}

hb_status hb_hosts_record(hb_store *store, const char *run_id, json_t *own_host, json_t *outcome) {
    HB_SCOPED_ARENA(scratch);
    json_t *hosts, *ranks = json_object_get(outcome, "per_rank");
    HB_TRY(hb_json_own(&scratch, json_pack("[O]", own_host), &hosts));
    json_array_extend(hosts, json_object_get(outcome, "hosts"));
    json_object_del(outcome, "hosts");
    for (size_t i = 0; i < json_array_size(hosts); i++) {
        const json_t *host = json_array_get(hosts, i);
        HB_TRY(i ? hb_store_add_host(store, run_id, host) : HB_OK);
        HB_TRY(warn_if_unlike(host, own_host, outcome));
        HB_TRY(identify(ranks, host));
        HB_TRY(identify(json_object_get(outcome, "energy"), host));
    }
    const char *first = hb_json_optional(json_array_get(ranks, 0), "machine_id");
    return hb_json_set(outcome, "machine_id",
                       json_string(first ? first : hb_json_text(own_host, "machine_id")));
}
