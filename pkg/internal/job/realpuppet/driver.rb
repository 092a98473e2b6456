# frozen_string_literal: true

# Compiles catalogs for one environment with real Puppet, until its input ends.
# Requests are JSON lines on descriptor 3: first the environment, then nodes.
# Each reply, on descriptor 4, is a JSON line and then the documents whose sizes
# it gives. Before it, the driver may ask questions (see site.rb), each answered by
# a line. The standard streams are left to whatever the modules print.

require 'digest'
require 'json'
require 'puppet'

Encoding.default_external = Encoding::UTF_8

# Takes the place of hiera-eyaml's parser, with the stand-ins of the native engine.
module Placeholders
  SECRET = %r{ENC\[(?:\w+,)?([a-zA-Z0-9+/ =\n]+?)\]}.freeze
  Token = Struct.new(:to_plain_text)

  class << self
    attr_accessor :used

    def install
      unless Puppet.features.hiera_eyaml?
        Puppet.features.define_singleton_method(:hiera_eyaml?) { true }
        $LOADED_FEATURES.concat(%w[encryptor utils options parser/parser].map { |name| "hiera/backend/eyaml/#{name}.rb" })
        define('Hiera::Backend::Eyaml::Options').define_singleton_method(:set) { |_| nil }
      end
      require 'hiera/backend/eyaml/parser/parser'
      define('Hiera::Backend::Eyaml::Parser::ParserFactory').define_singleton_method(:hiera_backend_parser) { Placeholders }
    end

    def parse(text)
      replaced = text.gsub(SECRET) do
        self.used = true
        "eyaml-placeholder-#{Digest::SHA256.hexdigest(Regexp.last_match(1).delete(" \n"))[0, 16]}"
      end
      [Token.new(replaced)]
    end

    private

    def define(path)
      path.split('::').reduce(Object) do |outer, name|
        outer.const_defined?(name, false) ? outer.const_get(name, false) : outer.const_set(name, Class.new)
      end
    end
  end
end

# JSON cannot hold a string that is not UTF-8, though Puppet can apply one. It becomes a Binary, as in the native engine.
module RawBytes
  def self.convert(value)
    case value
    when String then utf8?(value) ? value : { '__ptype' => 'Binary', '__pvalue' => [value].pack('m0') }
    when Array then value.map { |item| convert(item) }
    when Hash then value.transform_values { |item| convert(item) }
    else value
    end
  end

  def self.utf8?(text)
    text.encoding == Encoding::BINARY ? text.dup.force_encoding(Encoding::UTF_8).valid_encoding? : text.valid_encoding?
  end

  def to_data_hash
    data = super
    data.key?('parameters') ? data.merge('parameters' => RawBytes.convert(data['parameters'])) : data
  end
end

# A server never writes an export as rich data, so one that loses a type that way is no error there.
module LossyExports
  private

  def serialization_issue(*)
    super unless @semantic.is_a?(Puppet::Resource) && @semantic.virtual?
  end
end

