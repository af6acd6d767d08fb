/** @file
 * Errors, devices, contexts, memory, progress and files of numbers.
 *
 * Conventions of every header:
 * - A call that can fail returns a gpu_status, and gpu_last_error() then names the cause. The library never prints,
 *   exits or aborts.
 * - A handle is freed by its _destroy, which accepts NULL. Handles keep alive what they depend on, so they may be
 *   destroyed in any order and from any thread, though not while a call that was given them is running.
 * - Structs start with struct_size and only ever grow at the end. Fill an options struct with its _init, passing
 *   sizeof the struct, or pass NULL for all defaults. A _get_info takes sizeof the struct that it fills.
 * - Text is UTF-8. A string that the library returns lives as long as the handle it came from.
 * - An input path may be gzipped, and "-" is standard input. An output file is replaced whole or not at all.
 * - One thread at a time uses a context and what was created on it. Different contexts are independent. A handle that
 *   belongs to no context, such as a problem or a file, may be shared between threads wherever it is passed as const.
 */
#ifndef GPU_CORE_H
#define GPU_CORE_H

#include <stdint.h>

#ifdef __GNUC__
#define GPU_API __attribute__((visibility("default")))
#else
#define GPU_API
#endif

/* These annotate declarations for the reader and for the generator of the bindings. They mean nothing to a compiler. */
#ifndef GPU_OUT
#define GPU_OUT        /**< It points to one number, which the call sets. */
#define GPU_OPTIONAL   /**< This handle, string or list of strings may be NULL. */
#define GPU_ANY_MEMORY /**< This array may be in host memory or in the context's device memory. */
#define GPU_C_ONLY     /**< This function is a convenience for C, and the bindings use a more general one. */
#endif

