# frozen_string_literal: true

require 'puppet'
require 'set'
require 'socket'

# Notes where secrets enter a compile, at the places that package secret marks in the native
# engine. A compile with decoys runs in a child process, so that no cache keeps one.
module Secrets
  OWN_BACKENDS = %w[yaml_data json_data hocon_data eyaml_lookup_key].freeze
  DEEPEST = 12

  module Wrapping
    def initialize(value)
      super(Secrets.wrap(value))
    end
  end

  module Decrypting
    def to_plain_text
      Secrets.enter(super)
    end
  end

  module KeyStores
    private

    def lookup_key(key, _invocation, location, _merge)
      Secrets.from_backend(function_name, key, location.nil? || location.location.is_a?(URI)) { super }
    end

    def data_dig(key, _invocation, location, _merge)
      Secrets.from_backend(function_name, key.root_key, location.nil? || location.location.is_a?(URI)) { super }
    end
  end

  module HashStores
    private

    def data_value(_invocation, location, key)
      Secrets.from_backend(function_name, key, location&.location.is_a?(URI)) { super }
    end
  end

  # Nothing says what a backend for Hiera 3 holds.
  module OldStores
    def data_dig(key, *)
      Secrets.from_backend(function_name, key.root_key, true) { super }
    end
  end

  # These are only for the child.
  module Variables
    def setvar(name, value, *rest)
      super(name, Secrets.bind(value), *rest)
    end

    def set_facts(hash)
      super(Secrets.bind(hash))
    end

    def set_trusted(hash)
      super(Secrets.bind(hash))
    end
  end

  module Lookups
    def lookup(*)
      Secrets.bind(super)
    end
  end

  module Excuses
    def validate_resource_hash(resource, *)
      super
    rescue Puppet::ParseError
      raise if Secrets.decoys['failed_lines'].include?(resource.line)
    end
  end

  module ExcusedCalls
    def call_function(*)
      super
    rescue Puppet::Error
      nil
    end
  end

  class << self
    attr_reader :decoys

    # The block sends a question to the worker, and returns its answer.
    def install(has_secret_files, decrypts, &asker)
      @asker = asker
      @reached = 0
      @stores = Set.new
      @files = {}
      lookup = Puppet::Pops::Lookup
      Puppet::Pops::Types::PSensitiveType::Sensitive.prepend(Wrapping)
      [lookup::LookupKeyFunctionProvider, lookup::DataDigFunctionProvider].each { |provider| provider.prepend(KeyStores) }
      lookup::DataHashFunctionProvider.prepend(HashStores)
      lookup::V3BackendFunctionProvider.prepend(OldStores)
      watch_decryption if decrypts && Puppet.features.hiera_eyaml?
      watch_host
      watch_files if has_secret_files
    end

    # Runs the block, which compiles and replies. It gives false if a child died without a reply.
    def around(decoys, &compile)
      @met = false
      @sensitive = Set.new
      return compile.call || true unless decoys

      child = fork do
        use_decoys(decoys)
        compile.call
        exit!(0)
      ensure
        exit!(1)
      end
      Process.wait2(child).last.success?
    end

    # Puppet keeps what it has made of a file, so once a secret one is read any compile may rest on it.
    def report
      { met: @met || @files.values.any?, sensitive: decoys ? [] : @sensitive.map { |text| [text].pack('m0') } }
    end

    def enter(value)
      @met = true
      decoys ? replace(value, true) : value
    end

    def wrap(value)
      note(value) if @sensitive && !decoys
      enter(value)
    end

    def bind(value)
      @sensitive.empty? ? value : replace(value, false)
    end

    def reach
      @reached += 1
    end

    def from_backend(name, key, remote)
      return yield if OWN_BACKENDS.include?(name)

      before = @reached
      begin
        value = yield
      ensure
        @stores << name if remote || @reached > before
        @met ||= @stores.include?(name) && !$!.nil? # its error may quote anything
      end
      @stores.include?(name) && key != 'lookup_options' ? enter(value) : value
    end

    def locate(given)
      path = given.respond_to?(:to_path) && !given.is_a?(IO) ? given.to_path : given
      return given unless @sensitive && path.is_a?(String) && path.valid_encoding? && !path.include?("\0")

      path = File.expand_path(path)
      found = @files.fetch(path) { @files[path] = ask(file: path).then { |place| place.empty? ? nil : place } }
      decoys && found ? found : given
    end

    private

    def ask(question)
      answer = @asker.call(secret: question)
      answer.fetch('body') { raise Puppet::Error, answer['error'] }
    end

    def use_decoys(decoys)
      @decoys = decoys
      @made = Set.new
      @sensitive = decoys['sensitive'].to_set { |text| text.unpack1('m0') }
      Puppet.lookup(:environments).clear_all if @files.values.any?
      @files.delete_if { |_, place| place }
      Puppet::Parser::Scope.prepend(Variables)
      Puppet::Pops::Lookup::LookupAdapter.prepend(Lookups)
      Puppet::Resource::Type.prepend(Excuses)
      Puppet::Pops::Evaluator::EvaluatorImpl.prepend(ExcusedCalls) if decoys['excuses_calls']
    end

    def note(value, depth = 0)
      case value
      when String, Integer then @sensitive << value.to_s.b
      when Array, Hash then (value.is_a?(Hash) ? value.values : value).each { |item| note(item, depth + 1) } if depth < DEEPEST
      end
    end

    # Gives the value itself if it holds no secret.
    def replace(value, whole)
      case value
      when String, Integer then !@made.include?(value.to_s.b) && (whole || @sensitive.include?(value.to_s.b)) ? decoy(value) : value
      when Array then unless_equal(value, value.map { |item| replace(item, whole) })
      when Hash then unless_equal(value, value.to_h { |key, item| [whole ? replace_key(key) : key, replace(item, whole)] })
      when true, false, nil, Symbol, Puppet::Pops::Types::PSensitiveType::Sensitive then value
      else whole ? replace_rich(value) : value
      end
    end

    def replace_key(key)
      decoys['keys'] || key.is_a?(String) && ask(key: [key].pack('m0')).empty? ? replace(key, true) : key
    end

    def replace_rich(value)
      binary = Puppet::Pops::Types::PBinaryType::Binary
      case value
      when Float then decoy(value.to_i) + 0.5
      when binary then binary.from_binary_string(decoy(value.binary_buffer))
      else value.respond_to?(:arguments) ? value : decoy(value.to_s)
      end
    end

    def unless_equal(value, replaced)
      replaced == value ? value : replaced
    end

    def decoy(value)
      made = if value.is_a?(String)
               ask(text: [value].pack('m0')).unpack1('m0').force_encoding(value.encoding)
             else
               value.bit_length < 64 ? Integer(ask(number: value)) : value / 7
             end
      @made << made.to_s.b
      made
    end

    def watch_decryption
      require 'hiera/backend/eyaml/parser/encrypted_tokens'
      Hiera::Backend::Eyaml::Parser::EncToken.prepend(Decrypting)
    end

    # A backend that runs a command or opens a connection is a secret store's.
    def watch_host
      count(Object, :`, :system, :spawn).then { |counter| counter.send(:private, *counter.instance_methods(false)) }
      count(Process.singleton_class, :spawn, :fork)
      count(Kernel.singleton_class, :spawn, :system, :fork)
      count(IO.singleton_class, :popen)
      count(TCPSocket.singleton_class, :open, :new)
      count(Socket.singleton_class, :tcp)
    end

    def count(owner, *names)
      counter = Module.new do
        names.each do |name|
          define_method(name) do |*arguments, &block|
            Secrets.reach
            super(*arguments, &block)
          end
          ruby2_keywords(name)
        end
      end
      owner.prepend(counter)
      counter
    end

    def watch_files
      { File => %i[new open read binread readlines foreach], IO => %i[read binread readlines foreach] }.each do |owner, names|
        owner.singleton_class.prepend(Module.new do
          names.each do |name|
            define_method(name) { |path = nil, *rest, &block| super(Secrets.locate(path), *rest, &block) }
            ruby2_keywords(name)
          end
        end)
      end
    end
  end
end

