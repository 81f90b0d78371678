/* Describes the hosts that a case's ranks ran on. The driver knows its own. */
#include "harness/machine/host.h"
#include "harness/worker/job.h"
#include "harness/worker/remote.h"

#include <string.h>

static hb_status describe_own_host(hb_arena *arena, char **text) {
    json_t *host;
    HB_TRY(hb_host_describe(&host));
    HB_TRY(hb_json_own(arena, host, &host));
    return hb_json_dump(arena, host, text);
}

hb_status hb_job_record_hosts(hb_job *job) {
    HB_SCOPED_ARENA(scratch);
    char *mine = "";
    if (job->comm.host_rank == 0 && hb_is_remote(job->planned)) {
        HB_TRY(describe_own_host(&scratch, &mine));
    }
    int64_t length = (int64_t)strlen(mine), *lengths;
    HB_TRY(HB_NEW(&scratch, lengths, job->comm.ranks));
    hb_comm_allgather(&job->comm, &length, sizeof length, lengths);
    json_t *hosts = json_array();
    HB_TRY(hb_json_set(job->outcome, "hosts", hosts));
    for (int rank = 0; rank < job->comm.ranks; rank++) {
        char *text = mine;
        if (rank != job->comm.rank) {
            HB_TRY(HB_NEW(&scratch, text, lengths[rank] + 1));
        }
        hb_comm_broadcast(&job->comm, text, lengths[rank], rank);
        HB_TRY(lengths[rank] ? hb_json_append(hosts, json_loads(text, 0, NULL)) : HB_OK);
    }
    return HB_OK;
}
