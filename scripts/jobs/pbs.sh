#!/bin/bash
# Runs a program with a rank for each GPU, and submits itself again when time is short. Copy it to
# the folder that you submit from as pbs.sh, and set the resources, the two times and the command.
# The program must save its state on SIGUSR1, and resume from it when it is started again.
#PBS -l select=2:ngpus=4:ncpus=8:mpiprocs=4
#PBS -l walltime=01:00:00
#PBS -j oe
#PBS -V
seconds_to_run=3480
command=(skelter-osem scan.l -o image.nii --checkpoint state)

cd "$PBS_O_WORKDIR" || exit

# PBS gives no notice before the limit, so the job keeps its own time. Launchers pass SIGUSR1 on,
# where they would follow SIGTERM with SIGKILL at once. Open MPI's does so only if hwloc loads no
# OpenCL driver into it, since PoCL's compiler takes that signal for itself.
export HWLOC_COMPONENTS=-opencl${HWLOC_COMPONENTS:+,$HWLOC_COMPONENTS}
timeout --foreground --preserve-status --signal=USR1 "$seconds_to_run" mpiexec "${command[@]}"
status=$?
((status != 0 && SECONDS >= seconds_to_run)) || exit "$status"
qsub pbs.sh
