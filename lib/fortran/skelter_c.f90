! The types and constants of skelter.h, and those of its calls that Fortran can make as they are.
! Programs use the module skelter, which holds all of this.
module skelter_c
    use, intrinsic :: iso_c_binding, only: c_char, c_int, c_int64_t, c_null_ptr, c_ptr, c_size_t
    implicit none
    private :: c_char, c_int, c_int64_t, c_null_ptr, c_ptr, c_size_t

    ! A handle is passed by value. The ABIs of 64-bit Linux pass it as they do its one pointer.
    type, bind(C) :: skl_context
        type(c_ptr) :: handle = c_null_ptr
    end type
    type, bind(C) :: skl_vector
        type(c_ptr) :: handle = c_null_ptr
    end type
    type, bind(C) :: skl_function
        type(c_ptr) :: handle = c_null_ptr
    end type
    type, bind(C) :: skl_pattern
        type(c_ptr) :: handle = c_null_ptr
    end type

    type, bind(C) :: skl_arg
        integer(c_int) :: kind = 0
        integer(c_size_t) :: size = 0
        integer(c_int64_t) :: as = 0
    end type
    type, bind(C) :: skl_part
        type(c_ptr) :: data
        integer(c_int64_t) :: first, count
    end type
    type, bind(C) :: skl_axis
        integer(c_int64_t) :: extent
        integer(c_int) :: radius, boundary
    end type
    type, bind(C) :: skl_scale
        integer(c_int64_t) :: extent
        integer(c_int) :: step, offset, repeat
    end type

    enum, bind(C)
        enumerator :: SKL_OK = 0, SKL_ERR_ARGUMENT, SKL_ERR_TYPE, SKL_ERR_BUILD, SKL_ERR_STATE, &
            SKL_ERR_NO_DEVICE, SKL_ERR_MEMORY, SKL_ERR_DEVICE, SKL_ERR_MPI, SKL_ERR_IO
    end enum
    ! Fortran ignores case, and skl_reduce is the skeleton.
    enum, bind(C)
        enumerator :: SKL_BLOCK = 0, SKL_COPY, SKL_SINGLE, SKL_REDUCE_DISTRIBUTION
    end enum
    enum, bind(C)
        enumerator :: SKL_READ = 1, SKL_WRITE, SKL_READ_WRITE
    end enum
    enum, bind(C)
        enumerator :: SKL_CONSTANT = 0, SKL_CLAMP, SKL_PERIODIC, SKL_MIRROR, SKL_REFLECT
    end enum

    ! Each is written out: through an abstract interface, gfortran 12 forgets after the first call
    ! that arguments are passed by value.
    interface
        integer(c_int) function skl_finalize(context) bind(C)
            import
            type(skl_context), value :: context
        end function
        integer(c_int) function skl_wait(context) bind(C)
            import
            type(skl_context), value :: context
        end function
        integer(c_int) function skl_rank(context) bind(C)
            import
            type(skl_context), value :: context
        end function
        pure integer(c_int) function skl_device_count(context) bind(C)
            import
            type(skl_context), value :: context
        end function
        pure integer(c_int) function skl_local_device_count(context) bind(C)
            import
            type(skl_context), value :: context
        end function
        integer(c_int) function skl_vector_destroy(vector) bind(C)
            import
            type(skl_vector), value :: vector
        end function
        integer(c_int) function skl_vector_distribution(vector) bind(C)
            import
            type(skl_vector), value :: vector
        end function
        integer(c_int) function skl_vector_release(vector) bind(C)
            import
            type(skl_vector), value :: vector
        end function
        integer(c_int) function skl_vector_balance(vector) bind(C)
            import
            type(skl_vector), value :: vector
        end function
        integer(c_int) function skl_vector_write(vector, first, count, data) bind(C)
            import
            type(skl_vector), value :: vector
            integer(c_int64_t), value :: first, count
            type(*) :: data(*)
        end function
        integer(c_int) function skl_vector_read(vector, first, count, data) bind(C)
            import
            type(skl_vector), value :: vector
            integer(c_int64_t), value :: first, count
            type(*) :: data(*)
        end function
        type(skl_arg) function skl_whole(vector) bind(C)
            import
            type(skl_vector), value :: vector
        end function
        type(skl_arg) function skl_each(vector) bind(C)
            import
            type(skl_vector), value :: vector
        end function
        type(skl_arg) function skl_own(vector) bind(C)
            import
            type(skl_vector), value :: vector
        end function
        type(skl_arg) function skl_own_first(vector) bind(C)
            import
            type(skl_vector), value :: vector
        end function
        type(skl_arg) function skl_own_count(vector) bind(C)
            import
            type(skl_vector), value :: vector
        end function
        type(skl_arg) function skl_around(vector) bind(C)
            import
            type(skl_vector), value :: vector
        end function
        integer(c_int) function skl_map(f, x, args, out) bind(C)
            import
            type(skl_function), value :: f
            type(skl_vector), value :: x, out
            type(skl_arg), intent(in), optional :: args(*)
        end function
        integer(c_int) function skl_reduce_into(f, x, args, out) bind(C)
            import
            type(skl_function), value :: f
            type(skl_vector), value :: x, out
            type(skl_arg), intent(in), optional :: args(*)
        end function
        integer(c_int) function skl_scan(f, x, args, out) bind(C)
            import
            type(skl_function), value :: f
            type(skl_vector), value :: x, out
            type(skl_arg), intent(in), optional :: args(*)
        end function
        integer(c_int) function skl_scan_inclusive(f, x, args, out) bind(C)
            import
            type(skl_function), value :: f
            type(skl_vector), value :: x, out
            type(skl_arg), intent(in), optional :: args(*)
        end function
        integer(c_int) function skl_sort(f, x, args, out) bind(C)
            import
            type(skl_function), value :: f
            type(skl_vector), value :: x, out
            type(skl_arg), intent(in), optional :: args(*)
        end function
        integer(c_int) function skl_sort_own(f, x, args, out) bind(C)
            import
            type(skl_function), value :: f
            type(skl_vector), value :: x, out
            type(skl_arg), intent(in), optional :: args(*)
        end function
        integer(c_int) function skl_filter(f, x, args, out) bind(C)
            import
            type(skl_function), value :: f
            type(skl_vector), value :: x
            type(skl_arg), intent(in), optional :: args(*)
            type(skl_vector), intent(inout) :: out
        end function
        integer(c_int) function skl_map_view(f, x, args, out) bind(C)
            import
            type(skl_function), value :: f
            type(skl_vector), value :: x
            type(skl_arg), intent(in), optional :: args(*)
            type(skl_vector), intent(inout) :: out
        end function

        integer(c_int64_t) function skl_vector_length(vector) bind(C)
            import
            type(skl_vector), value :: vector
        end function
        integer(c_int) function skl_vector_fill(vector, element, size) bind(C)
            import
            type(skl_vector), value :: vector
            type(*), intent(in) :: element
            integer(c_size_t), value :: size
        end function
        integer(c_int) function skl_vector_copy(from, to) bind(C)
            import
            type(skl_vector), value :: from, to
        end function
        integer(c_int) function skl_vector_acquire(vector, access, part) bind(C)
            import
            type(skl_vector), value :: vector
            integer(c_int), value :: access
            type(skl_part), intent(inout) :: part
        end function
        integer(c_int) function skl_vector_acquire_range(vector, access, first, count, part) bind(C)
            import
            type(skl_vector), value :: vector
            integer(c_int), value :: access
            integer(c_int64_t), value :: first, count
            type(skl_part), intent(inout) :: part
        end function
        integer(c_int) function skl_vector_distribute(vector, distribution) bind(C)
            import
            type(skl_vector), value :: vector
            integer(c_int), value :: distribution
        end function
        integer(c_int) function skl_vector_accumulate(vector, op) bind(C)
            import
            type(skl_vector), value :: vector
            type(skl_function), value :: op
        end function

        integer(c_int) function skl_function_set_work_group(f, size) bind(C)
            import
            type(skl_function), value :: f
            integer(c_size_t), value :: size
        end function
        integer(c_int) function skl_function_destroy(f) bind(C)
            import
            type(skl_function), value :: f
        end function

        type(skl_arg) function skl_uint(value) bind(C)
            import
            integer(c_int64_t), value :: value
        end function
        type(skl_arg) function skl_value(value, size) bind(C)
            import
            type(*), intent(in), target :: value
            integer(c_size_t), value :: size
        end function
        type(skl_arg) function skl_local(bytes) bind(C)
            import
            integer(c_size_t), value :: bytes
        end function

        integer(c_int) function skl_zip(f, x, y, args, out) bind(C)
            import
            type(skl_function), value :: f
            type(skl_vector), value :: x, y, out
            type(skl_arg), intent(in), optional :: args(*)
        end function
        integer(c_int) function skl_reduce(op, x, args, size, result) bind(C)
            import
            type(skl_function), value :: op
            type(skl_vector), value :: x
            type(skl_arg), intent(in), optional :: args(*)
            integer(c_size_t), value :: size
            type(*) :: result
        end function
        integer(c_int) function skl_launch(kernel, over, args) bind(C)
            import
            type(skl_function), value :: kernel
            type(skl_vector), value :: over
            type(skl_arg), intent(in), optional :: args(*)
        end function
        integer(c_int) function skl_launch_range(kernel, dims, global, group, args) bind(C)
            import
            type(skl_function), value :: kernel
            integer(c_int), value :: dims
            integer(c_size_t), intent(in) :: global(*)
            integer(c_size_t), intent(in), optional :: group(*)
            type(skl_arg), intent(in), optional :: args(*)
        end function
        integer(c_int) function skl_all_pairs(f, op, x, y, args, out) bind(C)
            import
            type(skl_function), value :: f, op
            type(skl_vector), value :: x, y, out
            type(skl_arg), intent(in), optional :: args(*)
        end function
        integer(c_int) function skl_index_view(context, length, out) bind(C)
            import
            type(skl_context), value :: context
            integer(c_int64_t), value :: length
            type(skl_vector), intent(inout) :: out
        end function
        integer(c_int) function skl_zip_view(f, x, y, args, out) bind(C)
            import
            type(skl_function), value :: f
            type(skl_vector), value :: x, y
            type(skl_arg), intent(in), optional :: args(*)
            type(skl_vector), intent(inout) :: out
        end function

        integer(c_size_t) function skl_vector_element_size(vector) bind(C)
            import
            type(skl_vector), value :: vector
        end function
        integer(c_int) function skl_vector_cuts(vector, cuts) bind(C)
            import
            type(skl_vector), value :: vector
            integer(c_int64_t), intent(inout) :: cuts(*)
        end function
        integer(c_int) function skl_index_view_like(model, out) bind(C)
            import
            type(skl_vector), value :: model
            type(skl_vector), intent(inout) :: out
        end function
        integer(c_int) function skl_vector_copy_range(from, first, count, to, to_first) bind(C)
            import
            type(skl_vector), value :: from, to
            integer(c_int64_t), value :: first, count, to_first
        end function

        integer(c_int) function skl_pattern_create(indices, target, pattern) bind(C)
            import
            type(skl_vector), value :: indices, target
            type(skl_pattern), intent(inout) :: pattern
        end function
        integer(c_int) function skl_pattern_create_runs(counts, source, pattern) bind(C)
            import
            type(skl_vector), value :: counts, source
            type(skl_pattern), intent(inout) :: pattern
        end function
        integer(c_int) function skl_pattern_destroy(pattern) bind(C)
            import
            type(skl_pattern), value :: pattern
        end function
        integer(c_int) function skl_gather(pattern, x, out) bind(C)
            import
            type(skl_pattern), value :: pattern
            type(skl_vector), value :: x, out
        end function
        integer(c_int) function skl_gather_view(pattern, x, out) bind(C)
            import
            type(skl_pattern), value :: pattern
            type(skl_vector), value :: x
            type(skl_vector), intent(inout) :: out
        end function
        integer(c_int) function skl_scatter(pattern, x, out) bind(C)
            import
            type(skl_pattern), value :: pattern
            type(skl_vector), value :: x, out
        end function
        integer(c_int) function skl_reduce_by_index(op, pattern, x, args, out) bind(C)
            import
            type(skl_function), value :: op
            type(skl_pattern), value :: pattern
            type(skl_vector), value :: x, out
            type(skl_arg), intent(in), optional :: args(*)
        end function
        integer(c_int) function skl_reduce_by_key(op, keys, x, args, distinct, out) bind(C)
            import
            type(skl_function), value :: op
            type(skl_vector), value :: keys, x
            type(skl_arg), intent(in), optional :: args(*)
            type(skl_vector), intent(inout) :: distinct, out
        end function
        integer(c_int) function skl_migrate(index, x, args, model, out) bind(C)
            import
            type(skl_function), value :: index
            type(skl_vector), value :: x, model
            type(skl_arg), intent(in), optional :: args(*)
            type(skl_vector), intent(inout) :: out
        end function
    end interface

    ! These are for the module skelter to wrap.
    interface
        integer(c_int) function c_create(context, type, length, vector) &
            bind(C, name="skl_vector_create")
            import
            type(skl_context), value :: context
            character(kind=c_char), intent(in) :: type(*)
            integer(c_int64_t), value :: length
            type(skl_vector), intent(inout) :: vector
        end function
        integer(c_int) function c_create_per_device(context, type, length, vector) &
            bind(C, name="skl_vector_create_per_device")
            import
            type(skl_context), value :: context
            character(kind=c_char), intent(in) :: type(*)
            integer(c_int64_t), value :: length
            type(skl_vector), intent(inout) :: vector
        end function
        integer(c_int) function c_wrap(context, type, data, count, vector) &
            bind(C, name="skl_vector_wrap")
            import
            type(skl_context), value :: context
            character(kind=c_char), intent(in) :: type(*)
            type(c_ptr), value :: data
            integer(c_int64_t), value :: count
            type(skl_vector), intent(inout) :: vector
        end function
        integer(c_int) function c_wrap_const(context, type, data, count, vector) &
            bind(C, name="skl_vector_wrap_const")
            import
            type(skl_context), value :: context
            character(kind=c_char), intent(in) :: type(*)
            type(c_ptr), value :: data
            integer(c_int64_t), value :: count
            type(skl_vector), intent(inout) :: vector
        end function
        integer(c_int) function c_create_cut(context, type, cuts, vector) &
            bind(C, name="skl_vector_create_cut")
            import
            type(skl_context), value :: context
            character(kind=c_char), intent(in) :: type(*)
            integer(c_int64_t), intent(in), optional :: cuts(*)
            type(skl_vector), intent(inout) :: vector
        end function
        integer(c_int) function c_wrap_cut(context, type, data, counts, vector) &
            bind(C, name="skl_vector_wrap_cut")
            import
            type(skl_context), value :: context
            character(kind=c_char), intent(in) :: type(*)
            type(c_ptr), value :: data
            integer(c_int64_t), intent(in), optional :: counts(*)
            type(skl_vector), intent(inout) :: vector
        end function
        type(c_ptr) function c_function_type(f) bind(C, name="skl_function_type")
            import
            type(skl_function), value :: f
        end function
        type(c_ptr) function c_vector_type(vector) bind(C, name="skl_vector_type")
            import
            type(skl_vector), value :: vector
        end function
        integer(c_int) function c_load(vector, path, offset) bind(C, name="skl_vector_load")
            import
            type(skl_vector), value :: vector
            character(kind=c_char), intent(in) :: path(*)
            integer(c_int64_t), value :: offset
        end function
        integer(c_int) function c_save(vector, path, offset) bind(C, name="skl_vector_save")
            import
            type(skl_vector), value :: vector
            character(kind=c_char), intent(in) :: path(*)
            integer(c_int64_t), value :: offset
        end function
        integer(c_int) function c_counter(context, name, value) bind(C, name="skl_counter")
            import
            type(skl_context), value :: context
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int64_t), intent(inout) :: value
        end function
        integer(c_int) function c_device_limit(context, name, value) &
            bind(C, name="skl_device_limit")
            import
            type(skl_context), value :: context
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int64_t), intent(inout) :: value
        end function
        type(c_ptr) function c_error_message() bind(C, name="skl_error_message")
            import
        end function
        type(c_ptr) function c_version() bind(C, name="skl_version")
            import
        end function
    end interface
end module
