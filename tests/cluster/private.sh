# shellcheck shell=bash
# Sourced first by a test that needs a machine of its own. It starts the test again as root of new
# namespaces, with no network but its own, an empty /run, and no process left when it ends.
if [[ ! ${SKELTER_TEST_PRIVATE-} ]]; then
    private=(unshare --net --uts --ipc --mount --pid --fork --kill-child --mount-proc)
    ((EUID == 0)) || private+=(--user --map-root-user)
    export PATH=$PATH:/usr/sbin:/sbin
    if ! why=$("${private[@]}" sh -c 'mount -t tmpfs tmpfs /run && ip link set lo up' 2>&1); then
        echo "1..0 # SKIP namespaces cannot be made here: ${why//$'\n'/ }"
        exit 0
    fi
    SKELTER_TEST_PRIVATE=yes exec "${private[@]}" bash "$0"
fi
mount -t tmpfs tmpfs /run && ip link set lo up || exit 99

# A GPU would be shared by all the made-up nodes, and hide their uneven numbers of devices.
export SKL_DEVICE_TYPE=cpu
