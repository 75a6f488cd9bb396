# The command lies in a folder like /tmp/build, and its proxy is looked for in /tmp/libexec.
mkdir -m 1777 shared
mkdir -p shared/build shared/libexec/opencl_target
cp $TOOL shared/build
cp ${TOOL%/*}/*proxy.so shared/libexec/opencl_target
proxy() {
    shared/build/opencl-target run name=B sh -c '$SHOW; echo $OCL_ICD_VENDORS' |
        sed 's/.*libexec.*/nearby/; s/.*proxy-.*/own copy/' | xargs
}
proxy
for part in libexec libexec/opencl_target libexec/opencl_target/libopencl_target_proxy.so; do
    chown 65534 shared/$part
    proxy
    chown 0 shared/$part
    chmod o+w shared/$part
    proxy
    chmod o-w shared/$part
done | uniq -c | xargs
# Whoever owns the command may also own its proxy.
chown -R 65534 shared/*
proxy
