#!/usr/bin/env bash
# usage: pki.sh FOLDER
#
# Makes the dummy certificates that tests/support/tls.h lists, each as NAME.pem and NAME.key.
set -euo pipefail
mkdir -p "$1"
cd "$1"

readonly authority='basicConstraints=critical,CA:true
keyUsage=critical,keyCertSign,cRLSign'
readonly names='subjectAltName=DNS:ok.test,DNS:also.test,DNS:six.test,DNS:no.test,DNS:localhost,
DNS:*.many.test,IP:192.0.2.1,IP:2001:db8::1'

# issue NAME ISSUER EXTENSIONS [DAYS]
issue() {
	local key=(-algorithm EC -pkeyopt ec_paramgen_curve:P-256) signer=(-CA "$2.pem" -CAkey "$2.key")
	[[ $1 != rsa ]] || key=(-algorithm RSA)
	[[ $1 != "$2" ]] || signer=(-key "$1.key")
	openssl genpkey -quiet "${key[@]}" -out "$1.key"
	openssl req -new -key "$1.key" -subj "/CN=$1" -out request
	openssl x509 -req -in request "${signer[@]}" -days "${4-3650}" -out "$1.pem" \
		-extfile <(echo "${3//$',\n'/,}") 2>log || { cat log >&2 && false; }
}

issue ec ec "$authority"
issue rsa rsa "$authority"
issue intermediate rsa "$authority"
cat rsa.pem >>intermediate.pem

issue root root "$authority"
issue origin root "$names"
issue expired root "$names" 0
issue misnamed root subjectAltName=DNS:elsewhere.test
issue self-signed self-signed "$names"
issue stranger rsa "$names"
issue client root extendedKeyUsage=clientAuth
rm request log
