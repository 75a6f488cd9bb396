# Usage: computer.sh SCRIPT
# Runs a script on the made-up computer that the folder ./root describes. It needs a mount namespace
# of its own. The real root's hidden files, such as .dockerenv, are left behind.
set -e
# The command uses no proxy driver that another user could change.
chmod go-w bin/*
new=$PWD/new-root
mkdir -p $new
mount -t tmpfs -o mode=755 none $new
cp -a root/. $new
for top in /*; do
    if [ -L $top ]; then
        cp -P $top $new
    elif [ -d $top ] && [ ! -e $new$top ]; then
        mkdir $new$top
        mount --rbind $top $new$top
    fi
done
for node in null zero urandom; do
    touch $new/dev/$node
    mount --bind /dev/$node $new/dev/$node
done
ln -s /proc/self/fd $new/dev/fd
mount --bind vendors $new/etc/OpenCL/vendors
# These lie inside folders that the real system has to supply.
mount --bind over/proc-driver $new/proc/driver
mount --bind over/misc $new/usr/share/misc
mount --bind over/group $new/etc/group
mount --bind over/os-release $new/usr/lib/os-release
exec chroot $new env -C $PWD bash "$1"
