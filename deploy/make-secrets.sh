#!/bin/sh
# Makes a token, and a certificate for a year from a new private authority.
# usage: make-secrets.sh [FOLDER [HOST_NAME...]]
# The folder defaults to deploy/secrets. Host names are those that clients use,
# besides localhost and the names inside Compose and Kubernetes.
set -eu

folder=${1:-$(dirname "$0")/secrets}
[ $# -eq 0 ] || shift
names=IP:127.0.0.1
for name in localhost proxy roadlens roadlens-replicas "$@"; do
  case $name in
    *[!0-9.]*) names=$names,DNS:$name ;;
    *) names=$names,IP:$name ;;
  esac
done

# It fails if the folder exists, so no secret in use is ever replaced.
mkdir -m 700 -- "$folder"
cd -- "$folder"
certify() {
  openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 "$@"
}
certify -subj /CN=roadlens-ca -keyout ca.key -out ca.crt
certify -subj /CN=roadlens -keyout tls.key -out tls.crt -CA ca.crt -CAkey ca.key \
  -addext basicConstraints=CA:FALSE -addext "subjectAltName=$names"
openssl rand -hex 32 >token
# Compose mounts each file as it is, for another user. The folder keeps them private.
chmod 644 ca.crt tls.crt tls.key token
