mkdir -m 1777 shared
mkdir -p shared/{build,lib,etc/OpenCL/vendors}
cp $SHOW shared/build/show
chmod go-w own.so
mv own.so* shared/lib
rm vendors/own.icd
echo own.so >shared/etc/OpenCL/vendors/own.icd
$TOOL run type=cpu shared/build/show
for part in lib lib/own.so etc/OpenCL; do
    chown 65534 shared/$part
    $TOOL run type=cpu shared/build/show 2>/dev/null
    chown 0 shared/$part
done
# conda's files are writable by their group, and an environment that is active is always trusted.
chmod -R g+w shared/{lib,etc}
$TOOL run type=cpu shared/build/show
chown 65534 shared/lib
CONDA_PREFIX=$PWD/shared $TOOL run type=cpu shared/build/show
