cluster_tests = tests/cluster/nodes.test tests/cluster/slurm.test tests/cluster/pbs.test
TESTS += $(cluster_tests)
EXTRA_DIST += $(cluster_tests) tests/cluster/private.sh tests/cluster/scan.sh

check_PROGRAMS += tests/cluster/node_sizes
tests_cluster_node_sizes_LDADD = $(MPI_LIBS)
