# shellcheck shell=bash
# Sourced by a .test script after tap.sh. It skips the script where the mock driver cannot stand for
# the machine's only GPUs. mock.c explains MOCK_DEVICES.
# shellcheck disable=SC2034 # the names are for those scripts
command -v jq >/dev/null || skip_all "jq is not installed"
libraries=$(PATH=$PATH:/sbin ldconfig -p)
[[ $libraries == *libpocl.so.2* ]] || skip_all "PoCL is not installed"
if grep -qE 'libnvidia-opencl|libamdocl|libigdrcl' <<<"$libraries" || [[ -e /dev/kfd ]]; then
    skip_all "this machine has a GPU driver"
fi
unset OCL_ICD_FILENAMES OCL_ICD_VENDORS SKL_DEVICE_TYPE SKL_TUNING CUDA_VISIBLE_DEVICES

mock=$SKELTER_BUILD/tests/machines/.libs/mock.so
exercise=$SKELTER_BUILD/tests/machines/exercise
mkdir vendors
echo libpocl.so.2 >vendors/pocl.icd
echo "$mock" >vendors/mock.icd

# on DEVICES RANKS [NAME=value ...] PROGRAM ...: the loader lists PoCL and those devices.
on() {
    launch -n "$2" -t 120 OCL_ICD_VENDORS="$PWD/vendors" MOCK_DEVICES="$1" "${@:3}"
}

# Reads skelter-info's JSON, and prints RANK:INDEX:NAME for each device, then the kinds of warning.
summary() {
    jq -r '[(.devices[] | "\(.rank):\(.index):\(if .type == "cpu" then "cpu" else .name end)"),
        .warnings[].kind] | join(" ")'
}

# warns_once PATTERN: the file `errors` holds one warning from the library, and it has the pattern.
warns_once() {
    cat errors
    same "$(grep -c '^skelter: warning' errors) $(grep -c "^skelter: warning: .*$1" errors)" "1 1"
}
