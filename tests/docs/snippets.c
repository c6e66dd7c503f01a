/* The examples of the reference. The headers quote the code between two equal marks, and each piece
 * checks its own results. doc/interface.md introduces the helpers to the reader. */
#include <math.h>
#include <skelter_pet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static skl_context *context;
static skl_function *add;

/* ---- Helpers ---- */

#define CHECK(condition) check(condition, #condition, __LINE__)
#define ARRAY(...) (const int[]){__VA_ARGS__}, sizeof((int[]){__VA_ARGS__}) / sizeof(int)
#define INTS(...) create_from(ARRAY(__VA_ARGS__))
#define EXPECT(vector, ...) check(holds(vector, ARRAY(__VA_ARGS__)), #vector, __LINE__)

static void check(int is_true, const char *what, int line)
{
    if (is_true)
        return;
    (void)fprintf(stderr, "snippets.c:%d: the check of %s failed\n", line, what);
    MPI_Abort(MPI_COMM_WORLD, EXIT_FAILURE);
}

static skl_vector *ints(uint64_t length)
{
    skl_vector *vector;
    skl_vector_create(context, "int", length, &vector);
    return vector;
}

static skl_vector *create_from(const int *values, size_t count)
{
    skl_vector *vector = ints(count);
    skl_vector_write(vector, 0, count, values);
    return vector;
}

static int holds(skl_vector *vector, const int *expected, size_t count)
{
    int found[count];
    skl_vector_read(vector, 0, count, found);
    return skl_vector_length(vector) == count && memcmp(found, expected, sizeof found) == 0;
}

/* ---- The context and element types ---- */

static void list_options(void)
{
    /* [options] */
    for (int i = 0; skl_option_name(i); i++) {
        const char *name = skl_option_name(i), *value;
        skl_option(context, name, &value);
        if (skl_rank(context) == 0)
            printf("%s=%s (default: %s)\n", name, value, skl_option_default(name));
    }
    /* [options] */
}

static void agree_on_a_failure(void)
{
    /* [agree] */
    skl_context *returning;
    skl_init(MPI_COMM_WORLD, "errors=return", &returning);

    skl_status status = SKL_OK;
    if (skl_rank(returning) == 0)
        status = skl_fail(returning, SKL_ERR_IO, "the mesh is missing");
    status = skl_agree(returning, status);
    CHECK(status == SKL_ERR_IO && strstr(skl_error_message(), "the mesh is missing"));
    /* [agree] */
    CHECK(skl_finalize(returning) == SKL_OK);
}

static void define_a_struct(void)
{
    /* [struct] */
    SKL_STRUCT(particle, {
        float x, y;
        int32_t id;
    });
    SKL_DEFINE(context, particle);

    skl_vector *particles;
    skl_vector_create(context, "particle", 1000, &particles);
    CHECK(skl_vector_element_size(particles) == sizeof(particle));
    /* [struct] */
}

/* ---- Vectors ---- */

static void wrap_an_array(void)
{
    /* [wrap] */
    int mine[] = {1, 2, 3}; /* each rank has an array of its own */
    skl_vector *x;
    skl_vector_wrap(context, "int", mine, 3, &x);
    skl_zip(add, x, x, NULL, x);
    skl_vector_destroy(x); /* brings the results back to the array */
    CHECK(mine[0] == 2 && mine[1] == 4 && mine[2] == 6);
    /* [wrap] */
}

static void write_a_range(void)
{
    /* [write] */
    skl_vector *x = ints(5);
    skl_vector_write(x, 1, 2, (const int[]){7, 8});
    EXPECT(x, 0, 7, 8, 0, 0);
    /* [write] */
}

static void acquire_to_write(void)
{
    /* [acquire] */
    skl_vector *x = ints(5);
    skl_part part;
    skl_vector_acquire(x, SKL_WRITE, &part);
    int *mine = part.data;
    for (uint64_t i = 0; i < part.count; i++)
        mine[i] = 10 * (int)(part.first + i);
    skl_vector_release(x);
    EXPECT(x, 0, 10, 20, 30, 40);
    /* [acquire] */
}

