/* The NAS benchmark CG, class S: inverse iteration finds an eigenvalue of a random sparse matrix,
 * and conjugate gradients solve each of its systems. A product is a gather, a zip and a reduce by
 * index, in one kernel. */
#include <inttypes.h>
#include <math.h>
#include <skelter.h>
#include <stdio.h>

enum { N = 1400, RANDOM_TERMS = 7, TERMS = 8, SHIFT = 10, ITERATIONS = 15, CG_STEPS = 25 };
enum { POWER_OF_TWO_ABOVE_N = 2048, BLOCK = TERMS * TERMS };
static const double rcond = 0.1;

static double next_random(uint64_t *state)
{
    *state = *state * 1220703125 % (UINT64_C(1) << 46);
    return ldexp((double)*state, -46);
}

/* Sparse vector i has random values at distinct places, but 0.5 at place i. A spare term is 0. */
static void draw_vector(uint64_t *state, uint64_t i, uint64_t places[TERMS], double values[TERMS])
{
    int count = 0, own = RANDOM_TERMS;
    while (count < RANDOM_TERMS) {
        values[count] = next_random(state);
        places[count] = (uint64_t)(POWER_OF_TWO_ABOVE_N * next_random(state));
        int earlier = 0;
        while (places[earlier] != places[count])
            earlier++;
        if (earlier < count || places[count] >= N)
            continue; /* the place is taken, or lies outside the vector: draw again */
        if (places[count] == i)
            own = count;
        count++;
    }
    places[RANDOM_TERMS] = i;
    values[RANDOM_TERMS] = 0;
    values[own] = 0.5;
}

/* The matrix is a weighted sum of those vectors' outer products, plus rcond - SHIFT on the
 * diagonal. Each rank writes its share of the terms, under the key row * N + column. */
static void write_terms(skl_vector *keys, skl_vector *terms)
{
    skl_part key_part, part;
    skl_vector_acquire(keys, SKL_WRITE, &key_part);
    skl_vector_acquire(terms, SKL_WRITE, &part);
    uint64_t state = 314159265, places[TERMS];
    double values[TERMS], weight = 1;
    next_random(&state);
    for (uint64_t i = 0; i < N; i++) {
        draw_vector(&state, i, places, values);
        /* `at` is the term's index in this rank's part. Before that part it wraps around, and so
         * fails the test too. */
        for (uint64_t k = 0, at = i * BLOCK - part.first; k < BLOCK; k++, at++)
            if (at < part.count) {
                ((uint64_t *)key_part.data)[at] = places[k / TERMS] * N + places[k % TERMS];
                ((double *)part.data)[at] = weight * values[k / TERMS] * values[k % TERMS] +
                                            (k == BLOCK - 1 ? rcond - SHIFT : 0);
            }
        weight *= pow(rcond, 1.0 / N);
    }
    skl_vector_release(keys);
    skl_vector_release(terms);
}

static skl_function *function(skl_context *context, const char *source)
{
    skl_function *f;
    skl_function_create(context, source, &f);
    return f;
}

static double total(skl_function *add, skl_vector *x)
{
    double sum;
    skl_reduce(add, x, NULL, sizeof sum, &sum);
    return sum;
}

int main(void)
{
    skl_context *context;
    skl_init(MPI_COMM_WORLD, NULL, &context);
    skl_function *add, *times = function(context, "double f(double x, double y) { return x * y; }");
    skl_function *mix = function(context, "double f(double x, double y, double a, double b)"
                                          "{ return a * x + b * y; }");
    skl_function *digit = function(context, "uint f(ulong key, ulong unit, ulong base)"
                                            "{ return key / unit % base; }");
    skl_operator_create(context, "double add(double x, double y) { return x + y; }", "0", &add);
    skl_vector *x, *z, *r, *p, *q, *keys, *terms;
    skl_vector **vectors[] = {&x, &z, &r, &p, &q};
    for (int i = 0; i < 5; i++)
        skl_vector_create(context, "double", N, vectors[i]);
    skl_vector_create(context, "ulong", (uint64_t)N * BLOCK, &keys);
    skl_vector_create_like(keys, "double", &terms);
    write_terms(keys, terms);

    /* Adding up equal keys leaves the entries, in the order of their rows. */
    skl_vector *distinct, *entries, *row_of, *column_of, *gathered, *products;
    skl_pattern *rows, *columns;
    skl_reduce_by_key(add, keys, terms, NULL, &distinct, &entries);
    skl_map_view(digit, distinct, SKL_ARGS(skl_int(N), skl_int(N)), &row_of);
    skl_map_view(digit, distinct, SKL_ARGS(skl_int(1), skl_int(N)), &column_of);
    skl_pattern_create(row_of, q, &rows);
    skl_pattern_create(column_of, p, &columns);
    skl_gather_view(columns, p, &gathered);
    skl_zip_view(times, entries, gathered, NULL, &products);

    skl_vector *r_r, *p_q, *x_z, *z_z;
    skl_zip_view(times, r, r, NULL, &r_r);
    skl_zip_view(times, p, q, NULL, &p_q);
    skl_zip_view(times, x, z, NULL, &x_z);
    skl_zip_view(times, z, z, NULL, &z_z);
    skl_vector_fill(x, &(double){1}, sizeof(double));
    double zeta = 0, residual = 0;
    for (int iteration = 0; iteration < ITERATIONS; iteration++) {
        skl_vector_fill(z, &(double){0}, sizeof(double));
        skl_vector_copy(x, r);
        skl_vector_copy(x, p);
        double rho = total(add, r_r);
        for (int step = 0; step < CG_STEPS; step++) {
            skl_reduce_by_index(add, rows, products, NULL, q); /* q = A p */
            double alpha = rho / total(add, p_q), last_rho = rho;
            skl_zip(mix, z, p, SKL_ARGS(skl_real(1), skl_real(alpha)), z);
            skl_zip(mix, r, q, SKL_ARGS(skl_real(1), skl_real(-alpha)), r);
            rho = total(add, r_r);
            skl_zip(mix, r, p, SKL_ARGS(skl_real(1), skl_real(rho / last_rho)), p);
        }
        skl_vector_copy(z, p);
        skl_reduce_by_index(add, rows, products, NULL, q);
        skl_zip(mix, x, q, SKL_ARGS(skl_real(1), skl_real(-1)), r);
        residual = sqrt(total(add, r_r));
        zeta = SHIFT + 1 / total(add, x_z);
        skl_zip(mix, z, x, SKL_ARGS(skl_real(1 / sqrt(total(add, z_z))), skl_real(0)), x);
    }

    uint64_t sent;
    skl_counter(context, "bytes_sent", &sent);
    if (skl_rank(context) == 0)
        printf("%" PRIu64 " entries, residual %.1e, zeta = %.13f\n", skl_vector_length(entries),
               residual, zeta);
    printf("rank %d sent %" PRIu64 " bytes\n", skl_rank(context), sent);
    skl_finalize(context);
}
