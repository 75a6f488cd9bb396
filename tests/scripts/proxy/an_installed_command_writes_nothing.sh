mkdir -p bin libexec/opencl_target
cp $TOOL bin
cp ${TOOL%/*}/*proxy.so libexec/opencl_target
launch() { bin/opencl-target run name=B -- sh -c 'echo $($SHOW) ${OCL_ICD_VENDORS%/*}'; }
launch
ls -d .local .cache 2>/dev/null
echo broken >libexec/opencl_target/libopencl_target_proxy.so
launch
echo broken >$(echo .local/share/opencl-target/*)
launch
chmod a+w .local/share/opencl-target
launch
