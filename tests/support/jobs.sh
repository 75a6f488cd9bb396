# Helpers for the tests that start jobs. Every job is killed when the test's script ends.
trap 'kill -KILL $(jobs -p) 2>/dev/null' EXIT

# Usage: start NAME TARGET
# Starts a job that writes what it sees to the file NAME, and then runs until it is killed.
start() {
    $TOOL run "$2" -- sh -c "\$SHOW >$1.new; mv $1.new $1; exec sleep 100" >/dev/null 2>$1.err &
}

# Starts a job, waits until it has its cards, and prints them.
hold() {
    start "$@"
    until_true "[ -e $1 ]"
    cat $1
}

# Starts a job, and waits until it has lined up.
queue() {
    start "$@"
    until_true "grep -qs waiting $1.err"
}

# Usage: try TARGET
# Prints what a job gets at once, or else "busy".
try() {
    $TOOL run --wait 0 "$1" -- $SHOW 2>/dev/null || { [ $? = 4 ] && echo busy; }
}
