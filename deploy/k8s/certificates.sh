#!/bin/sh
# Prints the Secrets that the manifests need for TLS: the servers' certificate, and its authority for their clients.
# The authority is new each time, and its key is not kept.
#
#   deploy/k8s/certificates.sh [NAME...] | kubectl apply -f -
#
# A NAME, such as DNS:nats.example.com or IP:192.0.2.1, is one more by which clients reach the servers.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
names=DNS:nats,DNS:nats.troupe,DNS:nats.troupe.svc,DNS:nats.troupe.svc.cluster.local
names=$names,DNS:nats-0.nats-servers,DNS:nats-1.nats-servers,DNS:nats-2.nats-servers
for name; do names=$names,$name; done
days=1825

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cat > config <<END
[req]
distinguished_name = subject
[subject]
[authority]
basicConstraints = critical, CA:true, pathlen:0
keyUsage = critical, keyCertSign
[server]
keyUsage = critical, digitalSignature
# A server is the client of its peers.
extendedKeyUsage = serverAuth, clientAuth
subjectAltName = $names
END
for key in ca.key tls.key; do openssl ecparam -name prime256v1 -genkey -noout -out $key; done
openssl req -config config -x509 -new -sha256 -key ca.key -subj /CN=troupe -days $days -extensions authority -out ca.crt
openssl req -config config -new -sha256 -key tls.key -subj /CN=nats -out request
openssl x509 -req -sha256 -in request -CA ca.crt -CAkey ca.key -set_serial 2 -days $days -extfile config -extensions server -out tls.crt

secret() {
	printf '%s\n' --- 'apiVersion: v1' 'kind: Secret' "metadata: {namespace: $1, name: $2}" data:
	shift 2
	for file; do echo "  $file: $(openssl base64 -A -in "$file")"; done
}
cat "$here/base/namespace.yaml"
echo ---
cat "$here/puppet/namespace.yaml"
secret troupe troupe-tls ca.crt tls.crt tls.key
secret troupe troupe-ca ca.crt
secret troupe-puppet troupe-ca ca.crt
