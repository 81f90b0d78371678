#include "harness/machine/meters/sharing.h"

#include <string.h>
#include <unistd.h>

hb_status hb_places_gather(hb_arena *arena, const hb_comm *comm, const hb_gpu *gpu, hb_place **places) {
    hb_place mine = {.has_gpu = gpu != NULL};
    gethostname(mine.hostname, sizeof mine.hostname - 1);
    if (gpu) {
        mine.gpu = *gpu;
    }
    HB_TRY(HB_NEW(arena, *places, comm->ranks));
    hb_comm_allgather(comm, &mine, sizeof mine, *places);
    return HB_OK;
}

int hb_places_on_gpu(const hb_place *places, int count, const hb_place *place) {
    int sharers = 0;
    for (int i = 0; i < count; i++) {
        sharers += place->has_gpu && places[i].has_gpu && strcmp(places[i].gpu.uuid, place->gpu.uuid) == 0;
    }
    return sharers;
}
