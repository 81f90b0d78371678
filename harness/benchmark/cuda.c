#include "harness/benchmark/cuda.h"

#include "core/sort.h"
#include "core/text.h"

#include <dlfcn.h>
#include <math.h>

/* From the driver's cuda.h. Every handle is a pointer, and every call returns 0 or an error. */
enum { L2_CACHE_SIZE = 38, POINTER_MEMORY_TYPE = 2, MEMORY_TYPE_HOST = 1 };

#define DRIVER_CALLS(X)                                                                                      \
    X(cuInit, unsigned flags)                                                                                \
    X(cuGetErrorString, int error, const char **text)                                                        \
    X(cuCtxGetCurrent, void **context)                                                                       \
    X(cuCtxSetCurrent, void *context)                                                                        \
    X(cuCtxGetDevice, int *device)                                                                           \
    X(cuDevicePrimaryCtxRetain, void **context, int device)                                                  \
    X(cuDeviceGetAttribute, int *value, int attribute, int device)                                           \
    X(cuDeviceGetUuid, unsigned char *uuid, int device)                                                      \
    X(cuPointerGetAttribute, void *value, int attribute, uint64_t address)                                   \
    X(cuMemAlloc_v2, uint64_t *address, size_t bytes)                                                        \
    X(cuMemFree_v2, uint64_t address)                                                                        \
    X(cuMemcpyDtoH_v2, void *to, uint64_t from, size_t bytes)                                                \
    X(cuModuleLoadData, void **module, const void *image)                                                    \
    X(cuModuleGetFunction, void **function, void *module, const char *name)                                  \
    X(cuModuleUnload, void *module)                                                                          \
    X(cuLaunchKernel, void *function, unsigned blocks_x, unsigned blocks_y, unsigned blocks_z,               \
      unsigned threads_x, unsigned threads_y, unsigned threads_z, unsigned shared_bytes, void *stream,       \
      void **arguments, void **extra)                                                                        \
    X(cuEventCreate, void **event, unsigned flags)                                                           \
    X(cuEventDestroy_v2, void *event)                                                                        \
    X(cuEventRecord, void *event, void *stream)                                                              \
    X(cuEventElapsedTime, float *milliseconds, void *start, void *end)                                       \
    X(cuStreamSynchronize, void *stream)

static struct {
#define DECLARE(name, ...) int (*name)(__VA_ARGS__); /* NOLINT(bugprone-macro-parentheses) */
    DRIVER_CALLS(DECLARE)
#undef DECLARE
} driver;

/* The cache is flushed by reading a buffer, 16 bytes a thread. Writing one would leave dirty lines, and the
 * timed kernel would pay for writing them back. */
enum { FLUSH_THREADS = 256, FLUSH_BLOCK_BYTES = 16 * FLUSH_THREADS, FLUSH_CACHE_SIZES = 3 };
static const char flush_kernel[] = ".version 7.0\n"
                                   ".target sm_52\n"
                                   ".address_size 64\n"
                                   ".visible .entry hetbench_flush_cache(.param .u64 buffer) {\n"
                                   "    .reg .u32 block, width, thread, index, a, b, c, d;\n"
                                   "    .reg .u64 base, address;\n"
                                   "    ld.param.u64 base, [buffer];\n"
                                   "    mov.u32 block, %ctaid.x;\n"
                                   "    mov.u32 width, %ntid.x;\n"
                                   "    mov.u32 thread, %tid.x;\n"
                                   "    mad.lo.u32 index, block, width, thread;\n"
                                   "    mad.wide.u32 address, index, 16, base;\n"
                                   "    ld.volatile.global.v4.u32 {a, b, c, d}, [address];\n"
                                   "    ret;\n"
                                   "}\n";

struct hb_cuda {
    hb_arena arena;
    void *stream, *module, *flush;
    uint64_t buffer;
    unsigned flush_blocks;
    const char *uuid;
    double event_seconds; /* between two events with nothing between them */
    HB_LIST(void *) events;
    size_t marks; /* how many of the events are in use */
    int error;    /* the first */
};

static hb_status check(int error) {
    const char *text = NULL;
    if (error) {
        driver.cuGetErrorString(error, &text);
    }
    return error ? HB_FAIL(HB_FAILED, "CUDA: %s", hb_or(text, "unknown error")) : HB_OK;
}

static void keep_error(hb_cuda *cuda, int error) {
    cuda->error = cuda->error ? cuda->error : error;
}

static hb_status load_driver(void) {
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    bool complete = library;
#define FIND(name, ...) complete = complete && (*(void **)&driver.name = dlsym(library, #name));
    DRIVER_CALLS(FIND)
#undef FIND
    return complete ? check(driver.cuInit(0)) : HB_FAIL(HB_UNAVAILABLE, "no CUDA driver: %s", dlerror());
}

/* Before its first call the runtime has no context, and will use the primary one of device 0. */
static hb_status find_device(int *device) {
    void *context;
    HB_TRY(check(driver.cuCtxGetCurrent(&context)));
    if (!context) {
        HB_TRY(check(driver.cuDevicePrimaryCtxRetain(&context, 0)));
        HB_TRY(check(driver.cuCtxSetCurrent(context)));
    }
    return check(driver.cuCtxGetDevice(device));
}

