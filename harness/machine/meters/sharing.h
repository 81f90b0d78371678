/* Which ranks use the same host and the same GPU. */
#pragma once

#include "core/arena.h"
#include "variants/comm.h"
#include "variants/gpu.h"

typedef struct {
    char hostname[65];
    bool has_gpu;
    hb_gpu gpu;
} hb_place;

/* Every rank's place, in the order of the ranks. `gpu` is this rank's, or NULL. */
hb_status hb_places_gather(hb_arena *arena, const hb_comm *comm, const hb_gpu *gpu, hb_place **places);

/* How many of the first `count` places have the GPU that `place` has. */
int hb_places_on_gpu(const hb_place *places, int count, const hb_place *place);
