// Package faults tests the pool against faults, with workers and NATS servers as real processes.
package faults