static void accumulate_a_histogram(void)
{
    /* [accumulate] */
    skl_function *count;
    skl_function_create(
        context, "void count(int x, __global int *bins) { skl_atomic_add(bins + x, 1); }", &count);
    skl_vector *bins = ints(3);
    skl_vector_accumulate(bins, add);
    skl_map(count, INTS(2, 0, 2, 2, 1, 0), SKL_ARGS(skl_whole(bins)), NULL);
    skl_vector_distribute(bins, SKL_BLOCK);
    EXPECT(bins, 2, 1, 3);
    /* [accumulate] */
}

static void pass_arguments(void)
{
    /* [arguments] */
    skl_function *look_up;
    skl_function_create(context,
                        "int look_up(int x, int factor, __global const int *table)"
                        "{ return factor * table[x]; }",
                        &look_up);
    skl_vector *table = INTS(5, 6, 7), *out = ints(4);
    skl_vector_distribute(table, SKL_COPY);
    skl_map(look_up, INTS(2, 0, 0, 1), SKL_ARGS(skl_int(10), skl_whole(table)), out);
    EXPECT(out, 70, 50, 50, 60);
    /* [arguments] */
}

/* ---- Skeletons and views ---- */

static void map(void)
{
    /* [map] */
    skl_function *square;
    skl_function_create(context, "int square(int x) { return x * x; }", &square);
    skl_vector *x = INTS(1, 2, 3, 4);
    skl_map(square, x, NULL, x);
    EXPECT(x, 1, 4, 9, 16);
    /* [map] */
}

static void zip(void)
{
    /* [zip] */
    skl_function *axpy;
    skl_function_create(context, "int axpy(int x, int y, int a) { return a * x + y; }", &axpy);
    skl_vector *x = INTS(1, 2, 3), *y = INTS(4, 5, 6);
    skl_zip(axpy, x, y, SKL_ARGS(skl_int(10)), y);
    EXPECT(y, 14, 25, 36);
    /* [zip] */
}

static void reduce(void)
{
    /* [reduce] */
    skl_function *larger;
    skl_operator_create(context, "int larger(int x, int y) { return max(x, y); }", "INT_MIN",
                        &larger);
    int largest;
    skl_reduce(larger, INTS(3, 9, -1, 4), NULL, sizeof largest, &largest);
    CHECK(largest == 9);
    /* [reduce] */
}

static void reduce_into(void)
{
    /* [reduce_into] */
    skl_function *percent;
    skl_function_create(context,
                        "int percent(int x, __global const int *sum) { return 100 * x / *sum; }",
                        &percent);
    skl_vector *x = INTS(1, 3, 6), *sum = ints(1);
    skl_reduce_into(add, x, NULL, sum);
    skl_map(percent, x, SKL_ARGS(skl_whole(sum)), x);
    EXPECT(x, 10, 30, 60);
    /* [reduce_into] */
}

static void scan(void)
{
    /* [scan] */
    skl_vector *x = INTS(1, 2, 3, 4), *out = ints(4);
    skl_scan(add, x, NULL, out);
    EXPECT(out, 0, 1, 3, 6);
    skl_scan_inclusive(add, x, NULL, out);
    EXPECT(out, 1, 3, 6, 10);
    /* [scan] */
}

static void launch(void)
{
    /* [launch] */
    skl_function *number;
    skl_function_create(context,
                        "__kernel void number(__global int *part, int first, int count) {"
                        "    int i = get_global_id(0);"
                        "    if (i < count) part[i] = first + i;"
                        "}",
                        &number);
    skl_vector *x = ints(5);
    skl_launch(number, x, SKL_ARGS(skl_own(x), skl_own_first(x), skl_own_count(x)));
    EXPECT(x, 0, 1, 2, 3, 4);
    /* [launch] */
}

static void sort(void)
{
    /* [sort] */
    skl_function *last_digit;
    skl_function_create(context, "uchar last_digit(int x) { return x % 10; }", &last_digit);
    skl_vector *x = INTS(42, 31, 12, 50);
    skl_sort(last_digit, x, NULL, x);
    EXPECT(x, 50, 31, 42, 12);
    /* [sort] */
}

static void filter(void)
{
    /* [filter] */
    skl_function *is_odd;
    skl_function_create(context, "bool is_odd(int x) { return x % 2 != 0; }", &is_odd);
    skl_vector *odd;
    skl_filter(is_odd, INTS(5, 2, 8, 3, 7), NULL, &odd);
    EXPECT(odd, 5, 3, 7);
    /* [filter] */
}

