/* This host, as results record it. */
#pragma once

#include "core/status.h"

#include <jansson.h>

/* A new object:
 *   machine_id    this host and no other
 *   hardware_id   equal on hosts with the same models and counts of CPUs and GPUs
 *   hostname, os, kernel, memory_bytes
 *   cpu           {model, family, part, architecture, vectors, packages, cores, threads, numa_nodes,
 *                  usable_cores}
 *   gpus          [{index, name, uuid, pci_id, memory_bytes, compute_capability, multiprocessors, driver}] */
hb_status hb_host_describe(json_t **host);

/* A new string: the hardware_id of a host with this `cpu` and these `gpus`. */
json_t *hb_hardware_id(const json_t *cpu, const json_t *gpus);
