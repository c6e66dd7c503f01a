# shellcheck shell=bash
# What scripts/demo, scripts/test and .ci/run share: installing packages, and building.
# shellcheck disable=SC2034 # the lists are for those scripts

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cores=$(nproc)
# A test is idle while its MPI jobs start and end, so one more keeps the cores busy.
test_jobs=$((cores + 1))

build_packages=(build-essential autoconf automake libtool pkg-config
    libopenmpi-dev openmpi-bin ocl-icd-opencl-dev pocl-opencl-icd libhwloc-dev libxxhash-dev
    libpng-dev zlib1g-dev libnifti2-dev libjansson-dev)
test_packages=(check python3-numpy python3-nibabel python3-pil python3-pytest gfortran cmake jq
    oclgrind libclblast-dev help2man doxygen iproute2 python3-cffi python3-dev python3-mpi4py)

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Installs those of the packages that are missing. Where it cannot, it says what they are and
# carries on: they may be there under other names, and configure stops at any that is not.
install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This system has no apt. Install its equivalents of these Debian packages: $*"
        return
    fi
    local package missing=() present
    present=$(dpkg-query -W -f '${db:Status-Abbrev} ${Package} ${Provides}\n' | grep '^.i' |
        tr -s ' ,' '\n')
    for package; do
        grep -qxF -- "$package" <<<"$present" || missing+=("$package")
    done
    ((${#missing[@]} > 0)) || return 0

    echo "Installing ${missing[*]}"
    as_root apt-get update -qq || echo "The package lists could not be updated."
    as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq -o DPkg::Lock::Timeout=300 --no-install-recommends \
        "${missing[@]}" >/dev/null ||
        echo "They were not installed. As root, run: apt-get install ${missing[*]}"
}

# build FOLDER [CONFIGURE OPTION ...]: configures and builds in that folder of the source tree,
# and leaves the shell there.
build() {
    local folder=$root/$1
    shift
    mkdir -p "$folder"
    cd "$folder" || return
    echo "Building in $folder"
    if ! {
        { [[ -x $root/configure ]] || autoreconf --install "$root"; } &&
            "$root/configure" "$@" && make -j "$cores"
    } >build.log 2>&1; then
        tail -n 30 build.log >&2
        echo "The build failed; all of its output is in $folder/build.log" >&2
        return 1
    fi
}
