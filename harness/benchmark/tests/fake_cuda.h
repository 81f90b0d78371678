/* A stand-in for the CUDA driver, with one stream whose clock moves only by what is queued on it. An event
 * takes 2 microseconds, and the kernel that libhetbench launches takes 60 and empties the cache. */
#pragma once

/* Queues a kernel, which takes half as long if the cache has not been emptied since the last. */
void fake_cuda_kernel(double seconds);

/* Makes the next wait for the stream fail, as after an illegal access. */
void fake_cuda_fault(void);

/* An address that only the driver can read, and that stands for this memory. */
const void *fake_cuda_device_address(const void *memory);
