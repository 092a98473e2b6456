# Has a real agent load resources, each by itself, and prints catalogs with what it says of them.
#   resources.rb HOME MODULEPATH MUTATIONS [TYPE...] < catalogs
# Each line in is a catalog with a further key, "facts". Each line out adds "refused", a message for each
# reference, and "automatic", the pairs of references that automatic relationships order. After the given
# catalogs come so many of one resource each, a seeded change of a given one or of a new one of the TYPEs.
require 'facter'
require 'json'
require 'resolv'
require 'puppet'

home, modulepath, mutations, *wanted = ARGV
$LOAD_PATH.concat(modulepath.split(':').flat_map { |folder| Dir["#{folder}/*/lib"] })
BASE_FACTS = {
  'kernel' => 'Linux', 'kernelversion' => '6.1.0', 'kernelmajversion' => '6.1', 'operatingsystem' => 'Debian', 'osfamily' => 'Debian',
  'os' => { 'name' => 'Debian', 'family' => 'Debian', 'release' => { 'major' => '12' } }
}.freeze
$facts = BASE_FACTS

# The machine has the node's facts, and no network.
Fact = Struct.new(:value)
Facter.define_singleton_method(:value) do |name|
  name.to_s.split('.').reduce($facts) { |section, key| section[key] if section.is_a?(Hash) } || BASE_FACTS[name.to_s]
end
%i[fact []].each { |method| Facter.define_singleton_method(method) { |name| Fact.new(value(name)) } }
Resolv::DNS.define_method(:fetch_resource) { |*| nil }
Puppet.initialize_settings(%w[confdir codedir vardir logdir rundir].flat_map { |name| ["--#{name}", home] })
Puppet.features.define_singleton_method(:root?) { true }
require 'puppet/confine/exists'
require 'puppet/confine/feature'
require 'puppet/resource_api'
# It has the programs that any provider needs.
Puppet::Confine::Exists.define_method(:pass?) { |_| true }
Puppet::Confine::Feature.define_method(:pass?) { |name| name.to_sym != :microsoft_windows }

RELATIONSHIPS = %w[before notify require subscribe].freeze

def load_one(resource, catalog)
  resource.catalog = catalog
  loaded = resource.to_ral
  catalog.add_resource(loaded)
  loaded
end

def judge(document)
  $facts = document['facts']
  catalog = Puppet::Resource::Catalog.new('n', Puppet.lookup(:current_environment))
  refused, refs = {}, {}.compare_by_identity
  document['resources'].each do |data|
    ref = "#{data['type']}[#{data['title']}]"
    # Deferred values stay as they are until they are needed, as in Puppet 8.
    parameters = (data['parameters'] || {}).reject { |name, value| RELATIONSHIPS.include?(name) || value.is_a?(Hash) && value['__ptype'] == 'Deferred' }
    refs[load_one(Puppet::Resource.from_data_hash(JSON.parse(JSON.generate(data.merge('parameters' => parameters)))), catalog)] = ref
  rescue StandardError => e
    refused[ref] = e.message.scrub
  end
  catalog.make_default_resources
  automatic = refs.flat_map do |resource, ref|
    resource.finish
    %i[autorequire autosubscribe autobefore autonotify].flat_map { |kind| resource.send(kind, catalog) }
  rescue StandardError => e
    refused[ref] = e.message.scrub
    []
  end
  pairs = automatic.map { |edge| [refs[edge.source], refs[edge.target]] }.select(&:all?).uniq
  puts JSON.generate(document.slice('resources', 'facts').merge('refused' => refused, 'automatic' => pairs))
end

VALUES = [true, false, 0, 1, 2, 7, 24, 60, -1, 70_000, 1.5, [], ['a', 'b'], [1, 25], { 'a' => 'b' }, '', ' ', 'a b', "a\nb"] +
         %w[true True yes no on absent present x 0 7 07 13 32 -1 1.5 0644 99 a,b a=b A-b a- /n/a n/a ~/a * */5 1-5 Mon jan 10k 5% 1d
            192.0.2.1 192.0.2.256 192.0.2.0/24 2001:db8::1 example.com http://example.com/a ssh://example.com a@b a:b]

# Most changes are of one value: for any at all, for one that the type names, or for a misspelling.
def mutated(data, type, random)
  parameters, title = (data['parameters'] || {}).reject { |name, _| RELATIONSHIPS.include?(name) }, data['title']
  names = (type.allattrs - type.metaparams - type.key_attributes + %i[noop loglevel].sample(random.rand(2), random: random)).map(&:to_s)
  name = (random.rand(3).zero? && !parameters.empty? ? parameters.keys : names).sample(random: random)
  named = name && type.attrclass(name.to_sym).value_collection.then { |all| all.values.flat_map { |word| [word, *all.value(word).aliases] } }.map(&:to_s)
  case name ? random.rand(12) : 0
  when 0 then title = random.rand(2).zero? ? VALUES.grep(String).reject(&:empty?).sample(random: random) : title.chop + '?'
  when 1 then parameters.delete(parameters.keys.sample(random: random))
  when 2, 3 then parameters[name] = named.sample(random: random) || 'x'
  when 4, 5 then parameters[name] = (named.sample(random: random) || parameters[name] || 'xy').to_s.chop
  else parameters[name] = VALUES.sample(random: random)
  end
  data = data.merge('title' => title, 'parameters' => parameters)
  Puppet::Resource.from_data_hash(data).to_data_hash.slice('type', 'title', 'kind', 'parameters', 'sensitive_parameters')
rescue Puppet::Error # no title pattern matches, so it would not compile
  nil
end

environment = Puppet::Node::Environment.create(:production, [])
Puppet.override(current_environment: environment, environments: Puppet::Environments::Static.new(environment), loaders: Puppet::Pops::Loaders.new(environment)) do
  samples = Hash.new { |all, type| all[type] = {} }
  $stdin.each_line do |line|
    document = JSON.parse(line)
    judge(document)
    document['resources'].each do |data|
      next if data['kind'] != 'compilable_type' || data['type'] == 'Stage' || JSON.generate(data).include?('__ptype')

      samples[data['type']][data['title']] ||= [data, document['facts']]
    end
  end
  wanted.map(&:capitalize).each { |type| samples[type]['n'] ||= [{ 'type' => type, 'title' => 'n', 'kind' => 'compilable_type' }, BASE_FACTS] }
  types, random = (wanted.empty? ? samples.keys : wanted.map(&:capitalize)).select { |type| Puppet::Type.type(type) }, Random.new(19)
  # A type with more attributes gets more changes.
  lots = types.sort.flat_map { |type| [type] * Math.sqrt(Puppet::Type.type(type).allattrs.size - 10).ceil }
  Integer(mutations).times do
    type = lots.sample(random: random)
    data, facts = samples[type].values.sample(random: random)
    changed = mutated(data, Puppet::Type.type(type), random)
    judge('resources' => [changed], 'facts' => facts.slice(*BASE_FACTS.keys, 'mysql_version')) if changed
  end
end
