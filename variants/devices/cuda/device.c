/* A CUDA GPU as a device: a stream for each queue. */
#include "variants/devices/device.h"
#include "variants/cuda_context.h"
#include "variants/cuda_libraries.h"

#include <cusolverDn.h>
#include <math.h>
#include <stdlib.h>

typedef struct {
    hb_device device;
    hb_cuda_context context;
    cudaStream_t streams[HB_QUEUES];
    cudaEvent_t events[HB_EVENTS];
    /* Freed memory stays in the pool until the device is closed, since getting it from the driver takes
     * longer than many a run. Memory is freed only when the GPU is idle, so every queue can use it again at
     * once. */
    cudaMemPool_t pool;
    cudaStream_t pool_stream;
} cuda_device;

hb_status hb_cuda_status(cudaError_t error, const char *what) {
    if (error == cudaSuccess) {
        return HB_OK;
    }
    (void)cudaGetLastError(); /* reported here, so not again */
    return HB_FAIL(error == cudaErrorMemoryAllocation ? HB_NO_MEMORY : HB_FAILED, "%s: %s", what,
                   cudaGetErrorString(error));
}

hb_cuda_context *hb_cuda_context_of(hb_device *device) {
    return &((cuda_device *)device)->context;
}

static void *cuda_allocate(hb_device *device, int64_t bytes) {
    const cuda_device *cuda = (cuda_device *)device;
    void *memory;
    const cudaError_t error = cudaMallocFromPoolAsync(&memory, (size_t)bytes, cuda->pool, cuda->pool_stream);
    return hb_cuda_status(error, "allocating device memory") == HB_OK ? memory : NULL;
}

static void cuda_release(hb_device *device, void *memory) {
    cudaDeviceSynchronize();
    cudaFreeAsync(memory, ((cuda_device *)device)->pool_stream);
}

static hb_status cuda_lock(hb_device *device, void *host, int64_t bytes) {
    (void)device;
    return hb_cuda_status(cudaHostRegister(host, (size_t)bytes, cudaHostRegisterDefault),
                          "page-locking host memory");
}

static void cuda_unlock(hb_device *device, void *host) {
    (void)device;
    cudaDeviceSynchronize();
    cudaHostUnregister(host);
}

/* Calls that only queue work leave their errors with the runtime, for cudaGetLastError below. */
static void cuda_copy(hb_device *device, hb_queue queue, const hb_copy *copy) {
    cudaStream_t stream = ((cuda_device *)device)->streams[queue];
    if (copy->height == 1) { /* may be wider than any pitch that CUDA allows */
        cudaMemcpyAsync(copy->to, copy->from, (size_t)copy->width, cudaMemcpyDefault, stream);
    } else {
        cudaMemcpy2DAsync(copy->to, (size_t)copy->to_pitch, copy->from, (size_t)copy->from_pitch,
                          (size_t)copy->width, (size_t)copy->height, cudaMemcpyDefault, stream);
    }
}

static void cuda_fill(hb_device *device, void *memory, int byte, int64_t bytes) {
    cudaMemsetAsync(memory, byte, (size_t)bytes, ((cuda_device *)device)->context.stream);
}

static hb_status cuda_launch(hb_device *device, const hb_launch *launch) {
    const hb_kernel *kernel = launch->pass.kernel;
    hb_tile tile = launch->tile;
    tile.cuda = &((cuda_device *)device)->context;
    HB_TRY(kernel->cuda(&tile, launch->pass.arguments));
    return hb_cuda_status(cudaGetLastError(), kernel->name);
}

static void cuda_record(hb_device *device, hb_queue queue, int event) {
    const cuda_device *cuda = (cuda_device *)device;
    cudaEventRecord(cuda->events[event], cuda->streams[queue]);
}

static void cuda_wait(hb_device *device, hb_queue queue, int event) {
    const cuda_device *cuda = (cuda_device *)device;
    cudaStreamWaitEvent(cuda->streams[queue], cuda->events[event], 0);
}

static hb_status cuda_await(hb_device *device, int event) {
    HB_TRY(hb_cuda_status(cudaGetLastError(), "queuing work on the GPU"));
    return hb_cuda_status(cudaEventSynchronize(((cuda_device *)device)->events[event]),
                          "waiting for the GPU");
}

