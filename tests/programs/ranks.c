// An MPI program in which every rank does the same work, except that rank 1 has more in `uneven`.
#if __has_include(<mpi.h>) // Only mpicc knows where it is; the linters do not.
#include <mpi.h>

#include "burn.h"

static FRAME void even(void)
{
	BURN(50);
}

static FRAME void uneven(int rank)
{
	BURN(rank == 1 ? 250 : 50);
}

int main(int argc, char **argv)
{
	int rank;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	even();
	uneven(rank);
	MPI_Barrier(MPI_COMM_WORLD);
	MPI_Finalize();
	return 0;
}
#endif
