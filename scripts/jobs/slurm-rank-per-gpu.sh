#!/bin/bash
# Runs a program with a rank for each GPU, and continues it in a new run when time is short:
#
#     sbatch --nodes=2 slurm-rank-per-gpu.sh skelter-osem scan.l -o image.nii --checkpoint state
#
# The program must save its state on SIGTERM, and resume from it when it is started again.
# Options on sbatch's command line win over these.
#SBATCH --gpus-per-node=4
#SBATCH --ntasks-per-node=4
#SBATCH --cpus-per-task=2
#SBATCH --time=60
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append

trap 'scancel --signal=TERM "$SLURM_JOB_ID.0"; stopped=yes' USR1
srun --kill-on-bad-exit=1 --mpi="${SLURM_MPI_TYPE:-pmix}" --cpus-per-task="$SLURM_CPUS_PER_TASK" "$@" &
# The signal ends the first wait, while the program is still saving.
wait $! || { status=$?; [[ ${stopped-} ]] || exit "$status"; }
[[ ! ${stopped-} ]] || wait $! || scontrol requeue "$SLURM_JOB_ID"
