/* What a stencil's source knows of its windows. There is a struct for each element type, and skl_at
 * is overloaded on them, so a window cannot be taken for one of another type. A plain skl_window is
 * the struct for the input's type. */
struct skl_frame;
SKL_INLINE long skl_frame_position(const struct skl_frame *frame, int axis);

/* Qualifies the pointers of skl_around in SKL_PARAMETERS. stencil.cl sets it for its kernels. */
#define SKL_AROUND_RESTRICT

#define skl_window(type) skl_window_##type
#define SKL_OVERLOAD SKL_INLINE __attribute__((overloadable))

/* `halo` is null if the device holds the whole vector. */
#define SKL_DECLARE_WINDOW(type)                                              \
    typedef type skl_cell_##type;                                             \
    typedef struct {                                                          \
        const struct skl_frame *frame;                                        \
        __global const type *part, *halo;                                     \
        bool is_input;                                                        \
    } skl_window_##type;                                                      \
    SKL_OVERLOAD type skl_at(skl_window_##type, int, int, int);               \
    SKL_OVERLOAD type skl_at(skl_window_##type skl_w, int skl_dx, int skl_dy) \
    {                                                                         \
        return skl_at(skl_w, skl_dx, skl_dy, 0);                              \
    }                                                                         \
    SKL_OVERLOAD type skl_at(skl_window_##type skl_w, int skl_dx)             \
    {                                                                         \
        return skl_at(skl_w, skl_dx, 0, 0);                                   \
    }                                                                         \
    SKL_OVERLOAD long skl_position(skl_window_##type skl_w, int skl_axis)     \
    {                                                                         \
        return skl_frame_position(skl_w.frame, skl_axis);                     \
    }
SKL_FIRST_WINDOW(SKL_DECLARE_WINDOW)
SKL_OTHER_WINDOWS(SKL_DECLARE_WINDOW)

#define SKL_NAME_PLAIN_WINDOW(type) \
    typedef type skl_neighbour;     \
    typedef skl_window_##type skl_window;
SKL_FIRST_WINDOW(SKL_NAME_PLAIN_WINDOW)

/* For a build that only checks the source. */
#if SKL_STUBS
SKL_INLINE long skl_frame_position(const struct skl_frame *frame, int axis)
{
    return 0;
}

#define SKL_STUB(type)                                                                    \
    SKL_OVERLOAD type skl_at(skl_window_##type skl_w, int skl_dx, int skl_dy, int skl_dz) \
    {                                                                                     \
        return *skl_w.part;                                                               \
    }
SKL_FIRST_WINDOW(SKL_STUB)
SKL_OTHER_WINDOWS(SKL_STUB)
#endif
