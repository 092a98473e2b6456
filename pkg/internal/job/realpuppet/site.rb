# frozen_string_literal: true

require 'json'
require 'set' # OpenVox 9 counts on a Ruby that loads it unasked
require 'puppet'

# Takes the place of PuppetDB's terminus, so that real Puppet collects and queries
# through the worker, and never reaches a PuppetDB by itself.
module Site
  UNORDERED = %w[alias audit before check notify require subscribe tag].freeze

  # Gives puppetdb_query to a compile that has a source, and to no other.
  module Functions
    def find(name)
      return super unless name.type == :function && name.name == 'puppetdb_query' && loader_name == 'puppet_system'
      return unless Site.present

      function = Puppet::Functions.create_loaded_function(:puppetdb_query, self) do
        dispatch(:query) { required_param 'Variant[String[1], Array[Data, 1]]', :query }
        define_method(:query) { |query| Site.query(query) }
      end
      set_entry(name, function.new(nil, self), __FILE__)
    end
  end

  class << self
    attr_reader :present

    # The block sends a question to the worker, and returns its answer.
    def install(present, &asker)
      @present = present
      @asker = asker
      Puppet::Pops::Loader::ModuleLoaders::AbstractPathBasedModuleLoader.prepend(Functions)
      Puppet::Resource.indirection.define_singleton_method(:search) { |type, options| Site.collect(type, options) }
      serve_plugins if present
    end

    def query(query)
      JSON.parse(ask(query: query.is_a?(String) ? query : JSON.generate(query)), max_nesting: false)
    end

    def collect(type, options)
      return [] unless present

      wanted = matcher(options[:filter])
      JSON.parse(ask(exports: type), max_nesting: false).filter_map do |export|
        resource = { 'parameters' => {} }.merge(export['resource'])
        build(resource, export['node'], options[:scope]) if wanted.call(resource)
      end
    end

    # Returns "exports" or "all" of a catalog's resources, as PuppetDB would keep them.
    def stored(catalog, which)
      chosen = catalog.resources.select { |resource| which == 'all' || (which == 'exports' && resource.exported?) }
      return '' if chosen.empty?

      stored = Puppet.override(stringify_rich: true) { chosen.map { |resource| stored_resource(resource) } }
      chosen.zip(stored) { |resource, data| data['uncollected_in'] = catalog.container_of(resource).ref if which == 'all' && resource.virtual? }
      JSON.generate(stored, max_nesting: false)
    end

    private

    def ask(question)
      answer = @asker.call(question)
      answer.fetch('body') { raise Puppet::Error, answer['error'] }
    end

    # Some modules' functions call the terminus's library.
    def serve_plugins
      begin
        require 'puppet/util/puppetdb'
      rescue LoadError
        Puppet::Util.const_set(:Puppetdb, Module.new)
        $LOADED_FEATURES << 'puppet/util/puppetdb.rb'
      end
      Puppet::Util::Puppetdb.define_singleton_method(:query_puppetdb) { |query| Site.query(query) }
    end

    def matcher(filter)
      return ->(_) { true } unless filter

      left, operator, right = filter
      if %w[and or].include?(operator)
        parts = [matcher(left), matcher(right)]
        return ->(resource) { parts.send(operator == 'and' ? :all? : :any?) { |part| part.call(resource) } }
      end
      equal = comparison(left, JSON.parse([right].to_json).first)
      ->(resource) { equal.call(resource) == (operator == '==') }
    end

    def comparison(attribute, wanted)
      raise Puppet::Error, "PuppetDB can compare a #{attribute} only with a string" if %w[tag title].include?(attribute) && !wanted.is_a?(String)

      case attribute
      when 'tag' then ->(resource) { resource['tags'].include?(wanted.downcase) }
      when 'title' then ->(resource) { resource['title'] == wanted }
      else ->(resource) { resource['parameters'].key?(attribute) && resource['parameters'][attribute].eql?(wanted) }
      end
    end

    def stored_resource(resource)
      data = resource.to_data_hash
      given = with_alias(resource, data['parameters'] || {}).except(*data.delete('sensitive_parameters'))
      given = given.to_h { |name, value| [name, UNORDERED.include?(name) && value.is_a?(Array) ? value.sort_by(&:to_s) : value] }
      data.merge('parameters' => as_jsonb(given))
    end

    def with_alias(resource, given)
      return given if resource.key_attributes.size > 1

      type = resource.resource_type
      name = given[(resource.key_attributes.first || :name).to_s] if !type.respond_to?(:isomorphic?) || type.isomorphic?
      aliases = [given['alias']].flatten.compact
      aliases += [name].compact - (resource[:name] == :main ? [] : [resource.title.to_s]) - aliases
      aliases.empty? ? given : given.merge('alias' => aliases)
    end

    def as_jsonb(value)
      case value
      when Hash then value.sort_by { |key, _| [key.bytesize, key] }.to_h.transform_values { |item| as_jsonb(item) }
      when Array then value.map { |item| as_jsonb(item) }
      when Float then value.abs >= 1e7 && (value % 1).zero? ? Rational(value.to_s).to_i : value
      else value
      end
    end

    def build(resource, exporter, scope)
      type = Puppet::Pops::Evaluator::Runtime3ResourceSupport.find_resource_type(scope, resource['type'])
      parameters = resource['parameters'].map { |name, value| Puppet::Parser::Resource::Param.new(name: name, value: value) }
      built = Puppet::Parser::Resource.new(type, resource['title'], { parameters: parameters, scope: scope })
      built.collector_id = [exporter, resource['title']]
      built
    end
  end
end

