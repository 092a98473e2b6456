package command

import "strings"

// One troupe.yaml may serve both programs, so each must know the other's keys without linking its
// commands. A test of each program holds its list to its flags.

// sections are the keys that are no flags. A command reads its own with Config.Section.
var sections = strings.Fields(`
	ignore
	rules
`)

// DispatcherKeys are the flags of all the dispatcher's commands.
var DispatcherKeys = strings.Fields(`
	accept-uncompared
	ack-wait
	allow-admin
	allow-v4
	basemodulepath
	budget
	cache-size
	certname
	class
	code
	control-branch
	creds
	disable-check
	each-class
	each-fact
	enable-check
	enc
	enc-jobs
	enc-timeout
	engine
	environment
	environmentpath
	exit-code
	explain
	exports
	eyaml
	eyaml-private-key
	eyaml-public-key
	fact
	facts
	forge
	forge-token
	format
	from
	gem
	hiera-config
	jobs
	js-domain
	listen
	log-format
	log-level
	max-code-age
	max-code-bytes
	max-job-age
	max-job-bytes
	min-compared
	missing-data
	module
	module-cache
	monitor
	mount
	nats
	nkey
	no-reuse
	no-skip
	node
	nodes
	offline
	os
	out
	overlay
	password
	pprof
	private
	puppet
	puppet-jobs
	puppet-lib
	puppetdb
	puppetdb-ca
	puppetdb-cert
	puppetdb-key
	puppetdb-timeout
	puppetdb-token
	puppetdb-token-file
	puppetfile
	query
	quiet
	record
	replay
	replicas
	report
	sandbox
	server-fact
	server-ipv6
	server-timezone
	set
	settle
	show-values
	ssldir
	stand-in-data
	stand-in-file
	stub
	system-account
	timeout
	tlsca
	tlscert
	tlsfirst
	tlskey
	to
	to-fact
	to-puppet
	trace
	trace-level
	trace-slow
	trusted-source
	unused
	upstream
	user
	verify
	wait
`)

// WorkerKeys are the flags of the worker.
var WorkerKeys = strings.Fields(`
	allow-all
	allow-dns
	allow-env
	allow-key
	allow-read
	allow-run
	allow-write
	cache-size
	creds
	job-timeout
	jobs
	js-domain
	listen
	log-format
	log-level
	name
	nats
	nkey
	password
	puppet-jobs
	puppet-lib
	puppet-only
	tlsca
	tlscert
	tlsfirst
	tlskey
	user
`)
