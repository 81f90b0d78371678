#include "harness/execute/hosts.h"

static void identify(hb_outcome *outcome, const hb_host *host) {
    HB_EACH (rank, outcome->per_rank) {
        rank->hostname = hb_or(rank->hostname, host->hostname);
        rank->machine_id = hb_same(rank->hostname, host->hostname) ? host->machine_id : rank->machine_id;
    }
    HB_EACH (reading, outcome->energy) {
        reading->machine_id =
            hb_same(reading->hostname, host->hostname) ? host->machine_id : reading->machine_id;
    }
}

hb_status hb_hosts_record(hb_arena *arena, hb_store *store, const hb_host *own, hb_hosts others,
                          hb_case *one) {
    hb_outcome *outcome = &one->outcome;
    identify(outcome, own);
    HB_EACH (host, others) {
        HB_TRY(hb_store_add_host(store, one->run_id, host));
        identify(outcome, host);
        /* The baseline runs on the driver's host, so a speedup would mix the hosts' difference into the
         * variants'. */
        if (!hb_same(host->hardware_id, own->hardware_id)) {
            hb_texts_include(arena, &outcome->warnings,
                             hb_format(arena,
                                       "%s has other CPUs or GPUs than %s, where variants without MPI run: "
                                       "use hosts of one kind",
                                       host->hostname, own->hostname));
        }
    }
    outcome->machine_id =
        hb_or(outcome->per_rank.count ? outcome->per_rank.items[0]->machine_id : NULL, own->machine_id);
    return HB_OK;
}
