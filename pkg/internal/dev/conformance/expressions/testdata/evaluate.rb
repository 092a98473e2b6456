# Evaluates each line of the input in real Puppet, after the prelude that the
# argument names. Prints Puppet's version, and then one line for each.
require 'puppet'
require 'puppet_pal'
require 'timeout'
require 'tmpdir'

Encoding.default_external = Encoding::UTF_8

def describe(value)
  plain = Puppet::Resource.value_to_json_data(value)
  Puppet::Pops::Serialization::ToDataConverter.convert(plain, rich_data: true, symbol_as_string: true, local_reference: false).inspect
rescue StandardError, SystemStackError
  'no data'
end

Dir.mktmpdir do |scratch|
  Puppet.initialize_settings(%w[confdir codedir vardir].map { |name| "--#{name}=#{scratch}" })
  puts Puppet.version
  Puppet::Pal.in_tmp_environment('production', modulepath: [], facts: {}) do |pal|
    pal.with_catalog_compiler(code_string: File.read(ARGV[0])) do |compiler|
      $stdin.each_line(chomp: true) do |line|
        value, text = Timeout.timeout(20) { compiler.evaluate_string(line) }
        puts "#{describe(value)} #{text.dup.force_encoding('UTF-8').inspect}"
      rescue StandardError, ScriptError, SystemStackError, NoMemoryError => e
        puts "error #{e.message.inspect}"
      end
    end
  end
end
