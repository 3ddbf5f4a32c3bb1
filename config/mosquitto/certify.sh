#!/bin/sh
# Write NAME.crt and NAME.key into the current folder, and at the first call an authority to sign
# them. Keep ca.key off the broker and the stations.
#   certify.sh broker DNS:broker.plant.example
#   certify.sh lab1
set -eu
name=${1:?"usage: certify.sh NAME [DNS:HOST or IP:ADDRESS]"}
umask 077

issue() {
    subject=$1
    shift
    if [ -e "$subject.key" ]; then
        echo "$subject.key exists; move it away to issue a new one." >&2
        exit 1
    fi
    openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes \
        -subj "/CN=$subject" -keyout "$subject.key" -out "$subject.crt" "$@"
    chmod 644 "$subject.crt"
}

[ -e ca.crt ] || issue ca -days 3650 -addext keyUsage=critical,keyCertSign
issue "$name" -days 825 -CA ca.crt -CAkey ca.key -addext basicConstraints=CA:FALSE \
    ${2:+-addext "subjectAltName=$2"}
