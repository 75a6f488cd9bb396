# Usage: until_true CONDITION
# Waits up to half a minute for a condition, and otherwise fails the test.
until_true() {
    for _ in $(seq 3000); do
        eval "$1" && return
        sleep 0.01
    done
    echo "never true: $1" >&2
    exit 99
}
