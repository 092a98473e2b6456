# frozen_string_literal: true

# Gives real Puppet the stand-ins that the native engine has. It runs before the driver.

require 'puppet'
require 'resolv'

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
      # Puppet 8 would take that folder for a link's target, and name the link in catalogs.
      Puppet::Node::Environment.prepend(Module.new { define_method(:externalize_path) { |path| path } })
      Puppet::Settings::ChainedValues.prepend(Module.new do
        define_method(:convert) do |text, setting|
          return super(text, setting) unless text.is_a?(String) && text.include?('environmentpath')

          environment = /\$environment\b|\$\{environment\}/
          text = text.gsub(%r{\$environmentpath/#{environment}}) { folder }
          super(setting == :config_version ? text.gsub(environment) { File.basename(folder) } : text, setting)
        end
      end)
    end

    def assume_ipv6(present)
      Resolv::DNS.prepend(Module.new { private define_method(:use_ipv6?) { present } })
    end

    # The order is the file system's own, so the server's cannot be known. Both engines take the same.
    def sort_folders
      Dir.singleton_class.prepend(Module.new do
        define_method(:children) { |path, **options| super(path, **options).sort }
        define_method(:entries) { |path, **options| ['.', '..', *children(path, **options)] }
        { each_child: :children, foreach: :entries }.each do |name, list|
          define_method(name) do |path, **options, &block|
            block ? send(list, path, **options).each(&block) && nil : send(list, path, **options).each
          end
        end
      end)
    end

    def keep_environments
      cache = Puppet::Environments::Cached
      cache.prepend(Module.new { define_method(:entry) { |environment| cache::Entry.new(environment) } })
    end
  end
end

# Reads a stand-in's JSON, in which a Sensitive is written as in a catalog.
module StandIn
  def self.read(json)
    restore(JSON.parse(json))
  end

  def self.restore(value)
    return value.map { |item| restore(item) } if value.is_a?(Array)
    return value unless value.is_a?(Hash)
    return value.transform_values { |item| restore(item) } unless value['__ptype'] == 'Sensitive' && value.key?('__pvalue')

    Puppet::Pops::Types::PSensitiveType::Sensitive.new(restore(value['__pvalue']))
  end
end

# Puts a fixed value in the place of the calls that match, as package engine does.
module Stubs
  Stub = Struct.new(:name, :arguments, :json)

  class << self
    def install(values, order)
      return if values.empty?

      @stubs = order.map do |key|
        name, arguments = key.split('(', 2)
        Stub.new(pattern(name), pattern(arguments&.delete_suffix(')') || '*'), values[key])
      end
      replace_functions
      replace_legacy_calls(order.map { |key| key.split('(').first }.grep_v(/[*?]/).uniq)
    end

    def named?(name)
      @stubs.any? { |stub| stub.name.match?(name) }
    end

    # Yields if no stub matches.
    def answer(name, args)
      text = args.map { |arg| [String, Numeric, TrueClass, FalseClass].any? { |kind| arg.is_a?(kind) } ? arg.to_s.scrub : '' }.join(', ')
      stub = @stubs.find { |candidate| candidate.name.match?(name) && candidate.arguments.match?(text) }
      return yield unless stub

      result = StandIn.read(stub.json)
      args.grep(Puppet::Pops::Lookup::Context).first&.not_found if result.nil?
      result
    end

    # Own gives the function itself, or nil. It is loaded only for a call that no stub answers.
    def function(name, loader, &own)
      stubbed = Puppet::Functions.create_function(name.to_sym) { define_method(name.split('::').last) { |*_| nil } }
      stubbed.define_method(:call) do |scope, *args, &block|
        Stubs.answer(name, args) { (own.call or raise Puppet::ParseError, "Unknown function: '#{name}'.").call(scope, *args, &block) }
      end
      stubbed.new(nil, loader)
    end

    private

    def pattern(glob)
      /\A#{glob.gsub(/./m) { |letter| { '*' => '.*', '?' => '.' }[letter] || Regexp.escape(letter) }}\z/m
    end

    def replace_functions
      Puppet::Pops::Loader::Loader.prepend(Module.new do
        define_method(:load) do |type, name|
          next super(type, name) unless type == :function && Stubs.named?(name.to_s)

          (@stubbed ||= {})[name.to_s] ||= Stubs.function(name.to_s, self) { super(type, name) }
        end
      end)
      Puppet::Pops::Lookup::FunctionProvider.prepend(Module.new do
        define_method(:load_function) { |invocation| Stubs.named?(@function_name) ? Stubs.function(@function_name, nil) { super(invocation) } : super(invocation) }
      end)
    end

    # Puppet extends each scope with the legacy functions that are loaded, so this must come after that.
    def replace_legacy_calls(names)
      calls = Module.new do
        define_singleton_method(:cover) do |name|
          define_method("function_#{name}") { |args = []| Stubs.answer(name, Array(args)) { super(args) } }
        end
        define_method(:method_missing) do |method, *args, &block|
          name = method.to_s[/\Afunction_(.*)/, 1]
          name ? Stubs.answer(name, Array(args.first)) { super(method, *args, &block) } : super(method, *args, &block)
        end
      end
      names.each { |name| calls.cover(name) }
      Puppet::Parser::Functions.singleton_class.prepend(Module.new do
        define_method(:newfunction) { |name, *rest, &body| super(name, *rest, &body).tap { calls.cover(name.to_s) if Stubs.named?(name.to_s) } }
      end)
      Puppet::Parser::Scope.prepend(Module.new { private define_method(:extend_with_functions_module) { super().then { extend(calls) } } })
    end
  end
end

# Gives a value where a lookup, or a class's parameter, would fail the compile for want of one.
module MissingData
  def self.install(values)
    return if values.empty?

    Puppet::Pops::Lookup.singleton_class.prepend(Module.new do
      define_method(:lookup) { |*args, &block| catch(:stand_in) { super(*args, &block) } }
      define_method(:fail_lookup) do |names|
        known = names.find { |name| values.key?(name) }
        known ? throw(:stand_in, StandIn.read(values[known])) : super(names)
      end
    end)
    Puppet::Resource::Type.prepend(Module.new do
      define_method(:inject_external_parameters) do |resource, scope|
        super(resource, scope)
        arguments.each do |parameter, default|
          json = values["#{name}::#{parameter}"]
          resource[parameter.to_sym] = StandIn.read(json) if json && type == :hostclass && default.nil? && !resource.parameters.key?(parameter.to_sym)
        end
      end
    end)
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
