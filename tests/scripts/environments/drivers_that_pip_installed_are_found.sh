rm vendors/{pocl,intel}.icd
libs=lib/python3.11/site-packages/pyopencl/.libs
for prefix in venv .local; do
    mkdir -p $prefix/$libs
    cp pocl.so* $prefix/$libs
    printf pocl.so >$prefix/$libs/pocl.icd
done
mkdir -p venv/bin other/{bin,lib,etc/OpenCL/vendors} system/bin
mv intel.so* other/lib
for name in intel absent; do echo /opt/anaconda1anaconda2anaconda3/lib/$name.so >other/etc/OpenCL/vendors/$name.icd; done
touch {venv,other}/pyvenv.cfg
for prefix in venv other system; do ln -s $SHOW $prefix/bin/python; done
$TOOL run type=cpu -- $SHOW
for prefix in venv other system; do $TOOL run type=cpu -- $prefix/bin/python; done
VIRTUAL_ENV=$PWD/venv $TOOL run type=cpu -- $SHOW
$TOOL run platform=intel -- other/bin/python
cp lesser venv/$libs/pocl.so.machine
VIRTUAL_ENV=$PWD/venv $TOOL run type=cpu -- $SHOW
VIRTUAL_ENV=$PWD/other $TOOL which type=custom 2>/dev/null
echo $?
