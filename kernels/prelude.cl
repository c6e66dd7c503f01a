/* Stands before every program. It enables the extensions that the device has, and defines what all
 * templates use. The host puts two macros in front of it: SKL_GPU is 1 if kernels are shaped for a
 * GPU, and SKL_PTX is 1 if they may use NVIDIA's inline assembly. */
#ifdef cl_khr_fp64
#define SKL_FP64 _Pragma("OPENCL EXTENSION cl_khr_fp64 : enable")
#else
#define SKL_FP64
#endif
#ifdef cl_khr_fp16
#define SKL_FP16 _Pragma("OPENCL EXTENSION cl_khr_fp16 : enable")
#else
#define SKL_FP16
#endif
#ifdef cl_khr_int64_base_atomics
#define SKL_BASE_ATOMICS _Pragma("OPENCL EXTENSION cl_khr_int64_base_atomics : enable")
#else
#define SKL_BASE_ATOMICS
#endif
#ifdef cl_khr_int64_extended_atomics
#define SKL_EXTENDED_ATOMICS _Pragma("OPENCL EXTENSION cl_khr_int64_extended_atomics : enable")
#else
#define SKL_EXTENDED_ATOMICS
#endif
/* The library repeats this after a user's source, which may have disabled one. */
#define SKL_ENABLE_EXTENSIONS SKL_FP64 SKL_FP16 SKL_BASE_ATOMICS SKL_EXTENDED_ATOMICS
SKL_ENABLE_EXTENSIONS

/* Makes an overload the choice where the compiler would find several equally good. */
#ifdef __has_attribute
#if __has_attribute(enable_if)
#define SKL_WINS_TIES __attribute__((enable_if(1, "")))
#endif
#endif
#ifndef SKL_WINS_TIES
#define SKL_WINS_TIES
#endif

#define SKL_INLINE static inline __attribute__((always_inline))

/* Declares a kernel whose work-groups have exactly SKL_GROUP work-items, which is a setting. */
#define SKL_GROUP_KERNEL __kernel __attribute__((reqd_work_group_size(SKL_GROUP, 1, 1))) void
