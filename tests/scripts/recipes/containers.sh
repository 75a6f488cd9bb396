docker() {
    shift
    network=--net
    [ "$2 $3" = '--network host' ] && network= && shift 2
    mount=${3%:ro}
    shift 4
    unshare --mount --pid --fork --mount-proc $network sh -c 'mount -t tmpfs none ${1%/*} &&
    touch $1 && mount --bind $0 $1 && shift && exec env -i PATH=/usr/local/bin "$@"' ${mount/:/ } "$@"
}
