/* Skelter inside an MPI program, which solves -u'' = 2 on a line of cells. It keeps its own
 * communicator, decomposition, arrays and halo exchange, and hands over only the arithmetic. */
#include <skelter.h>
#include <stdio.h>

enum { CELLS = 99 };

/* A rank's arrays have a ghost cell at each end, which is 0 at the ends of the line. */
typedef struct {
    MPI_Comm comm;
    int left, right;
    uint64_t first, count; /* of the arrays, ghosts included, as if all ranks' were joined */
    unsigned char inside[CELLS + 2];
    double u[CELLS + 2], residual[CELLS + 2];
} domain;

static void decompose(MPI_Comm comm, domain *mine)
{
    int rank, ranks;
    MPI_Comm_rank(comm, &rank);
    MPI_Comm_size(comm, &ranks);
    int first = CELLS * rank / ranks, count = CELLS * (rank + 1) / ranks - first;
    *mine = (domain){comm, rank > 0 ? rank - 1 : MPI_PROC_NULL,
                     rank + 1 < ranks ? rank + 1 : MPI_PROC_NULL,
                     (uint64_t)first + 2 * (uint64_t)rank, .count = (uint64_t)count + 2};
    for (int cell = 1; cell <= count; cell++) {
        mine->inside[cell] = 1;
        mine->residual[cell] = 2;
    }
}

/* Only these two cells move between host and device. */
static void pass_edge(const domain *mine, skl_vector *p, uint64_t edge, int to, uint64_t ghost,
                      int from)
{
    skl_part part;
    double received = 0;
    skl_vector_acquire_range(p, SKL_READ, mine->first + edge, 1, &part);
    MPI_Sendrecv(part.data, 1, MPI_DOUBLE, to, 0, &received, 1, MPI_DOUBLE, from, 0, mine->comm,
                 MPI_STATUS_IGNORE);
    skl_vector_release(p);
    skl_vector_acquire_range(p, SKL_WRITE, mine->first + ghost, 1, &part);
    *(double *)part.data = received;
    skl_vector_release(p);
}

static const char apply_source[] = "double apply(uchar inside, __global const double *p) {\n"
                                   "    return inside ? 2 * p[0] - p[-1] - p[1] : 0;\n"
                                   "}";
static const char advance_source[] =
    "void advance(double p, double q, double alpha, __global double *u, __global double *r) {\n"
    "    *u += alpha * p;\n"
    "    *r -= alpha * q;\n"
    "}";

static void solve(domain *mine)
{
    /* With one device, p[-1] and p[1] are always in the device's own part. */
    skl_context *context;
    skl_init(mine->comm, "devices_per_rank=1", &context);
    skl_function *apply, *advance, *turn, *mult, *sum;
    skl_function_create(context, apply_source, &apply);
    skl_function_create(context, advance_source, &advance);
    skl_function_create(
        context, "double turn(double r, double p, double beta) { return r + beta * p; }", &turn);
    skl_function_create(context, "double mult(double x, double y) { return x * y; }", &mult);
    skl_operator_create(context, "double sum(double x, double y) { return x + y; }", "0", &sum);

    skl_vector *inside, *u, *r, *p, *q, *r_times_r, *p_times_q;
    skl_vector_wrap_const(context, "uchar", mine->inside, mine->count, &inside);
    skl_vector_wrap(context, "double", mine->u, mine->count, &u);
    skl_vector_wrap(context, "double", mine->residual, mine->count, &r);
    skl_vector_create_like(r, "double", &p);
    skl_vector_create_like(r, "double", &q);
    skl_zip_view(mult, r, r, NULL, &r_times_r);
    skl_zip_view(mult, p, q, NULL, &p_times_q);

    double error, last_error = 1, curvature;
    skl_reduce(sum, r_times_r, NULL, sizeof error, &error);
    while (error > 1e-16) {
        skl_zip(turn, r, p, SKL_ARGS(skl_real(error / last_error)), p);
        pass_edge(mine, p, 1, mine->left, mine->count - 1, mine->right);
        pass_edge(mine, p, mine->count - 2, mine->right, 0, mine->left);
        skl_map(apply, inside, SKL_ARGS(skl_each(p)), q);
        skl_reduce(sum, p_times_q, NULL, sizeof curvature, &curvature);
        skl_zip(advance, p, q, SKL_ARGS(skl_real(error / curvature), skl_each(u), skl_each(r)),
                NULL);
        last_error = error;
        skl_reduce(sum, r_times_r, NULL, sizeof error, &error);
    }

    /* This leaves the solution in the program's array. */
    skl_vector_destroy(u);
    skl_finalize(context);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank, ranks;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);

    /* The first of several ranks only prints, and every solver needs a cell. */
    MPI_Comm solvers;
    int solves = ranks == 1 || (rank > 0 && rank <= CELLS);
    MPI_Comm_split(MPI_COMM_WORLD, solves, rank, &solvers);
    double my_total = 0, total;
    if (solves) {
        domain mine;
        decompose(solvers, &mine);
        solve(&mine);
        for (uint64_t cell = 1; cell + 1 < mine.count; cell++)
            my_total += mine.u[cell];
    }

    MPI_Reduce(&my_total, &total, 1, MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    if (rank == 0)
        printf("the sum of u is %.3f\n", total);
    MPI_Comm_free(&solvers);
    MPI_Finalize();
}
