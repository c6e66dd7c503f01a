/* Each rank prints its number and how many ranks MPI counts on its node. Skelter has no part in it,
 * so nodes.test can tell a fault of the MPI from one of the library. MPI's errors end the job. */
#include <mpi.h>
#include <stdio.h>

int main(void)
{
    int rank, size;
    MPI_Comm node;
    MPI_Init(NULL, NULL);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, rank, MPI_INFO_NULL, &node);
    MPI_Comm_size(node, &size);
    printf("%d:%d\n", rank, size);
    MPI_Comm_free(&node);
    return MPI_Finalize();
}
