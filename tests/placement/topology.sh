# shellcheck shell=bash
# topology CPUS GPUS...: prints the XML of a machine with a socket for each GPUS, which has that
# many GPUs, CPUS CPUs and a NUMA node. GPU g of socket s is at 000s:0g:00.0, counting g from 1.
topology() {
    local cpus=$1 socket=0 gpus cpu gpu
    shift
    sets() { printf '%s="0x%x" ' cpuset "$1" complete_cpuset "$1" nodeset "$2" complete_nodeset "$2"; }
    echo '<?xml version="1.0" encoding="UTF-8"?>'
    echo '<topology version="2.0">'
    printf '<object type="Machine" os_index="0" %s allowed_cpuset="0x%x" allowed_nodeset="0x%x">\n' \
        "$(sets $((2 ** (cpus * $#) - 1)) $((2 ** $# - 1)))" $((2 ** (cpus * $#) - 1)) $((2 ** $# - 1))
    for gpus; do
        local own
        own=$(sets $(((2 ** cpus - 1) << socket * cpus)) $((1 << socket)))
        echo "<object type=\"Package\" os_index=\"$socket\" $own>"
        echo "<object type=\"NUMANode\" os_index=\"$socket\" $own local_memory=\"1073741824\"/>"
        for ((cpu = socket * cpus; cpu < (socket + 1) * cpus; cpu++)); do
            echo "<object type=\"PU\" os_index=\"$cpu\" $(sets $((1 << cpu)) $((1 << socket)))/>"
        done
        for ((gpu = 1; gpu <= gpus; gpu++)); do
            printf '<object type="PCIDev" pci_busid="%04x:%02x:00.0" pci_type="%s"/>\n' \
                "$socket" "$gpu" '0302 [10de:2330] [0000:0000] a1'
        done
        echo '</object>'
        socket=$((socket + 1))
    done
    echo '</object>'
    echo '</topology>'
}
