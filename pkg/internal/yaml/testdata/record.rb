# Records what Psych makes of each document in psych.jsonl: ruby record.rb
require 'date'
require 'json'
require 'yaml'

def describe(value)
  case value
  when nil then 'null'
  when true, false, Integer then value.to_s
  when Float then value.finite? ? "f#{[value].pack('G').unpack1('H*')}" : value.to_s
  when String then value.encoding == Encoding::BINARY ? "b#{value.unpack1('H*')}" : "<#{value}>"
  when Symbol then ":<#{value}>"
  when Date then "date #{value}"
  when Time then "time #{value.to_i} #{value.nsec}"
  when Array then "[#{value.map { describe(_1) }.join(' ')}]"
  when Hash then "{#{value.map { |k, v| "#{describe(k)}=#{describe(v)}" }.join(' ')}}"
  end
end

path = File.join(__dir__, 'psych.jsonl')
lines = File.readlines(path, encoding: 'UTF-8').map do |line|
  source, = JSON.parse(line)
  answer = begin
    describe(YAML.safe_load(source, permitted_classes: [Symbol, Date, Time], aliases: true))
  rescue StandardError => e
    e.class.name
  end
  JSON.generate([source, answer])
end
File.write(path, "#{lines.join("\n")}\n")
