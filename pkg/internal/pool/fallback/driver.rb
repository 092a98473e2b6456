# frozen_string_literal: true

# Compiles catalogs for one environment with real Puppet, until its input ends.
# Requests are JSON lines on descriptor 3: first the environment, then nodes.
# Each reply, on descriptor 4, is a JSON line and then the documents whose sizes
# it gives. The standard streams are left to whatever the modules print.

require 'json'
require 'puppet'

Encoding.default_external = Encoding::UTF_8

class Driver
  def initialize(setup)
    @environment = setup.fetch('environment')
    @server_facts = { 'serverversion' => Puppet.version }.merge(setup['server_facts'] || {})
    Puppet.initialize_settings(setup.fetch('settings').map { |name, value| as_option(name, value) })
    @logs = []
    Puppet::Util::Log.newdestination(Puppet::Test::LogCollector.new(@logs))
  end

  # Returns the reply's header and its documents.
  def answer(request)
    @logs.clear
    Puppet.clear_deprecation_warnings
    documents = compile(node_for(request))
    [{ logs: logs }, documents]
  rescue StandardError, ScriptError, SecurityError, SystemStackError, SystemExit => e
    [{ logs: logs, error: text(e.message) }, []]
  end

  private

  def as_option(name, value)
    return "--#{name}" if value == 'true'

    value == 'false' ? "--no-#{name}" : "--#{name}=#{value}"
  end

  def compile(node)
    Puppet.override(current_environment: node.environment, rich_data: node.environment.rich_data?) do
      catalog = Puppet::Parser::Compiler.compile(node)
      exports = catalog.resources.select(&:exported?).map(&:to_data_hash)
      [catalog.filter(&:virtual?).render(:rich_data_json), exports.empty? ? '' : JSON.generate(exports)]
    end
  end

  def node_for(request)
    name = request.fetch('name')
    facts, trusted = facts_of(request)
    facts = facts.merge('clientcert' => name, 'clientversion' => Puppet.version, 'clientnoop' => false) { |_, given, _| given }
    node = Puppet::Node.new(name)
    classify(node, request['classification']) if request['classification']
    node.environment = Puppet.lookup(:environments).get!(@environment)
    node.fact_merge(Puppet::Node::Facts.new(name, facts))
    extensions = trusted.is_a?(Hash) && trusted['extensions'] || {}
    node.trusted_data = Puppet::Context::TrustedInformation.new('remote', name, extensions).to_h
    node.add_server_facts(@server_facts)
    node
  end

  def classify(node, yaml)
    answer = Puppet::Util::Yaml.safe_load(yaml, [Symbol]).transform_keys(&:to_s)
    node.parameters = answer['parameters'] if answer['parameters']
    node.classes = answer['classes'] if answer['classes']
  end

  # The forms are those that package inventory reads.
  def facts_of(request)
    source = request.fetch('facts')
    data = if request['yaml']
             Puppet::Util::Yaml.safe_load(source.sub(%r{^--- !ruby/\S+}, '---'), [Time, Date, Symbol])
           else
             JSON.parse(source, max_nesting: false)
           end
    data = data.first if data.is_a?(Array) && data.first.key?('facts')
    facts = unwrap(data)
    [facts, facts.delete('trusted') || (data['trusted'] if data.is_a?(Hash))]
  end

  def unwrap(data)
    return data.to_h { |row| row.values_at('name', 'value') } if data.is_a?(Array)
    return data['values'] if data.key?('name') && data['values'].is_a?(Hash)
    return data unless data.key?('certname') && data['facts'].is_a?(Hash)

    rows = data['facts']['data'] if (data['facts'].keys - %w[href data]).empty?
    rows.is_a?(Array) ? unwrap(rows) : data['facts']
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

driver = Driver.new(JSON.parse(requests.readline))
replies.puts '{}'
requests.each_line do |line|
  header, documents = driver.answer(JSON.parse(line))
  replies.write(JSON.generate(header.merge(sizes: documents.map(&:bytesize))), "\n", *documents)
end
