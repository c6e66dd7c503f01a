/* Stands before every program. */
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
/* Said again after a source that may have disabled one. */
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
#define SKL_GROUP_KERNEL __kernel __attribute__((reqd_work_group_size(SKL_GROUP, 1, 1))) void
