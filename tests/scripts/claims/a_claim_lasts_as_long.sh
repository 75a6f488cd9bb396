cat >program <<'END'
import os, signal, subprocess, time
os.closerange(3, 4096)
signal.signal(signal.SIGTERM, signal.SIG_IGN)
os.killpg(0, signal.SIGTERM)
subprocess.Popen(["sleep", "3"], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
os.system("$TOOL list --json name=G0 | grep 'claimed.:'")
END
setsid -w $TOOL run name=G0,index=free -- python3 program
timeout 2 $TOOL run name=G0,index=free -- $SHOW
$TOOL run name=G0,index=free -- ./no-such-program
timeout 2 $TOOL run name=G0,index=free -- $SHOW
