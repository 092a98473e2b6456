# Reads catalogs as JSON lines, and prints for each what an agent would refuse.
# It goes as far as an agent does before its first change, and applies nothing.
require 'json'
require 'puppet'

home, modules, *libraries = ARGV
$LOAD_PATH.concat(libraries)
Puppet.initialize_settings(%w[confdir codedir vardir logdir rundir].flat_map { |name| ["--#{name}", home] })
Puppet[:default_file_terminus] = :file_server
Puppet.features.define_singleton_method(:root?) { true } # or an exec may name no user

def verdict(document)
  check = 'value'
  catalog = Puppet::Resource::Catalog.from_data_hash(document)
  catalog.environment_instance = Puppet.lookup(:current_environment)
  catalog = catalog.to_ral
  catalog.finalize
  check = 'cycle'
  cycles = catalog.relationship_graph.find_cycles_in_graph
  return { check: check, cycles: cycles.size } unless cycles.empty?

  check = 'source'
  catalog.resources.each do |resource|
    resource.should_content if resource.type == :concat_file
    resource.retrieve if resource.type == :file && resource[:source]&.all? { |url| url.start_with?('puppet:///') }
  end
  {}
rescue StandardError => e
  { check: check, message: e.message.scrub }
end

environment = Puppet::Node::Environment.create(:production, [modules])
Puppet.override(current_environment: environment, environments: Puppet::Environments::Static.new(environment)) do
  $stdin.each_line { |line| puts JSON.generate(verdict(JSON.parse(line))) }
end
