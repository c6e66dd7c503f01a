! Every kind of call in the Fortran module, on a communicator whose ranks are in reverse order.
program user
    use, intrinsic :: iso_c_binding
    use mpi_f08
    use skelter
    implicit none
    integer, parameter :: i8 = c_int64_t
    type, bind(C) :: line
        real(c_double) :: slope, offset
    end type
    type(MPI_Comm) :: reversed
    type(skl_context) :: context
    type(skl_function) :: sum, axpy
    type(skl_vector) :: x, y
    real(c_double), target :: own_x(2, 2), own_y(4)
    integer :: rank, ranks, n

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    call MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, reversed)
    call ok(skl_init(reversed, "errors=return", context))
    call expect(skl_rank(context) == ranks - 1 - rank, "the communicator")
    rank = skl_rank(context)
    call ok(skl_operator_create(context, "double sum(double x, double y) { return x + y; }", &
                                "0", sum))

    call wrapped_arrays()
    call other_skeletons()
    call grids()
    call chosen_cuts()
    call patterns()
    call keys_and_owners()
    call errors()

    call ok(skl_finalize(context))
    if (rank == 0) print "(a)", skl_version()
    call MPI_Finalize()

contains

    subroutine expect(condition, what)
        logical, intent(in) :: condition
        character(*), intent(in) :: what
        if (.not. condition) error stop what
    end subroutine

    subroutine ok(status)
        integer, intent(in) :: status
        call expect(status == SKL_OK, skl_error_message())
    end subroutine

    subroutine expect_values(vector, values, what)
        type(skl_vector), intent(in) :: vector
        integer, intent(in) :: values(:)
        character(*), intent(in) :: what
        real(c_double) :: found(size(values))
        call expect(skl_vector_length(vector) == size(values), what)
        call ok(skl_vector_read(vector, 0_i8, size(values, kind=i8), found))
        call expect(all(nint(found) == values), what)
    end subroutine

    ! x is 1 to n, and y becomes 2 x + 10 + 3.
    subroutine wrapped_arrays()
        type(line), target :: shift = line(2, 3)
        type(skl_part) :: part
        real(c_double) :: total
        integer :: i
        n = 4*ranks
        own_x = reshape([(4*rank + i, i=1, 4)], shape(own_x))
        own_y = 5
        call ok(skl_vector_wrap_const(context, "double", own_x, 4_i8, x))
        call ok(skl_vector_wrap(context, "double", own_y, 4_i8, y))
        call ok(skl_define_type(context, "line", c_sizeof(shift), &
                                "typedef struct { double slope, offset; } line;"))
        call ok(skl_function_create(context, "double f(double x, double y, float a, int b," &
                                    //"line l) { return a*x + l.slope*y + l.offset + b; }", axpy))
        call ok(skl_zip(axpy, x, y, skl_args([skl_real(2.0), skl_int(-1), &
                                              skl_value(shift, c_sizeof(shift))]), y))
        call ok(skl_reduce(sum, y, size=c_sizeof(total), result=total))
        call expect(nint(total) == n*(n + 1) + 12*n, "the sum")

        call ok(skl_vector_acquire(y, SKL_READ, part))
        call expect(part%first == 4*rank .and. c_associated(part%data, c_loc(own_y)), "the part")
        call expect(all(nint(own_y) == [(2*(4*rank + i) + 12, i=1, 4)]), "the array")
        call ok(skl_vector_release(y))
    end subroutine

    subroutine other_skeletons()
        type(skl_function) :: negate, odd, left, product
        type(skl_vector) :: z, kept, view
        integer :: i
        call ok(skl_function_create(context, "double f(double x) { return -x; }", negate))
        call ok(skl_function_create(context, "int f(double x) { return (int)x % 2; }", odd))
        call ok(skl_function_create(context, "double f(double x, double y) { return x * y; }", &
                                    product))
        call ok(skl_function_create(context, &
                                    "double f(skl_window w) { return skl_at(w, -1, 0, 0); }", left))
        call ok(skl_vector_create_like(x, "double", z))

        call ok(skl_map_view(negate, x, out=view))
        call ok(skl_scan_inclusive(sum, view, out=z))
        call expect_values(z, [(-i*(i + 1)/2, i=1, n)], "the scan")
        call ok(skl_filter(odd, x, out=kept))
        call expect_values(kept, [(i, i=1, n, 2)], "the filter")
        call ok(skl_stencil(left, x, [skl_axis(n, 1, SKL_CONSTANT)], "7", out=z))
        call expect_values(z, [7, (i, i=1, n - 1)], "the stencil")
        call ok(skl_all_pairs(product, sum, x, x, out=z))
        call expect_values(z, [(i*n*(n + 1)/2, i=1, n)], "all pairs")

        call ok(skl_vector_save(x, "saved", 8_i8))
        call ok(skl_vector_fill(z, 4.0_c_double, 8_c_size_t))
        call ok(skl_vector_distribute(z, SKL_COPY))
        call expect(skl_vector_distribution(z) == SKL_COPY, "the distribution")
        call expect_values(z, [(4, i=1, n)], "the fill")
        call ok(skl_vector_load(z, "saved", 8_i8))
        call expect_values(z, [(i, i=1, n)], "the file")
    end subroutine

    ! Cell j of the coarse line is centred on cell 2 j of x, counted from 0, where -1 reflects to 1.
    subroutine grids()
        type(skl_function) :: both
        type(skl_vector) :: coarse
        type(skl_axis) :: axes(1)
        integer :: i
        call ok(skl_function_create(context, "double f(skl_window x, skl_window(double) y)" &
                                    //"{ return skl_at(x, -1) + skl_at(y, 0); }", both))
        call ok(skl_vector_create(context, "double", int(n/2, i8), coarse))
        axes = skl_axis(n, 1, SKL_REFLECT)
        call ok(skl_resample(both, x, axes, [skl_scale(n/2, 2, 0, 1)], &
                             args=skl_args([skl_around(y)]), out=coarse))
        call expect_values(coarse, [16, (6*i + 14, i=1, n/2 - 1)], "the resampling")
        call expect(skl_resample(both, x, axes, [skl_scale ::], out=coarse) == SKL_ERR_ARGUMENT, &
                    "a missing scale")
    end subroutine

    ! The last device holds all of z, and the first device of each rank all of its array.
    subroutine chosen_cuts()
        real(c_double), target, save :: own(2)
        integer(i8) :: cuts(skl_device_count(context) + 1), found(size(cuts))
        integer(i8) :: counts(skl_local_device_count(context))
        type(skl_vector) :: z, indices, wrapped
        integer :: i
        cuts = 0
        cuts(size(cuts)) = 3
        call ok(skl_vector_create_cut(context, "double", cuts, z))
        call ok(skl_index_view_like(z, indices))
        call ok(skl_vector_cuts(indices, found))
        call expect(all(found == cuts), "the cuts")
        call expect(skl_vector_type(indices) == "ulong", "the type")
        call expect(skl_vector_element_size(z) == 8, "the size")
        call ok(skl_vector_copy_range(x, 2_i8, 2_i8, z, 1_i8))
        call expect_values(z, [0, 3, 4], "the range")
        call expect(skl_vector_create_cut(context, "double", cuts(2:), z) == SKL_ERR_ARGUMENT, &
                    "a missing cut")

        counts = 0
        counts(1) = 2
        own = [2*rank, 2*rank + 1]
        call ok(skl_vector_wrap_cut(context, "double", own, counts, wrapped))
        call expect_values(wrapped, [(i, i=0, 2*ranks - 1)], "the wrapped array")
    end subroutine

    ! One pattern reverses x, and the other has its first element and the rest as runs.
    subroutine patterns()
        type(skl_function) :: from_end
        type(skl_pattern) :: reversal, runs
        type(skl_vector) :: indices, view, z, counts, sums
        integer :: i
        call ok(skl_function_create(context, "int f(double x, int n) { return n - x; }", from_end))
        call ok(skl_map_view(from_end, x, skl_args([skl_int(n)]), indices))
        call ok(skl_pattern_create(indices, x, reversal))
        call ok(skl_vector_create_like(x, "double", z))
        call ok(skl_gather(reversal, x, z))
        call expect_values(z, [(i, i=n, 1, -1)], "the gather")
        call ok(skl_gather_view(reversal, x, view))
        call ok(skl_scatter(reversal, view, z))
        call expect_values(z, [(i, i=1, n)], "the scatter")
        call ok(skl_pattern_destroy(reversal))

        call ok(skl_vector_create(context, "int", 2_i8, counts))
        call ok(skl_vector_write(counts, 0_i8, 2_i8, [1, n - 1]))
        call ok(skl_pattern_create_runs(counts, x, runs))
        call ok(skl_vector_create_like(counts, "double", sums))
        call ok(skl_reduce_by_index(sum, runs, x, out=sums))
        call expect_values(sums, [1, n*(n + 1)/2 - 1], "the runs")
    end subroutine

    subroutine keys_and_owners()
        type(skl_function) :: parity, opposite
        type(skl_vector) :: keys, distinct, sums, moved
        integer :: i, other
        call ok(skl_function_create(context, "int f(double x) { return (int)x % 2; }", parity))
        call ok(skl_map_view(parity, x, out=keys))
        call ok(skl_reduce_by_key(sum, keys, x, distinct=distinct, out=sums))
        call expect_values(sums, [n/2*(n/2 + 1), n*n/4], "the keys")

        ! The ranks swap their four elements, which all go to one device.
        call ok(skl_function_create(context, &
                                    "int f(double x, int n) { return (int)(n - x) & ~3; }", &
                                    opposite))
        call ok(skl_migrate(opposite, x, skl_args([skl_int(n)]), x, moved))
        call expect_values(moved, [((4*other + i, i=1, 4), other=ranks - 1, 0, -1)], "migration")
    end subroutine

    subroutine errors()
        type(skl_vector) :: z
        integer(i8) :: launches
        character(20) :: padded = "kernel_launches"
        call expect(skl_vector_create(context, "quad", 1_i8, z) == SKL_ERR_TYPE, "the status")
        call expect(index(skl_error_message(), "quad") > 0, "the message")
        call ok(skl_counter(context, padded, launches))
        call expect(launches > 0, "the counter")
        if (command_argument_count() > 0) &
            call ok(skl_vector_wrap(context, "double", own_y(::2), 2_i8, z))
    end subroutine
end program