static void all_pairs(void)
{
    /* [all_pairs] */
    /* For each element, how many are smaller. */
    skl_function *is_above;
    skl_function_create(context, "int is_above(int x, int y) { return x > y; }", &is_above);
    skl_vector *x = INTS(30, 10, 40, 20), *out = ints(4);
    skl_all_pairs(is_above, add, x, x, NULL, out);
    EXPECT(out, 2, 0, 3, 1);
    /* [all_pairs] */
}

static void stencil(void)
{
    /* [stencil] */
    skl_function *neighbours;
    skl_function_create(context,
                        "int neighbours(skl_window w) { return skl_at(w, -1) + skl_at(w, 1); }",
                        &neighbours);
    skl_axis axis = {.extent = 4, .radius = 1, .boundary = SKL_CONSTANT};
    skl_vector *out = ints(4);
    skl_stencil(neighbours, INTS(1, 2, 3, 4), 1, &axis, "100", NULL, out);
    EXPECT(out, 102, 4, 6, 103);
    /* [stencil] */
}

static void resample(void)
{
    /* [resample] */
    /* Each cell of the coarse grid is the sum of two fine ones. */
    skl_function *coarsen;
    skl_function_create(
        context, "int coarsen(skl_window w) { return skl_at(w, 0) + skl_at(w, 1); }", &coarsen);
    skl_axis fine = {.extent = 6, .radius = 1, .boundary = SKL_CLAMP};
    skl_scale half = {.extent = 3, .step = 2, .offset = 0, .repeat = 1};
    skl_vector *out = ints(3);
    skl_resample(coarsen, INTS(1, 2, 3, 4, 5, 6), 1, &fine, &half, NULL, NULL, out);
    EXPECT(out, 3, 7, 11);
    /* [resample] */
}

static void reduce_a_view(void)
{
    /* [view] */
    /* The sum of the squares of 0 to 99, in one kernel and with no vector in memory. */
    skl_function *square;
    skl_function_create(context, "int square(ulong i) { return i * i; }", &square);
    skl_vector *indices, *squares;
    skl_index_view(context, 100, &indices);
    skl_map_view(square, indices, NULL, &squares);
    int sum;
    skl_reduce(add, squares, NULL, sizeof sum, &sum);
    CHECK(sum == 328350);
    /* [view] */
}

/* ---- Index patterns, keys and owners ---- */

static void multiply_a_sparse_matrix(void)
{
    /* [sparse] */
    /* The matrix has the rows (1 0 2), (0 0 0) and (0 3 0). */
    skl_vector *values = INTS(1, 2, 3), *column_indices = INTS(0, 2, 1);
    skl_vector *row_lengths = INTS(2, 0, 1), *x = INTS(1, 10, 100), *y = ints(3);
    skl_function *multiply;
    skl_function_create(context, "int multiply(int a, int b) { return a * b; }", &multiply);

    skl_pattern *columns, *rows;
    skl_vector *gathered, *products;
    skl_pattern_create(column_indices, x, &columns);
    skl_pattern_create_runs(row_lengths, values, &rows);
    skl_gather_view(columns, x, &gathered);
    skl_zip_view(multiply, values, gathered, NULL, &products);

    skl_reduce_by_index(add, rows, products, NULL, y); /* only this is repeated when x changes */
    EXPECT(y, 201, 0, 30);
    /* [sparse] */
}

static void gather(void)
{
    /* [gather] */
    skl_vector *x = INTS(10, 20, 30), *out = ints(4);
    skl_pattern *pattern;
    skl_pattern_create(INTS(2, 0, 0, 1), x, &pattern);
    skl_gather(pattern, x, out);
    EXPECT(out, 30, 10, 10, 20);
    /* [gather] */
}

static void scatter(void)
{
    /* [scatter] */
    skl_vector *out = INTS(-1, -1, -1, -1);
    skl_pattern *pattern;
    skl_pattern_create(INTS(3, 0, 3), out, &pattern);
    skl_scatter(pattern, INTS(10, 20, 30), out);
    EXPECT(out, 20, -1, -1, 30);
    /* [scatter] */
}

static void reduce_by_index(void)
{
    /* [reduce_by_index] */
    skl_vector *out = ints(4);
    skl_pattern *pattern;
    skl_pattern_create(INTS(3, 0, 3), out, &pattern);
    skl_reduce_by_index(add, pattern, INTS(10, 20, 30), NULL, out);
    EXPECT(out, 20, 0, 0, 40);
    /* [reduce_by_index] */
}