static double cuda_seconds(hb_device *device, int from_event, int to_event) {
    const cuda_device *cuda = (cuda_device *)device;
    float milliseconds = NAN;
    cudaEventElapsedTime(&milliseconds, cuda->events[from_event], cuda->events[to_event]);
    return 1e-3 * milliseconds;
}

static void cuda_close(hb_device *device) {
    cuda_device *cuda = (cuda_device *)device;
    if (cuda->context.solver) {
        HB_LOADED(cusolverDnDestroy)(cuda->context.solver);
    }
    if (cuda->context.blas) {
        HB_LOADED(cublasDestroy)(cuda->context.blas);
    }
    for (int event = 0; event < HB_EVENTS && cuda->events[event]; event++) {
        cudaEventDestroy(cuda->events[event]);
    }
    for (int queue = 0; queue < HB_QUEUES && cuda->streams[queue]; queue++) {
        cudaStreamDestroy(cuda->streams[queue]);
    }
    if (cuda->pool_stream) {
        cudaStreamSynchronize(cuda->pool_stream);
        cudaStreamDestroy(cuda->pool_stream);
    }
    if (cuda->pool) {
        cudaMemPoolDestroy(cuda->pool);
    }
    free(cuda);
}

static hb_status create_pool(cuda_device *cuda, int index) {
    const struct cudaMemPoolProps properties = {.allocType = cudaMemAllocationTypePinned,
                                                .location = {.type = cudaMemLocationTypeDevice, .id = index}};
    uint64_t kept_bytes = UINT64_MAX;
    HB_TRY_CUDA(cudaStreamCreateWithFlags(&cuda->pool_stream, cudaStreamNonBlocking));
    HB_TRY_CUDA(cudaMemPoolCreate(&cuda->pool, &properties));
    HB_TRY_CUDA(cudaMemPoolSetAttribute(cuda->pool, cudaMemPoolAttrReleaseThreshold, &kept_bytes));
    return HB_OK;
}

static hb_status create_handles(cuda_device *cuda, int index) {
    hb_cuda_context *context = &cuda->context;
    HB_TRY_CUDA(cudaSetDevice(index));
    for (int queue = 0; queue < HB_QUEUES; queue++) {
        HB_TRY_CUDA(cudaStreamCreateWithFlags(&cuda->streams[queue], cudaStreamNonBlocking));
    }
    for (int event = 0; event < HB_EVENTS; event++) {
        HB_TRY_CUDA(cudaEventCreate(&cuda->events[event]));
    }
    HB_TRY(create_pool(cuda, index));
    context->stream = cuda->streams[HB_QUEUE_COMPUTE];
    HB_TRY_CUDA(cudaDeviceGetAttribute(&context->multiprocessors, cudaDevAttrMultiProcessorCount, index));
    HB_TRY_CUDA(
        cudaDeviceGetAttribute(&context->shared_bytes, cudaDevAttrMaxSharedMemoryPerBlockOptin, index));
    size_t free_bytes, total_bytes;
    HB_TRY_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
    cuda->device.free_bytes = (int64_t)free_bytes;
    return HB_OK;
}

hb_status hb_open_cuda_device(int index, hb_device **device) {
    cuda_device *cuda = calloc(1, sizeof *cuda);
    if (!cuda) {
        return HB_FAIL(HB_NO_MEMORY, "out of host memory");
    }
    cuda->device = (hb_device){
        .kind = HB_DEVICE_CUDA,
        .allocate = cuda_allocate,
        .release = cuda_release,
        .lock = cuda_lock,
        .unlock = cuda_unlock,
        .copy = cuda_copy,
        .fill = cuda_fill,
        .launch = cuda_launch,
        .record = cuda_record,
        .wait = cuda_wait,
        .await = cuda_await,
        .seconds = cuda_seconds,
        .close = cuda_close,
    };
    const hb_status status = create_handles(cuda, index);
    if (status != HB_OK) {
        cuda_close(&cuda->device);
        return status;
    }
    *device = &cuda->device;
    return HB_OK;
}
