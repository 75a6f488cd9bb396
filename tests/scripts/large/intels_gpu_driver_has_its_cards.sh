under() { ZE_AFFINITY_MASK=$1 "${@:2}"; }
id() { $PROBE identify-all '' | sed -n "s/^$1 //p"; }
card=$(id 0:1) tile=$(under 1.1 id 0:0)
[ $($TOOL run index=1 -- $PROBE identify-all '' | cut -d ' ' -f 2) = $card ] && echo same
$TOOL run $card -- $PROBE context $card
for mask in 1 1.0,1.1 0 1.1 1.0; do echo $mask $(under $mask $PROBE all $card all $tile); done
ReturnSubDevicesAsApiDevices=1 $PROBE all $tile
under 0.1 hold a index=free >/dev/null
under 1 hold b index=free >/dev/null
for mask in 0.0 0.1 0 1.0 1; do echo $mask $(under $mask try index=free | sed 's/Intel.*/free/'); done
