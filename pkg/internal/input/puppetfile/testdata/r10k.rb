# Prints what r10k's loader makes of each Puppetfile that is named, as a JSON list of texts.
require 'json'
require 'r10k'
require 'r10k/module_loader/puppetfile'

# r10k only warns of an option that it does not know. troupe refuses it.
R10K::Util::Setopts.prepend(Module.new do
  def setopts(options, allowed, **) = super(options, allowed, raise_on_unhandled: true)
end)
R10K::Util::Setopts.send(:private, :setopts)

# Stands in for the Forge's client, which would ask for the latest release.
PuppetForge::V3::Module.define_singleton_method(:new) { |*| nil }

def describe(mod, root)
  value = ->(name) { mod.instance_variable_get(name) }
  details = case mod
            when R10K::Module::Forge
              version = value[:@args][:version]
              [mod.title, version.is_a?(Symbol) ? version.inspect : version]
            when R10K::Module::Git
              reference = mod.desired_ref == :control_branch ? ':control_branch' : mod.desired_ref
              [mod.remote, reference, *[mod.default_override_ref, mod.default_ref].compact.map { |name| "or #{name}" }]
            end
  [mod.class.name.split('::').last.downcase, mod.path.to_s.delete_prefix("#{root}/"), *details].select(&:itself).join(' ')
end

answers = $stdout.dup
$stdout.reopen($stderr)
answers.puts(JSON.generate(ARGV.map do |file|
  root = File.dirname(file)
  Dir.chdir(root) { R10K::ModuleLoader::Puppetfile.new(basedir: root).load![:modules].map { |mod| describe(mod, root) }.join("\n") }
rescue StandardError, ScriptError
  'refused'
end))