class Driver
  def initialize(setup)
    @environment = setup.fetch('environment')
    @server_facts = server_facts(setup['server_facts'] || {})
    Machine.ignore_puppet_conf
    Machine.ignore_global_layer(setup.fetch('scratch')) unless setup.fetch('global_layer')
    Machine.keep_environments
    Machine.assume_ipv6(setup.fetch('ipv6'))
    Machine.sort_folders
    Machine.place_environment(@environment, setup.fetch('folder'))
    Puppet.initialize_settings(setup.fetch('settings').map { |name, value| as_option(name, value) })
    configure_eyaml(setup.fetch('eyaml'))
    Unseen.install(setup['unseen'] || [])
    Stubs.install(setup['stubs'] || {}, setup['stub_order'])
    MissingData.install(setup['missing_data'] || {})
    Puppet::Parser::Compiler.prepend(Amendments)
    Puppet::Resource.prepend(RawBytes)
    Puppet::Pops::Serialization::ToDataConverter.prepend(LossyExports)
    @logs = []
    Puppet::Util::Log.newdestination(Puppet::Test::LogCollector.new(@logs))
  end

  # Returns the reply's header and its documents.
  def answer(request)
    reply = nil
    unseen = Unseen.during { reply = attempt(request) }
    unseen ? [{ unseen: text(unseen) }, []] : reply
  end

  private

  def attempt(request)
    @logs.clear
    Placeholders.used = false
    Puppet.clear_deprecation_warnings
    documents = compile(node_for(request), request['store'])
    [{ logs: logs, stand_ins: Placeholders.used }, documents]
  rescue StandardError, ScriptError, SecurityError, SystemStackError, SystemExit => e
    [{ logs: logs, stand_ins: Placeholders.used, error: text(e.message) }, []]
  end

  # Their order is that of Puppet::Node::ServerFacts, which would ask Facter.
  def server_facts(given)
    name = %w[8.19.0 8.19.1].include?(Puppet.version) ? 'implementation' : 'serverimplementation'
    facts = Puppet.respond_to?(:implementation) ? { name => Puppet.implementation } : {}
    facts.merge({ 'serverversion' => Puppet.version }, given.slice('servername', 'serverip'), given)
  end

  def configure_eyaml(eyaml)
    return Placeholders.install if eyaml['placeholder']

    keys = { 'pkcs7_private_key' => eyaml['private_key'], 'pkcs7_public_key' => eyaml['public_key'] }.reject { |_, path| path.empty? }
    return if keys.empty? || !Puppet.features.hiera_eyaml?

    require 'hiera/backend/eyaml/options'
    outranking = keys.keys.flat_map { |name| ["#{name}_env_var", "#{name.sub('_', '_b64_')}_env_var"] }
    Hiera::Backend::Eyaml::Options.singleton_class.prepend(Module.new do
      define_method(:set) { |options| super(options.reject { |name, _| outranking.include?(name.to_s) }.merge(keys)) }
    end)
  end

  def as_option(name, value)
    return "--#{name}=#{value}" unless Puppet.settings.boolean?(name)

    value.casecmp?('true') ? "--#{name}" : "--no-#{name}"
  end

  def compile(node, store)
    Puppet.override(current_environment: node.environment, rich_data: node.environment.rich_data?) do
      catalog = Puppet::Parser::Compiler.compile(node)
      exports = catalog.resources.select(&:exported?).map(&:to_data_hash)
      [catalog.filter(&:virtual?).render(:rich_data_json), exports.empty? ? '' : JSON.generate(exports), Site.stored(catalog, store)]
    end
  end

  def node_for(request)
    name = request.fetch('name')
    facts = facts_of(request)
    amendments = (request['amendments'] || []).map { |text| JSON.parse(text) }
    facts = amendments.reduce(facts) { |merged, given| Amendments.merge(merged, given['facts'], given['texts']) }
    trusted = facts.delete('trusted')
    Amendments.skip_node_blocks = request['skip_node_blocks']
    facts = facts.merge('clientcert' => name, 'clientversion' => Puppet.version, 'clientnoop' => false) { |_, given, _| given }
    node = Puppet::Node.new(name)
    classify(node, request['classification']) if request['classification']
    amendments.each { |given| Amendments.classify(node, given) }
    node.environment = Puppet.lookup(:environments).get!(@environment)
    node.fact_merge(Puppet::Node::Facts.new(name, facts))
    trusted = {} if request['trusted'] || !trusted.is_a?(Hash)
    node.trusted_data = trusted_data(name, trusted, amendments).merge(JSON.parse(request['trusted'] || '{}'))
    node.add_server_facts(@server_facts)
    node
  end

  def trusted_data(name, saved, amendments)
    data = Puppet::Context::TrustedInformation.new('remote', name, saved['extensions'] || {}).to_h
    data = data.merge('external' => saved['external']) if saved['external']
    data.merge(amendments.reduce({}) { |merged, given| Amendments.merge(merged, given['trusted']) })
  end

  def classify(node, yaml)
    answer = Puppet::Util::Yaml.safe_load(yaml, [Symbol]).transform_keys(&:to_s)
    node.parameters = answer['parameters'] if answer['parameters']
    node.classes = answer['classes'] if answer['classes']
  end

  # Package inventory has checked the form, and names its envelope.
  def facts_of(request)
    source = request.fetch('facts')
    data = if request['yaml']
             Puppet::Util::Yaml.safe_load(source.sub(%r{^--- !ruby/\S+}, '---'), [Time, Date, Symbol])
           else
             JSON.parse(source, max_nesting: false)
           end
    envelope = request['envelope']
    return hash_of(data) if envelope.empty?

    data = data.first if data.is_a?(Array)
    envelope == 'values' ? with_onceover_trusted(data) : with_puppetdb_trusted(data)
  end

  def hash_of(facts)
    facts.is_a?(Array) ? facts.to_h { |row| row.values_at('name', 'value') } : facts
  end

  def with_puppetdb_trusted(row)
    facts = row['facts']
    facts = hash_of(facts['data']) if facts['data'] && (facts.keys - %w[href data]).empty?
    row['trusted'] ? { 'trusted' => row['trusted'] }.merge(facts) : facts
  end

  def with_onceover_trusted(data)
    facts, given, external = data.values_at('values', 'trusted', 'trusted_external')
    trusted = facts['trusted'].is_a?(Hash) ? facts['trusted'] : {}
    trusted.merge!(given.key?('extensions') ? given : { 'extensions' => given }) if given.is_a?(Hash)
    trusted['external'] = external if external.is_a?(Hash)
    facts.merge('trusted' => trusted)
  end

  def logs
    @logs.reject { |log| %i[debug info].include?(log.level) }.map { |log| { level: log.level, message: text(log.to_s) } }
  end

  def text(message)
    message.dup.force_encoding(Encoding::UTF_8).scrub
  end
end

requests = IO.new(3, 'r')
replies = IO.new(4, 'wb')
[requests, replies].each { |pipe| pipe.close_on_exec = true }
replies.sync = true

setup = JSON.parse(requests.readline)
driver = Driver.new(setup)
ask = proc do |question|
  replies.puts JSON.generate(ask: question)
  JSON.parse(requests.readline)
end
Site.install(Puppet[:storeconfigs], &ask)
Secrets.install(setup['secret_files'], !setup['eyaml']['placeholder'], &ask)
replies.puts '{}'
requests.each_line do |line|
  request = JSON.parse(line)
  answered = Secrets.around(request['decoys']) do
    started = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID, :nanosecond)
    header, documents = driver.answer(request)
    cpu = Process.clock_gettime(Process::CLOCK_PROCESS_CPUTIME_ID, :nanosecond) - started
    replies.write(JSON.generate(header.merge(cpu: cpu, secrets: Secrets.report, sizes: documents.map(&:bytesize))), "\n", *documents)
  end
  exit 1 unless answered
end
