/* This host, as results record it. */
#pragma once

#include "core/status.h"

#include <jansson.h>

/* A new object:
 *   machine_id    this host and no other
 *   hardware_id   equal on hosts with the same models and counts of CPUs and GPUs
 *   hostname, os, kernel, memory_bytes
 *   cpu           {model, architecture, vectors, packages, cores, threads, numa_nodes, usable_cores}
 *   gpus          [{index, name, uuid, pci_id, memory_bytes, compute_capability, multiprocessors}] */
hb_status hb_host_describe(json_t **host);