static hb_status read_uuid(hb_cuda *cuda, int device) {
    unsigned char bytes[16];
    HB_TRY(check(driver.cuDeviceGetUuid(bytes, device)));
    cuda->uuid = "GPU";
    for (int i = 0; i < 16; i++) {
        const bool dash = i == 0 || (i >= 4 && i <= 10 && i % 2 == 0);
        cuda->uuid = hb_format(&cuda->arena, "%s%s%02x", cuda->uuid, dash ? "-" : "", bytes[i]);
    }
    return HB_OK;
}

static void release(void *item) {
    hb_cuda *cuda = item;
    HB_EACH (event, cuda->events) {
        driver.cuEventDestroy_v2(event);
    }
    if (cuda->buffer) {
        driver.cuMemFree_v2(cuda->buffer);
    }
    if (cuda->module) {
        driver.cuModuleUnload(cuda->module);
    }
    hb_arena_release(&cuda->arena);
}

static hb_status measure_events(hb_cuda *cuda) {
    enum { PAIRS = 15 };
    double times[2 * PAIRS] = {0}, gaps[PAIRS];
    for (int i = 0; i < PAIRS; i++) {
        hb_cuda_flush_cache(cuda);
        hb_cuda_mark(cuda);
        hb_cuda_mark(cuda);
    }
    HB_TRY(hb_cuda_wait(cuda, times));
    for (int i = 0; i < PAIRS; i++) {
        gaps[i] = times[2 * i + 1] - times[2 * i];
    }
    hb_sort_rising(gaps, PAIRS);
    cuda->event_seconds = gaps[PAIRS / 2];
    return HB_OK;
}

hb_status hb_cuda_open(hb_arena *arena, void *stream, hb_cuda **opened) {
    int device, cache_bytes;
    HB_TRY(load_driver());
    HB_TRY(find_device(&device));
    hb_cuda *cuda = HB_MAKE(arena, hb_cuda, .stream = stream);
    HB_TRY(hb_arena_own(arena, cuda, release));
    HB_TRY(read_uuid(cuda, device));
    HB_TRY(check(driver.cuDeviceGetAttribute(&cache_bytes, L2_CACHE_SIZE, device)));
    cuda->flush_blocks = (unsigned)hb_divide_up((int64_t)FLUSH_CACHE_SIZES * cache_bytes, FLUSH_BLOCK_BYTES);
    HB_TRY(check(driver.cuMemAlloc_v2(&cuda->buffer, (size_t)cuda->flush_blocks * FLUSH_BLOCK_BYTES)));
    HB_TRY(check(driver.cuModuleLoadData(&cuda->module, flush_kernel)));
    HB_TRY(check(driver.cuModuleGetFunction(&cuda->flush, cuda->module, "hetbench_flush_cache")));
    HB_TRY(measure_events(cuda));
    *opened = cuda;
    return HB_OK;
}

const char *hb_cuda_uuid(const hb_cuda *cuda) {
    return cuda->uuid;
}

void hb_cuda_flush_cache(hb_cuda *cuda) {
    keep_error(cuda, driver.cuLaunchKernel(cuda->flush, cuda->flush_blocks, 1, 1, FLUSH_THREADS, 1, 1, 0,
                                           cuda->stream, (void *[]){&cuda->buffer}, NULL));
}

void hb_cuda_mark(hb_cuda *cuda) {
    if (cuda->marks == cuda->events.count) {
        void *event = NULL;
        keep_error(cuda, driver.cuEventCreate(&event, 0));
        HB_ADD(&cuda->arena, cuda->events, event);
    }
    keep_error(cuda, driver.cuEventRecord(cuda->events.items[cuda->marks++], cuda->stream));
}

hb_status hb_cuda_wait(hb_cuda *cuda, double *times) {
    const size_t marks = cuda->marks;
    cuda->marks = 0;
    keep_error(cuda, driver.cuStreamSynchronize(cuda->stream));
    for (size_t i = 0; i < marks && !cuda->error; i++) {
        float milliseconds = 0; /* too coarse for a difference from the first mark */
        keep_error(cuda, i ? driver.cuEventElapsedTime(&milliseconds, cuda->events.items[i - 1],
                                                       cuda->events.items[i])
                           : 0);
        times[i] = i ? times[i - 1] + fmax(1e-3 * milliseconds - cuda->event_seconds, 0) : 0;
    }
    return check(cuda->error);
}

hb_status hb_cuda_fetch(hb_cuda *cuda, void *to, const void *from, size_t bytes) {
    unsigned type;
    HB_TRY(check(driver.cuStreamSynchronize(cuda->stream)));
    if (driver.cuPointerGetAttribute(&type, POINTER_MEMORY_TYPE, (uintptr_t)from) != 0 ||
        type == MEMORY_TYPE_HOST) {
        memcpy(to, from, bytes); /* the driver knows nothing of ordinary memory */
        return HB_OK;
    }
    return check(driver.cuMemcpyDtoH_v2(to, (uintptr_t)from, bytes));
}
