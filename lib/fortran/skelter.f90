! Skelter for Fortran. Every call is a function with the name, arguments and result that skelter.h
! gives it. This file has those that need their strings, arrays or communicator converted.
module skelter
    use, intrinsic :: iso_c_binding, only: c_associated, c_char, c_double, c_f_pointer, c_float, &
        c_int, c_int32_t, c_int64_t, c_loc, c_null_char, c_null_ptr, c_ptr, c_size_t
    use mpi_f08, only: MPI_Comm
    use skelter_c
    implicit none

    interface skl_int
        module procedure from_int32, from_int64
    end interface
    interface skl_real
        module procedure from_float, from_double
    end interface

    private :: c_associated, c_char, c_double, c_f_pointer, c_float, &
        c_int, c_int32_t, c_int64_t, c_loc, c_null_char, c_null_ptr, c_ptr, c_size_t
    private :: MPI_Comm, c_create, c_create_per_device, c_wrap, c_wrap_const, c_load, c_save, &
        c_counter, c_device_limit, c_error_message, c_version, from_int32, from_int64, from_float, &
        from_double, to_c, from_c, address_of, c_create_cut, c_wrap_cut, c_vector_type

contains

    pure function to_c(text)
        character(*), intent(in) :: text
        character(len_trim(text) + 1) :: to_c
        to_c = trim(text)//c_null_char
    end function

    function from_c(address) result(text)
        type(c_ptr), intent(in) :: address
        character(:), allocatable :: text
        character(kind=c_char), pointer :: letters(:)
        interface
            integer(c_size_t) function strlen(string) bind(C)
                import
                type(c_ptr), value :: string
            end function
        end interface
        text = ""
        if (.not. c_associated(address)) return
        call c_f_pointer(address, letters, [strlen(address)])
        text = transfer(letters, repeat(" ", size(letters)))
    end function

    integer function skl_init(comm, options, context)
        type(MPI_Comm), intent(in) :: comm
        character(*), intent(in) :: options
        type(skl_context), intent(inout) :: context
        interface
            integer(c_int) function skl_fortran_init(comm, options, context) bind(C)
                import
                integer(c_int), value :: comm
                character(kind=c_char), intent(in) :: options(*)
                type(skl_context), intent(inout) :: context
            end function
        end interface
        skl_init = skl_fortran_init(comm%MPI_VAL, to_c(options), context)
    end function

    function skl_error_message() result(text)
        character(:), allocatable :: text
        text = from_c(c_error_message())
    end function

    function skl_version() result(text)
        character(:), allocatable :: text
        text = from_c(c_version())
    end function

    integer function skl_counter(context, name, value)
        type(skl_context), intent(in) :: context
        character(*), intent(in) :: name
        integer(c_int64_t), intent(inout) :: value
        skl_counter = c_counter(context, to_c(name), value)
    end function

    integer function skl_device_limit(context, name, value)
        type(skl_context), intent(in) :: context
        character(*), intent(in) :: name
        integer(c_int64_t), intent(inout) :: value
        skl_device_limit = c_device_limit(context, to_c(name), value)
    end function

    integer function skl_define_type(context, name, size, source)
        type(skl_context), intent(in) :: context
        character(*), intent(in) :: name, source
        integer(c_size_t), intent(in) :: size
        interface
            integer(c_int) function define(context, name, size, source) &
                bind(C, name="skl_define_type")
                import
                type(skl_context), value :: context
                character(kind=c_char), intent(in) :: name(*), source(*)
                integer(c_size_t), value :: size
            end function
        end interface
        skl_define_type = define(context, to_c(name), size, to_c(source))
    end function

    integer function skl_vector_create(context, type, length, vector)
        type(skl_context), intent(in) :: context
        character(*), intent(in) :: type
        integer(c_int64_t), intent(in) :: length
        type(skl_vector), intent(inout) :: vector
        skl_vector_create = c_create(context, to_c(type), length, vector)
    end function

    integer function skl_vector_create_per_device(context, type, count, vector)
        type(skl_context), intent(in) :: context
        character(*), intent(in) :: type
        integer(c_int64_t), intent(in) :: count
        type(skl_vector), intent(inout) :: vector
        skl_vector_create_per_device = c_create_per_device(context, to_c(type), count, vector)
    end function

    integer function skl_vector_create_like(model, type, vector)
        type(skl_vector), intent(in) :: model
        character(*), intent(in) :: type
        type(skl_vector), intent(inout) :: vector
        interface
            integer(c_int) function create(model, type, vector) &
                bind(C, name="skl_vector_create_like")
                import
                type(skl_vector), value :: model
                character(kind=c_char), intent(in) :: type(*)
                type(skl_vector), intent(inout) :: vector
            end function
        end interface
        skl_vector_create_like = create(model, to_c(type), vector)
    end function

    ! C cannot see the size of an array. So one of the wrong size is passed as NULL, and the library
    ! reports the error. skl_vector_wrap_cut and skl_resample do the same.
    integer function skl_vector_create_cut(context, type, cuts, vector)
        type(skl_context), intent(in) :: context
        character(*), intent(in) :: type
        integer(c_int64_t), intent(in) :: cuts(:)
        type(skl_vector), intent(inout) :: vector
        if (size(cuts) == skl_device_count(context) + 1) then
            skl_vector_create_cut = c_create_cut(context, to_c(type), cuts, vector)
        else
            skl_vector_create_cut = c_create_cut(context, to_c(type), vector=vector)
        end if
    end function

    function skl_function_type(f) result(text)
        type(skl_function), intent(in) :: f
        character(:), allocatable :: text
        text = from_c(c_function_type(f))
    end function

    function skl_vector_type(vector) result(text)
        type(skl_vector), intent(in) :: vector
        character(:), allocatable :: text
        text = from_c(c_vector_type(vector))
    end function

    ! The argument is not declared contiguous. If it were, the compiler would pass a temporary copy
    ! of a strided array, and the vector would wrap that copy.
    type(c_ptr) function address_of(data)
        type(*), intent(in), target :: data(..)
        address_of = c_null_ptr
        if (size(data, kind=c_int64_t) == 0) return
        if (.not. is_contiguous(data)) error stop "skl_vector_wrap: the array is not contiguous"
        address_of = c_loc(data)
    end function

    integer function skl_vector_wrap(context, type, data, count, vector)
        type(skl_context), intent(in) :: context
        character(*), intent(in) :: type
        type(*), target :: data(..)
        integer(c_int64_t), intent(in) :: count
        type(skl_vector), intent(inout) :: vector
        skl_vector_wrap = c_wrap(context, to_c(type), address_of(data), count, vector)
    end function

    integer function skl_vector_wrap_const(context, type, data, count, vector)
        type(skl_context), intent(in) :: context
        character(*), intent(in) :: type
        type(*), intent(in), target :: data(..)
        integer(c_int64_t), intent(in) :: count
        type(skl_vector), intent(inout) :: vector
        skl_vector_wrap_const = c_wrap_const(context, to_c(type), address_of(data), count, vector)
    end function

    integer function skl_vector_wrap_cut(context, type, data, counts, vector)
        type(skl_context), intent(in) :: context
        character(*), intent(in) :: type
        type(*), target :: data(..)
        integer(c_int64_t), intent(in) :: counts(:)
        type(skl_vector), intent(inout) :: vector
        if (size(counts) == skl_local_device_count(context)) then
            skl_vector_wrap_cut = c_wrap_cut(context, to_c(type), address_of(data), counts, vector)
        else
            skl_vector_wrap_cut = c_wrap_cut(context, to_c(type), address_of(data), vector=vector)
        end if
    end function

    integer function skl_vector_load(vector, path, offset)
        type(skl_vector), intent(in) :: vector
        character(*), intent(in) :: path
        integer(c_int64_t), intent(in) :: offset
        skl_vector_load = c_load(vector, to_c(path), offset)
    end function

    integer function skl_vector_save(vector, path, offset)
        type(skl_vector), intent(in) :: vector
        character(*), intent(in) :: path
        integer(c_int64_t), intent(in) :: offset
        skl_vector_save = c_save(vector, to_c(path), offset)
    end function

    integer function skl_function_create(context, source, f)
        type(skl_context), intent(in) :: context
        character(*), intent(in) :: source
        type(skl_function), intent(inout) :: f
        interface
            integer(c_int) function create(context, source, f) bind(C, name="skl_function_create")
                import
                type(skl_context), value :: context
                character(kind=c_char), intent(in) :: source(*)
                type(skl_function), intent(inout) :: f
            end function
        end interface
        skl_function_create = create(context, to_c(source), f)
    end function

    integer function skl_operator_create(context, source, identity, op)
        type(skl_context), intent(in) :: context
        character(*), intent(in) :: source, identity
        type(skl_function), intent(inout) :: op
        interface
            integer(c_int) function create(context, source, identity, op) &
                bind(C, name="skl_operator_create")
                import
                type(skl_context), value :: context
                character(kind=c_char), intent(in) :: source(*), identity(*)
                type(skl_function), intent(inout) :: op
            end function
        end interface
        skl_operator_create = create(context, to_c(source), to_c(identity), op)
    end function

    ! The number of dimensions is that of the axes.
    integer function skl_stencil(f, x, axes, outside, args, out)
        type(skl_function), intent(in) :: f
        type(skl_vector), intent(in) :: x, out
        type(skl_axis), intent(in) :: axes(:)
        character(*), intent(in), optional :: outside
        type(skl_arg), intent(in), optional :: args(*)
        interface
            integer(c_int) function stencil(f, x, dims, axes, outside, args, out) &
                bind(C, name="skl_stencil")
                import
                type(skl_function), value :: f
                type(skl_vector), value :: x, out
                integer(c_int), value :: dims
                type(skl_axis), intent(in) :: axes(*)
                character(kind=c_char), intent(in), optional :: outside(*)
                type(skl_arg), intent(in), optional :: args(*)
            end function
        end interface
        if (present(outside)) then
            skl_stencil = stencil(f, x, size(axes), axes, to_c(outside), args, out)
        else
            skl_stencil = stencil(f, x, size(axes), axes, args=args, out=out)
        end if
    end function

    ! There must be a scale for each axis.
    integer function skl_resample(f, x, axes, scales, outside, args, out)
        type(skl_function), intent(in) :: f
        type(skl_vector), intent(in) :: x, out
        type(skl_axis), intent(in) :: axes(:)
        type(skl_scale), intent(in) :: scales(:)
        character(*), intent(in), optional :: outside
        type(skl_arg), intent(in), optional :: args(*)
        interface
            integer(c_int) function resample(f, x, dims, axes, scales, outside, args, out) &
                bind(C, name="skl_resample")
                import
                type(skl_function), value :: f
                type(skl_vector), value :: x, out
                integer(c_int), value :: dims
                type(skl_axis), intent(in) :: axes(*)
                type(skl_scale), intent(in), optional :: scales(*)
                character(kind=c_char), intent(in), optional :: outside(*)
                type(skl_arg), intent(in), optional :: args(*)
            end function
        end interface
        if (size(scales) /= size(axes)) then
            skl_resample = resample(f, x, size(axes), axes, args=args, out=out)
        else if (present(outside)) then
            skl_resample = resample(f, x, size(axes), axes, scales, to_c(outside), args, out)
        else
            skl_resample = resample(f, x, size(axes), axes, scales, args=args, out=out)
        end if
    end function

    ! What SKL_ARGS is in C: it puts the end mark after a list.
    pure function skl_args(list)
        type(skl_arg), intent(in) :: list(:)
        type(skl_arg) :: skl_args(size(list) + 1)
        skl_args = [list, skl_arg()]
    end function

    type(skl_arg) function from_int64(value)
        integer(c_int64_t), intent(in) :: value
        interface
            type(skl_arg) function c_int_argument(value) bind(C, name="skl_int")
                import
                integer(c_int64_t), value :: value
            end function
        end interface
        from_int64 = c_int_argument(value)
    end function

    type(skl_arg) function from_int32(value)
        integer(c_int32_t), intent(in) :: value
        from_int32 = from_int64(int(value, c_int64_t))
    end function

    type(skl_arg) function from_double(value)
        real(c_double), intent(in) :: value
        interface
            type(skl_arg) function c_real_argument(value) bind(C, name="skl_real")
                import
                real(c_double), value :: value
            end function
        end interface
        from_double = c_real_argument(value)
    end function

    type(skl_arg) function from_float(value)
        real(c_float), intent(in) :: value
        from_float = from_double(real(value, c_double))
    end function
end module
