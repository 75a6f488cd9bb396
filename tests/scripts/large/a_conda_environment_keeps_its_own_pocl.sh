version() { $TOOL run "$@" --prop CL_PLATFORM_VERSION | grep -o 'PoCL [0-9.]*'; }
version type=cpu -- clinfo
version type=cpu -- $PREFIX/bin/clinfo
version PoCL -- $PREFIX/bin/clinfo
eval "$(PATH=$OUTER_PATH micromamba shell activate -s bash -p $PREFIX)"
version --all type=cpu -- clinfo
version type=cpu -- /usr/bin/clinfo
version 'driver=3.1' -- /usr/bin/clinfo
$TOOL run type=cpu -- $ONE | cut -c 1-9
