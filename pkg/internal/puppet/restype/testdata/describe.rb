# Prints, as JSON, every resource type that Puppet knows with the given modules.
require 'json'
require 'puppet'
Puppet.initialize_settings([])
ARGV.each { |dir| $LOAD_PATH << File.join(dir, 'lib') }
Puppet::Type.loadall

types = []
Puppet::Type.eachtype do |type|
  keys = type.key_attributes.map(&:to_s)
  patterns = type.singleton_methods(false).include?(:title_patterns) ? type.title_patterns : []
  attributes = (type.parameters + type.validproperties).map(&:to_s)
  types << {
    name: type.name, attributes: attributes.uniq.sort, namevars: keys, isomorphic: type.isomorphic?,
    patterns: patterns.map { |regexp, groups| [regexp.to_s, *groups.map { |name, _| name.to_s }] }
  }
end
puts JSON.generate(version: Puppet.version, types: types)