#ifdef __cplusplus
extern "C" {
#endif

/** The outcome of a call. */
typedef int32_t gpu_status;
enum {
  GPU_OK = 0,                  /**< The call succeeded. */
  GPU_ERROR_BAD_ARGUMENT = 1,  /**< An argument or an option is invalid. */
  GPU_ERROR_BAD_FILE = 2,      /**< The content of a file, or of a text in its place, is wrong or ambiguous. */
  GPU_ERROR_IO = 3,            /**< A file could not be read or written. */
  GPU_ERROR_OUT_OF_MEMORY = 4, /**< The host or the device has too little memory. */
  GPU_ERROR_NO_DEVICE = 5,     /**< The requested device is missing or unusable. */
  GPU_ERROR_DEVICE_FAULT = 6,  /**< CUDA failed. Its contexts in this process may be unusable from then on. */
  GPU_ERROR_CANCELLED = 7,     /**< A callback cancelled the call. */
  GPU_ERROR_INTERNAL = 8       /**< The library has a bug. */
};

/** The library's version, such as "1.0.0". */
GPU_API const char* gpu_version(void);

/** The message of this thread's last failed call, valid until its next one. Never NULL. */
GPU_API const char* gpu_last_error(void);

/** A kind of device. */
typedef int32_t gpu_backend;
enum {
  GPU_BACKEND_CPU = 0, /**< The host's processor. */
  GPU_BACKEND_CUDA = 1 /**< An NVIDIA GPU. */
};

typedef struct gpu_device_info {
  int64_t struct_size;
  char id[32];       /**< The name that selects it: "cpu" or "cuda:N". */
  char name[256];    /**< The maker's name for it. */
  char features[32]; /**< Its SIMD level or compute capability, such as "avx2" or "sm_90". */
  gpu_backend backend;
  int32_t processors; /**< The number of cores or multiprocessors. */
  int64_t memory;     /**< The size of its memory in bytes. */
} gpu_device_info;

/** Device 0 is the CPU, and the CUDA GPUs follow. A machine without a driver simply has none. */
GPU_API gpu_status gpu_device_count(GPU_OUT int32_t* count);
GPU_API gpu_status gpu_device_get_info(int32_t index, gpu_device_info* info, int64_t struct_size);

/** One device with its threads, stream and memory pool. With the device "auto", CUDA starts only when something needs
 * the GPU: a large job, a buffer, a tensor or gpu_context_get_info. Small jobs run on the CPU. */
typedef struct gpu_context gpu_context;

/** How to open a context. */
typedef struct gpu_context_options {
  int64_t struct_size;
  /** The device: auto (the first usable GPU, or the CPU without one and for small jobs), cpu, cuda or cuda:N. Asking
   * for CUDA never falls back. @default "auto" */
  const char* device;
  /** The number of host threads. @range [1, 1024] @default 0: one on each core */
  int32_t threads;
  /** Keep a Hopper GPU on the kernels that every GPU runs, as GPU_PORTABLE_KERNELS=1 does, and compose tensor layers on
   * the CPU as a GPU does. @default false */
  int32_t portable_kernels;
  /** The most bytes that the memory pool may hold. @range [1, inf) @default 0: no cap */
  int64_t memory_limit;
  /** With adopt_stream not 0, work is queued on this cudaStream_t, which must outlive the context. NULL is then the
   * default stream. */
  void* stream;
  int64_t adopt_stream;
  /** Let a GPU round the factors of the tensors' matrix products to 11 bits, which is faster. @default false */
  int32_t allow_tf32;
  int32_t reserved;
} gpu_context_options;

typedef struct gpu_context_info {
  int64_t struct_size;
  const char* device; /**< "cpu" or "cuda:N". */
  const char* device_name;
  gpu_backend backend;
  int32_t threads;
  void* stream;          /**< The cudaStream_t; NULL on the CPU. */
  int64_t memory_in_use; /**< The bytes of the pool that are allocated. */
  int64_t memory_cached; /**< The bytes that were freed and are kept for reuse. */
  int64_t memory_peak;   /**< The most bytes in use at once since creation or the last trim. */
} gpu_context_info;

/** What a context has done so far. */
typedef struct gpu_context_state {
  int64_t struct_size;
  int64_t is_open;         /**< Whether it has chosen and opened its device. */
  const char* last_device; /**< Where the last job ran, or before any its device if that is open, or else "cpu". */
  const char* warnings;    /**< Once it is open: a line if "auto" took the CPU beside a driver that cannot be used. */
  int64_t memory_in_use;   /**< As in gpu_context_info. */
  int64_t memory_cached;   /**< As in gpu_context_info. */
  int64_t memory_peak;     /**< As in gpu_context_info. */
} gpu_context_state;

GPU_API gpu_status gpu_context_options_init(gpu_context_options* options, int64_t struct_size);
GPU_API gpu_status gpu_context_create(const gpu_context_options* options, gpu_context** context);
GPU_API void gpu_context_destroy(gpu_context* context);
GPU_API gpu_status gpu_context_get_info(const gpu_context* context, gpu_context_info* info, int64_t struct_size);
/** This never starts CUDA. */
GPU_API gpu_status gpu_context_get_state(const gpu_context* context, gpu_context_state* state, int64_t struct_size);
/** Opens the device now. From then on small jobs run there too, as they do on a device that was named. */
GPU_API gpu_status gpu_context_start(gpu_context* context);
/** Waits for all work on the context's stream. */
GPU_API gpu_status gpu_context_synchronize(gpu_context* context);
/** These order the context's work with that on another cudaStream_t of its GPU, where NULL is the default stream.
 * Neither waits on the host, and on the CPU they do nothing. With _after, the context's work from now on waits for what
 * `stream` has been given so far. With _before, the stream's work from now on waits for the context's so far. */
GPU_API gpu_status gpu_context_order_after(gpu_context* context, void* stream);
GPU_API gpu_status gpu_context_order_before(gpu_context* context, void* stream);
/** Returns cached memory to the system. */
GPU_API gpu_status gpu_context_trim(gpu_context* context);

/** Uninitialised memory from a context's pool, for callers who have no other way to allocate on its device. */
typedef struct gpu_buffer gpu_buffer;

/** Where a buffer's memory is. */
typedef int32_t gpu_memory_kind;
enum {
  GPU_MEMORY_DEVICE = 0, /**< On the GPU, or in host memory on a CPU context. */
  GPU_MEMORY_HOST = 1    /**< On the host. A CUDA context pins it, so that the GPU copies it at full speed. */
};

GPU_API gpu_status gpu_buffer_create(gpu_context* context, gpu_memory_kind kind, int64_t bytes, gpu_buffer** buffer);
GPU_API void gpu_buffer_destroy(gpu_buffer* buffer);
/** The buffer's address. It is NULL if the buffer is NULL or has no bytes. */
GPU_API void* gpu_buffer_data(gpu_buffer* buffer);

/** Copies between host memory and the context's device in any direction, after its queued work, and waits. */
GPU_API gpu_status gpu_memory_copy(gpu_context* context, void* to, const void* from, int64_t bytes);

typedef struct gpu_progress {
  int64_t struct_size;
  double fraction; /**< The share of the work or time that is used, from 0 to 1. A call may finish before 1. */
  double seconds;  /**< The time since the call began. */
  double value;    /**< The engine's running figure, such as the best objective; NaN before there is one. */
} gpu_progress;

/** Called on the caller's thread, about fifty times a second. Return 0 to go on and anything else to cancel. It must
 * not use the context of its own call, but for gpu_context_get_info and gpu_context_get_state. */
typedef int32_t (*gpu_progress_callback)(const gpu_progress* progress, void* user_data);

/** Fails as writing to `path` would, and changes nothing. Use it to refuse a bad path before long work starts. */
GPU_API gpu_status gpu_file_check_writable(const char* path);

/** Whether the first row of a table of numbers names its columns. */
typedef int32_t gpu_array_header;
enum {
  GPU_ARRAY_HEADER_AUTO = 0, /**< The content decides. A row that could be either, such as 0,1, is refused. */
  GPU_ARRAY_HEADER_YES = 1,  /**< The first row names the columns. */
  GPU_ARRAY_HEADER_NO = 2    /**< The first row is data. */
};

/** A file's numbers as float32 in host memory. */
typedef struct gpu_array gpu_array;

typedef struct gpu_array_info {
  int64_t struct_size;
  int64_t rank;
  const int64_t* shape;
  const float* values;  /**< Row-major. */
  const char* warnings; /**< What the reader skipped, with one warning on each line. */
} gpu_array_info;

/** Reads .npy of any real type and order, IDX, safetensors with one array, or a table in text, which has rank 2. */
GPU_API gpu_status gpu_array_read(const char* path, gpu_array** array);
/** The same, for a table whose first row could be either data or a header, as 0,1 could. */
GPU_API gpu_status gpu_array_read_with_header(const char* path, gpu_array_header header, gpu_array** array);
GPU_API void gpu_array_destroy(gpu_array* array);
GPU_API gpu_status gpu_array_get_info(const gpu_array* array, gpu_array_info* info, int64_t struct_size);
/** Writes .npy, .safetensors, .csv or .tsv by the extension, and otherwise text with spaces, which holds rank 2 at
 * most.
 */
GPU_API gpu_status gpu_array_write(const char* path, int64_t rank, const int64_t* shape, const float* values);

#ifdef __cplusplus
}
#endif
#endif
