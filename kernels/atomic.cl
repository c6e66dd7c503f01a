/* skl_atomic_add, for users' functions. It stands before every program that mentions it.
 *
 * Integers have a built-in function. NVIDIA's GPUs have an instruction for reals, and so has any
 * device with cl_ext_float_atomics. Elsewhere it is a compare-and-swap loop: a work-item stores the
 * sum if the word still holds the value that it added to, and otherwise tries again. The loop
 * compares bits and not reals, so it ends for a NaN too. */
#define SKL_ATOMIC_ADD(type)                                                                     \
    SKL_INLINE __attribute__((overloadable)) void skl_atomic_add(volatile __global type *target, \
                                                                 type value)

/* A plain read makes the best first guess, but SPIR counts it as a race. */
#ifdef __SPIR__
#define SKL_FIRST_GUESS(word) 0
#else
#define SKL_FIRST_GUESS(word) *(word)
#endif

#define SKL_ADD_BY_SWAPPING(type, bits, swap)                                 \
    volatile __global bits *word = (volatile __global bits *)target;          \
    bits found = SKL_FIRST_GUESS(word), expected;                             \
    do {                                                                      \
        expected = found;                                                     \
        found = swap(word, expected, as_##bits(as_##type(expected) + value)); \
    } while (found != expected)

SKL_ATOMIC_ADD(int)
{
    atomic_add(target, value);
}

SKL_ATOMIC_ADD(uint)
{
    atomic_add(target, value);
}

SKL_ATOMIC_ADD(float)
{
#if SKL_PTX
    __asm__ volatile("red.global.add.f32 [%0], %1;" : : "l"(target), "f"(value) : "memory");
#elif defined(cl_ext_float_atomics) && defined(__opencl_c_ext_fp32_global_atomic_add)
    atomic_fetch_add_explicit((volatile __global atomic_float *)target, value, memory_order_relaxed,
                              memory_scope_device);
#else
    SKL_ADD_BY_SWAPPING(float, uint, atomic_cmpxchg);
#endif
}

#ifdef cl_khr_int64_base_atomics
SKL_ATOMIC_ADD(long)
{
    atom_add(target, value);
}

SKL_ATOMIC_ADD(ulong)
{
    atom_add(target, value);
}
#endif

#if defined(cl_khr_fp64) && (SKL_PTX || defined(cl_khr_int64_base_atomics))
SKL_ATOMIC_ADD(double)
{
#if SKL_PTX
    __asm__ volatile("red.global.add.f64 [%0], %1;" : : "l"(target), "d"(value) : "memory");
#elif defined(cl_ext_float_atomics) && defined(__opencl_c_ext_fp64_global_atomic_add)
    atomic_fetch_add_explicit((volatile __global atomic_double *)target, value,
                              memory_order_relaxed, memory_scope_device);
#else
    SKL_ADD_BY_SWAPPING(double, ulong, atom_cmpxchg);
#endif
}
#endif

/* Refuses any other pointer, which the compiler would otherwise convert silently to one of those
 * above. Any number converts to a float16, but that ranks below its conversion to another scalar,
 * so a valid call never picks this overload. */
void skl_atomic_add(const volatile __global void *target, float16 value) __attribute__((
    overloadable, unavailable("it adds to a float, a double or an integer of 32 or 64 bits that is "
                              "not const; 64 bits need cl_khr_int64_base_atomics")));
