// Package deployment tests the two programs as an operator runs them: as processes around a NATS
// server, and as the manifests in deploy/k8s describe them. Its benchmarks measure how they scale.
package deployment
