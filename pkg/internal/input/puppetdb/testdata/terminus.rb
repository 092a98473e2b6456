# frozen_string_literal: true

# Acts as a Puppet server with PuppetDB's terminus: for each node in turn it
# compiles a catalog, writes it as NODE.json or NODE.error, and stores facts and catalog.
#
#   ruby terminus.rb DIR CERTIFICATES NODE...
#
# DIR holds puppetdb.conf, environments/ and real/, and may hold facts/NODE.json.

require 'json'
require 'puppet'
require 'securerandom'

dir, certificates, *names = ARGV
Puppet.initialize_settings(
  { confdir: dir, vardir: "#{dir}/var", codedir: dir, environmentpath: "#{dir}/environments", basemodulepath: '', vendormoduledir: '',
    certname: 'client', localcacert: "#{certificates}/ca.pem", hostcert: "#{certificates}/client.pem",
    hostprivkey: "#{certificates}/client.key", certificate_revocation: false, storeconfigs_backend: 'puppetdb' }
    .flat_map { |name, value| ["--#{name}", value.to_s] } + ['--storeconfigs']
)
require 'puppet/util/puppetdb'

def stored?(entity, condition)
  !Puppet::Util::Puppetdb.query_puppetdb("#{entity}[certname] { #{condition} }").empty?
end

environment = Puppet.lookup(:environments).get!('production')
names.each do |name|
  trusted = Puppet::Context::TrustedInformation.new('remote', name, { 'pp_role' => name[/\A[a-z]+/] })
  Puppet.override(current_environment: environment, rich_data: true, trusted_information: trusted) do
    run = SecureRandom.uuid
    given = File.exist?("#{dir}/facts/#{name}.json") ? JSON.parse(File.read("#{dir}/facts/#{name}.json")) : { 'run' => run }
    facts = Puppet::Node::Facts.new(name, given.merge('clientcert' => name, 'clientversion' => Puppet.version, 'clientnoop' => false))
    Puppet::Node::Facts.indirection.terminus(:puppetdb).save(Puppet::Node::Facts.indirection.request(:save, name, facts, environment: environment))
    sleep 0.02 until stored?('inventory', given.key?('run') ? "facts.run = '#{run}'" : "certname = '#{name}'")
    node = Puppet::Node.new(name, environment: environment)
    node.fact_merge(facts)
    node.trusted_data = trusted.to_h
    catalog = Puppet::Parser::Compiler.compile(node)
    File.write("#{dir}/real/#{name}.json", catalog.filter(&:virtual?).render(:rich_data_json))
    catalogs = Puppet::Resource::Catalog.indirection
    catalogs.terminus(:puppetdb).save(catalogs.request(:save, name, catalog, environment: environment, transaction_uuid: run))
    sleep 0.02 until stored?('catalogs', "transaction_uuid = '#{run}'")
  rescue Puppet::Error => e
    File.write("#{dir}/real/#{name}.error", e.message)
  end
end
