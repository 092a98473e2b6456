# Prints realnames.txt: what Ruby has once its standard library and Puppet are loaded.
# To record it: go test -run RecordRealNames -update-names
$VERBOSE = nil
roots = [RbConfig::CONFIG['rubylibdir'], RbConfig::CONFIG['archdir']]
features = roots.flat_map { |root| Dir.glob('{*,*/*}.{rb,so}', base: root) }.map { |file| file[0..-4] }
deep = roots.flat_map { |root| Dir.glob('*/*/**/*.{rb,so}', base: root) }.map { |file| file[0..-4] }
features = (features + deep).grep_v(%r{\A(bundler|did_you_mean|drb|enc|error_highlight|irb|racc|rdoc|reline|rinda|ripper|rubygems)/})
features += %w[bundler/ did_you_mean/ drb/ enc/ irb/ rdoc/ reline/ rinda/ ripper/ rubygems/ rubygems thread enumerator rational complex fiber racc/parser]
require 'puppet'
require 'puppet/parser/compiler'
require 'puppet/pops'
tools = /\A(bundler|continuation|debug|irb|mkmf|rdoc|reline|readline|un|profile|tracer)\z/
(features.grep_v(%r{/}).grep_v(tools) + %w[net/http digest/sha2 facter hocon deep_merge/core]).each do |feature|
  require feature
rescue LoadError
  next
end

subjects = %w[
  BasicObject Object Kernel Module Class Comparable Enumerable NilClass TrueClass FalseClass Numeric Integer Float
  Rational String Symbol Array Hash Range Regexp MatchData Proc Method UnboundMethod Struct Enumerator
  Enumerator::Lazy Enumerator::Yielder Math Encoding Random Time Date File Dir IO Set StringIO Pathname IPAddr
  JSON Psych Base64 Digest Shellwords URI CGI ERB Gem::Version SecureRandom
].map { |name| Object.const_get(name) }
errors = Object.constants.reject { |name| Object.autoload?(name) }.map { |name| Object.const_get(name) }
errors = errors.select { |value| value.is_a?(Class) && value <= Exception }.uniq.sort_by(&:name)

methods_of = ->(modules) { modules.flat_map { |m| m.instance_methods(false) + m.private_instance_methods(false) } }
line = ->(subject, names) { puts([subject, *names.map(&:to_s).uniq.sort].join(' ')) }

(subjects + errors).each do |mod|
  base = mod < Exception ? mod.superclass : mod == Object ? BasicObject : Object
  own = [mod] | (mod.ancestors - base.ancestors)
  line.("#{mod}#", methods_of.(own))
  line.("#{mod}.", methods_of.(mod.singleton_class.ancestors - base.singleton_class.ancestors | [mod.singleton_class]))
  line.("#{mod}::", own.flat_map { |m| m.constants(false) })
end
line.('$', global_variables)
line.('require', features)
