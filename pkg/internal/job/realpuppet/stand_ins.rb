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

    def keep_environments
      cache = Puppet::Environments::Cached
      cache.prepend(Module.new { define_method(:entry) { |environment| cache::Entry.new(environment) } })
    end
  end
end

# Shows the snapshot at its own paths, to code that names them.
module Mounts
  class << self
    def install(places, scratch)
      return if places.empty?

      @places = places.sort_by { |path, _| -path.length }
      @scratch = scratch
      redirect(File, :new, :open, :read, :binread, :readlines, :foreach, :exist?, :file?, :directory?, :readable?, :size, :size?, :zero?, :stat, :lstat, :mtime)
      redirect(FileTest, :exist?, :file?, :directory?, :readable?, :size, :size?, :zero?)
      redirect(Dir, :exist?, :entries, :children, :each_child, :foreach, :glob, :[])
      redirect(IO, :read, :binread, :readlines, :foreach)
    end

    def locate(given)
      path = given.respond_to?(:to_path) && !given.is_a?(IO) ? given.to_path : given
      return given unless path.is_a?(String) && path.start_with?('/') && !path.start_with?(@scratch)

      from, to = @places.find { |mount, _| path == mount || path.start_with?("#{mount}/") }
      from ? to + path.delete_prefix(from) : given
    end

    private

    def redirect(owner, *names)
      owner.singleton_class.prepend(Module.new do
        names.each do |name|
          define_method(name) { |path = nil, *rest, &block| super(Mounts.locate(path), *rest, &block) }
          ruby2_keywords(name)
        end
      end)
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
    Puppet::Pops::Loader::Loader.prepend(Module.new do
      define_method(:load) { |type, name| type == :function && functions[name.to_s]&.new(nil, self) || super(type, name) }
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

    def merge(facts, added)
      (added || {}).each_with_object(facts.dup) do |(name, value), merged|
        next merged.delete(name) if value.nil?

        merged[name] = value.is_a?(Hash) ? merge(merged[name].is_a?(Hash) ? merged[name] : {}, value) : value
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
