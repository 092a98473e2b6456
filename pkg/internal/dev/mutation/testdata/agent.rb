# For each line of input, compiles one node and prints digests of all that its agent would act on.
# A line lists the files that have changed since the last. Nothing is applied.
require 'digest'
require 'json'
require 'puppet'

home, code, modules, facts_file = ARGV
Puppet.initialize_settings(%w[confdir codedir vardir logdir rundir].flat_map { |name| ["--#{name}", home] } +
                           ['--environmentpath', File.dirname(code), '--basemodulepath', modules, '--environment_timeout', 'unlimited'])
Puppet[:default_file_terminus] = :file_server
Puppet::Util::Log.close_all
Puppet.features.define_singleton_method(:root?) { true } # or an exec may name no user

RELATIONSHIPS = %w[before require notify subscribe].freeze
CORE_TYPES = File.join(File.dirname(Puppet.method(:initialize_settings).source_location.first), 'puppet', 'type')

# A new environment would take seconds to load, so this one forgets what some manifests defined.
# A defined type may then come again.
Puppet::Pops::Loader::BaseLoader.prepend(Module.new { def fail_redefine(_entry); end })

def forget(environment, files)
  types = environment.known_resource_types
  types.parse_failed = false
  %i[@hostclasses @definitions].each { |known| types.instance_variable_get(known).delete_if { |_, type| files.include?(type.file) } }
  types.instance_variable_get(:@notfound).clear
  files.each { |file| types.loader.instance_variable_get(:@loaded)&.delete(file) }
end

def sorted(value)
  return value.map { |item| sorted(item) } if value.is_a?(Array)

  value.is_a?(Hash) ? value.sort.to_h.transform_values { |item| sorted(item) } : value
end

# Classes do nothing by themselves, nor does an instance of a defined type but for its relationships.
def resources(document)
  document['resources'].filter_map do |resource|
    next if %w[Class Stage Node].include?(resource['type'])

    given = (resource['parameters'] || {}).except('tag').to_h { |name, value| [name, RELATIONSHIPS.include?(name) ? [value].flatten.uniq.sort : value] }
    given = given.slice(*RELATIONSHIPS) if resource['kind'] == 'defined_type'
    JSON.generate([resource['type'], resource['title'], sorted(given), resource['sensitive_parameters']]) unless resource['kind'] == 'defined_type' && given.empty?
  end.sort
end

def whit?(vertex)
  vertex.type == :whit
end

def acts_on_refresh?(resource)
  return resource[:reinstall_on_refresh] == :true if resource.type == :package

  resource.respond_to?(:refresh) || !File.exist?("#{CORE_TYPES}/#{resource.type}.rb")
end

# For each resource, a bit for each that comes after it, and for each that it refreshes.
def relations(graph)
  real = graph.vertices.reject { |vertex| whit?(vertex) }.sort_by(&:ref)
  bits = real.each_with_index.to_h { |resource, index| [resource, 1 << index] }
  edges = graph.edges.group_by(&:source)
  after = Hash.new { |known, vertex| known[vertex] = (edges[vertex] || []).reduce(0) { |all, edge| all | bits.fetch(edge.target, 0) | known[edge.target] } }
  refreshed = Hash.new do |known, vertex|
    known[vertex] = (edges[vertex] || []).select(&:callback).map(&:target).reduce(0) do |all, target|
      all | (whit?(target) ? known[target] : acts_on_refresh?(target) ? bits[target] : 0)
    end
  end
  real.map { |resource| [resource.ref, after[resource], refreshed[resource]] }
end

def served(catalog)
  catalog.resources.select { |resource| resource.type == :file && resource[:source] }.sort_by(&:ref).map do |file|
    entries = [file.parameter(:source).metadata] + (file.recurse? ? file.recurse_remote_metadata : [])
    entries.map do |entry|
      is_file = entry.ftype == 'file'
      [entry.relative_path.to_s, entry.ftype, entry.destination.to_s, is_file ? entry.checksum : '', is_file && !file[:mode] ? entry.mode : 0]
    end.sort
  rescue Puppet::Error
    'missing'
  end
end

def digest(value)
  Digest::SHA256.hexdigest(JSON.generate(value))
end

def answer(environment, name, facts)
  node = Puppet::Node.new(name, environment: environment)
  node.fact_merge(Puppet::Node::Facts.new(name, facts.merge('clientcert' => name)))
  node.trusted_data = Puppet::Context::TrustedInformation.new('remote', name, {}).to_h
  document = JSON.parse(Puppet::Parser::Compiler.compile(node).filter(&:virtual?).render(:rich_data_json))
  { resources: digest(resources(document)), count: document['resources'].size }.merge(on_the_agent(environment, document))
rescue StandardError, ScriptError => e
  { error: e.message.scrub }
end

def on_the_agent(environment, document)
  catalog = Puppet::Resource::Catalog.from_data_hash(document)
  catalog.environment_instance = environment
  catalog = catalog.to_ral
  catalog.finalize
  graph = catalog.relationship_graph
  return { refusal: 'a cycle' } unless graph.find_cycles_in_graph.empty?

  { relations: digest(relations(graph)), served: digest(served(catalog)) }
rescue StandardError => e
  { refusal: e.message.scrub }
end

$stdout.sync = true
environment = Puppet.lookup(:environments).get!('production')
facts = JSON.parse(File.read(facts_file))
Puppet.override(current_environment: environment, rich_data: true) do
  $stdin.each_line do |line|
    forget(environment, JSON.parse(line))
    puts JSON.generate(answer(environment, File.basename(facts_file, '.json'), facts))
  end
end
