#!/usr/bin/env bash
# What the scripts that run inside the emulated machine share. Each keeps its programs' output in *.txt.

cd "$(mktemp -d -p /run)" || exit

fail() {
    echo "failed: $1"
    tail -n 40 ./*.txt
    exit 1
}

# eventually COMMAND...: the emulated CPU is slow, so nothing here may depend on a short wait.
eventually() {
    for _ in $(seq 300); do
        "$@" && return
        sleep 0.2
    done
    return 1
}
