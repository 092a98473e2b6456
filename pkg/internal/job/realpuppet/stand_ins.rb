# frozen_string_literal: true

# Gives real Puppet the stand-ins that the native engine has. It runs before the driver.

require 'puppet'

# Settings could do all this, but the code can read those, and would put them into catalogs.
module Machine
  class << self
    def ignore_puppet_conf
      Puppet.settings.define_singleton_method(:parse_config_files) { |*_| nil }
    end

    def ignore_global_layer(scratch)
      absent = Pathname.new(scratch) / 'hiera.yaml'
      Puppet::Pops::Lookup::LookupAdapter.prepend(Module.new { define_method(:global_hiera_config_path) { absent } })
    end

    # Puppet wants the code in a folder that has the environment's name. Scripts for config_version
    # join $environmentpath and $environment to find it, so there the latter is the folder's own name.
    def place_environment(name, folder)
      Puppet::Environments::Directories.singleton_class.prepend(Module.new do
        define_method(:real_path) { |path| File.basename(path) == name ? folder : super(path) }
      end)
      Puppet::Settings::ChainedValues.prepend(Module.new do
        define_method(:convert) do |text, setting|
          return super(text, setting) unless text.is_a?(String) && text.include?('environmentpath')

          environment = /\$environment\b|\$\{environment\}/
          text = text.gsub(%r{\$environmentpath/#{environment}}) { folder }
          super(setting == :config_version ? text.gsub(environment) { File.basename(folder) } : text, setting)
        end
      end)
    end

    def keep_environments
      cache = Puppet::Environments::Cached
      cache.prepend(Module.new { define_method(:entry) { |environment| cache::Entry.new(environment) } })
    end
  end
end

# Puts a fixed value in the place of functions.
module Stubs
  def self.install(values)
    return if values.empty?

    functions = values.to_h do |name, json|
      function = Puppet::Functions.create_function(name.to_sym) { define_method(name.split('::').last) { |*_| nil } }
      function.define_method(:call) { |*_| JSON.parse(json) }
      [name, function]
    end
    # Every caller comes by here: the language, other functions and Hiera.
    Puppet::Pops::Loader::BaseLoader.prepend(Module.new do
      define_method(:load_typed) do |name|
        function = functions[name.name] if name.type == :function
        function ? Puppet::Pops::Loader::Loader::NamedEntry.new(name, function.new(nil, self), __FILE__) : super(name)
      end
    end)
    values.each { |name, json| Puppet::Parser::Scope.define_method("function_#{name}") { |*_| JSON.parse(json) } }
  end
end

# Adds to a node as package inventory does.
module Amendments
  class << self
    attr_accessor :skip_node_blocks

    def classify(node, given)
      node.parameters = node.parameters.merge(given['parameters'] || {})
      return unless given['classes']

      node.classes = as_hash(node.classes).merge(as_hash(given['classes'])) { |_, old, new| (old || {}).merge(new || {}) }
    end

    def merge(facts, added, texts = nil)
      (added || {}).each_with_object(facts.dup) do |(name, value), merged|
        next merged.delete(name) if value.nil?

        text = texts&.[](name)
        value = merge(merged[name].is_a?(Hash) ? merged[name] : {}, value, text) if value.is_a?(Hash)
        merged[name] = merged[name].is_a?(String) && text.is_a?(String) ? text : value
      end
    end

    private

    def as_hash(classes)
      classes.is_a?(Hash) ? classes : classes.to_h { |name| [name, nil] }
    end
  end

  def evaluate_ast_node
    super unless Amendments.skip_node_blocks
  end
end
