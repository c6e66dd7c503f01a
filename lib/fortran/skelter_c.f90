! The types and constants of skelter.h, and those of its calls that Fortran can make as they are.
! Programs use the module skelter, which holds all of this.
module skelter_c
    use, intrinsic :: iso_c_binding
    implicit none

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
        enumerator :: SKL_CONSTANT = 0, SKL_CLAMP, SKL_PERIODIC, SKL_MIRROR
    end enum

    abstract interface
        integer(c_int) function on_context(context) bind(C)
            import
            type(skl_context), value :: context
        end function
        integer(c_int) function on_vector(vector) bind(C)
            import
            type(skl_vector), value :: vector
        end function
        type(skl_arg) function vector_argument(vector) bind(C)
            import
            type(skl_vector), value :: vector
        end function
        integer(c_int) function on_range(vector, first, count, data) bind(C)
            import
            type(skl_vector), value :: vector
            integer(c_int64_t), value :: first, count
            type(*) :: data(*)
        end function
        integer(c_int) function into_vector(f, x, args, out) bind(C)
            import
            type(skl_function), value :: f
            type(skl_vector), value :: x, out
            type(skl_arg), intent(in), optional :: args(*)
        end function
        integer(c_int) function into_new_vector(f, x, args, out) bind(C)
            import
            type(skl_function), value :: f
            type(skl_vector), value :: x
            type(skl_arg), intent(in), optional :: args(*)
            type(skl_vector), intent(inout) :: out
        end function
    end interface

    procedure(on_context), bind(C) :: skl_finalize, skl_wait, skl_rank, skl_device_count, &
        skl_local_device_count
    procedure(on_vector), bind(C) :: skl_vector_destroy, skl_vector_distribution, &
        skl_vector_release, skl_vector_balance
    procedure(on_range), bind(C) :: skl_vector_write, skl_vector_read
    procedure(vector_argument), bind(C) :: skl_whole, skl_each, skl_own, skl_own_first, &
        skl_own_count
    procedure(into_vector), bind(C) :: skl_map, skl_reduce_into, skl_scan, skl_scan_inclusive, &
        skl_sort, skl_sort_own
    procedure(into_new_vector), bind(C) :: skl_filter, skl_map_view

    interface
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
    end interface

    ! These are for the module skelter to wrap.
    abstract interface
        integer(c_int) function creating(context, type, length, vector) bind(C)
            import
            type(skl_context), value :: context
            character(kind=c_char), intent(in) :: type(*)
            integer(c_int64_t), value :: length
            type(skl_vector), intent(inout) :: vector
        end function
        integer(c_int) function wrapping(context, type, data, count, vector) bind(C)
            import
            type(skl_context), value :: context
            character(kind=c_char), intent(in) :: type(*)
            type(c_ptr), value :: data
            integer(c_int64_t), value :: count
            type(skl_vector), intent(inout) :: vector
        end function
        integer(c_int) function filing(vector, path, offset) bind(C)
            import
            type(skl_vector), value :: vector
            character(kind=c_char), intent(in) :: path(*)
            integer(c_int64_t), value :: offset
        end function
        integer(c_int) function asking(context, name, value) bind(C)
            import
            type(skl_context), value :: context
            character(kind=c_char), intent(in) :: name(*)
            integer(c_int64_t), intent(inout) :: value
        end function
        type(c_ptr) function telling() bind(C)
            import
        end function
    end interface

    procedure(creating), bind(C, name="skl_vector_create") :: c_create
    procedure(creating), bind(C, name="skl_vector_create_per_device") :: c_create_per_device
    procedure(wrapping), bind(C, name="skl_vector_wrap") :: c_wrap
    procedure(wrapping), bind(C, name="skl_vector_wrap_const") :: c_wrap_const
    procedure(filing), bind(C, name="skl_vector_load") :: c_load
    procedure(filing), bind(C, name="skl_vector_save") :: c_save
    procedure(asking), bind(C, name="skl_counter") :: c_counter
    procedure(asking), bind(C, name="skl_device_limit") :: c_device_limit
    procedure(telling), bind(C, name="skl_error_message") :: c_error_message
    procedure(telling), bind(C, name="skl_version") :: c_version
end module
