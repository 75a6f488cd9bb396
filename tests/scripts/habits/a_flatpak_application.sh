# Installs an application whose runtime has only a C library, the loader and the fake driver.
export FLATPAK_USER_DIR=$PWD/flatpak FLATPAK_SYSTEM_DIR=$PWD/flatpak-system XDG_RUNTIME_DIR=$PWD/tmp
runtime=org.example.Platform/$(uname -m)/master
mkdir -p runtime/{files,usr/{bin,lib,lib64,etc/OpenCL/vendors}} app/{export,files/bin}
cp $(ldd $TOOL $SHOW | grep -o '=> /[^ ]*' | cut -c 4- | sort -u) fake.so* runtime/usr/lib
cp /lib64/ld-linux* runtime/usr/lib64
cp /sbin/ldconfig runtime/usr/bin
echo /usr/lib/fake.so >runtime/usr/etc/OpenCL/vendors/fake.icd
cp $SHOW app/files/bin/darktable
printf '[Runtime]\nname=org.example.Platform\nruntime=%s\n' $runtime >runtime/metadata
printf '[Application]\nname=org.darktable.Darktable\nruntime=%s\ncommand=darktable\n' $runtime >app/metadata
{
    flatpak build-export --runtime repository runtime
    flatpak build-export repository app
    flatpak remote-add --user --no-gpg-verify own repository
    flatpak install --user --noninteractive own org.darktable.Darktable
} >&2
unset OCL_ICD_VENDORS FAKE_LOG
flatpak run org.darktable.Darktable
