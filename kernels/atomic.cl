/* skl_atomic_add. It stands before every program that mentions it.
 *
 * Integers have a built-in function. NVIDIA's GPUs have an instruction for reals, and so has any
 * device with cl_ext_float_atomics. Elsewhere a work-item swaps in the sum if the word still holds
 * what it added to, and otherwise tries again. It compares bits, so a NaN ends the loop too. */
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

/* Any other pointer comes here, where it would else be converted in silence. Every number converts
 * to a vector, and less well than to another number, so this never competes with those above. */
void skl_atomic_add(const volatile __global void *target, float16 value) __attribute__((
    overloadable, unavailable("it adds to a float, a double or an integer of 32 or 64 bits that is "
                              "not const; 64 bits need cl_khr_int64_base_atomics")));