static void reduce_by_key(void)
{
    /* [reduce_by_key] */
    skl_vector *keys = INTS(7, -2, 7, 5), *distinct, *sums;
    skl_reduce_by_key(add, keys, INTS(10, 20, 30, 40), NULL, &distinct, &sums);
    EXPECT(distinct, -2, 5, 7);
    EXPECT(sums, 20, 40, 40);
    /* [reduce_by_key] */
}

static void migrate(void)
{
    /* [migrate] */
    /* Particles go to the devices that hold their cells, which are 10 wide. */
    skl_function *cell_of;
    skl_function_create(context, "int cell_of(int place) { return place / 10; }", &cell_of);
    skl_vector *cells = ints(6), *moved;
    skl_migrate(cell_of, INTS(57, 3, 41, 18, 25), NULL, cells, &moved);

    skl_part my_cells, mine;
    skl_vector_acquire(cells, SKL_READ, &my_cells);
    skl_vector_acquire(moved, SKL_READ, &mine);
    for (uint64_t i = 0; i < mine.count; i++) {
        uint64_t cell = (uint64_t)((const int *)mine.data)[i] / 10;
        CHECK(cell >= my_cells.first && cell < my_cells.first + my_cells.count);
    }
    skl_vector_release(moved);
    skl_vector_release(cells);
    /* [migrate] */
    CHECK(skl_vector_length(moved) == 5);
}

/* ---- PET ---- */

static void estimate_randoms(skl_pet_model *model)
{
    /* [randoms] */
    /* Three crystals, with one delayed event on each of their pairs. */
    const float crystals[3][3] = {{100, 0, 0}, {-50, 87, 0}, {-50, -87, 0}};
    const uint32_t delayed[3][2] = {{0, 1}, {0, 2}, {1, 2}};
    skl_pet_scanner scanner = {.crystals = crystals, .crystal_count = 3};
    skl_vector *pairs;
    skl_vector_create(context, "uint2", 3, &pairs);
    skl_vector_write(pairs, 0, 3, delayed);

    skl_pet_randoms *randoms;
    float x[3];
    skl_pet_randoms_create(model, &scanner, &randoms);
    skl_pet_randoms_count(randoms, pairs);
    skl_pet_randoms_fit(randoms, x);
    CHECK(fabsf(x[0] * x[1] - 1) < 1e-4F);
    skl_pet_randoms_destroy(randoms);
    /* [randoms] */
}

static void project(skl_pet_model *model)
{
    /* [projector] */
    /* The model is a cube with sides of 8 mm, and the image is 1 all over it. */
    skl_pet_line line = {.from = {-50, 1, 1}, .to = {50, 1, 1}};
    skl_vector *lines, *image, *values;
    skl_vector_create(context, "skl_pet_line", 1, &lines);
    skl_vector_write(lines, 0, 1, &line);
    skl_vector_create_like(lines, "float", &values);
    skl_pet_image_create(model, &image);
    skl_vector_fill(image, &(float){1}, sizeof(float));

    skl_pet_projector *projector;
    float integral;
    skl_pet_projector_create(model, lines, &projector);
    skl_pet_forward(projector, image, values);
    skl_vector_read(values, 0, 1, &integral);
    CHECK(fabsf(integral - 8) < 1e-3F);
    skl_pet_projector_destroy(projector);
    /* [projector] */
}

int main(void)
{
    /* Any error ends the job, so the examples check no status. */
    skl_init(MPI_COMM_WORLD, "errors=abort", &context);
    skl_operator_create(context, "int add(int x, int y) { return x + y; }", "0", &add);

    list_options();
    agree_on_a_failure();
    define_a_struct();
    wrap_an_array();
    write_a_range();
    acquire_to_write();
    accumulate_a_histogram();
    pass_arguments();
    map();
    zip();
    reduce();
    reduce_into();
    scan();
    launch();
    sort();
    filter();
    all_pairs();
    stencil();
    resample();
    reduce_a_view();
    multiply_a_sparse_matrix();
    gather();
    scatter();
    reduce_by_index();
    reduce_by_key();
    migrate();

    skl_pet_settings cube = {.grid = {.size = {4, 4, 4}, .voxel = {2, 2, 2}}};
    skl_pet_model *model;
    skl_pet_model_create(context, &cube, &model);
    estimate_randoms(model);
    project(model);
    skl_pet_model_destroy(model);
    skl_finalize(context);
}
