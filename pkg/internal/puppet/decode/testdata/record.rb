# Records what Ruby makes of each text in json.jsonl: ruby record.rb
require 'json'

def describe(value)
  case value
  when Float then "f#{[value].pack('G').unpack1('H*')}"
  when String then "s#{value.unpack1('H*')}"
  when Array then "[#{value.map { describe(_1) }.join(' ')}]"
  when Hash then "{#{value.map { |k, v| "#{describe(k)}=#{describe(v)}" }.join(' ')}}"
  else value.inspect
  end
end

path = File.join(__dir__, 'json.jsonl')
lines = File.readlines(path, encoding: 'UTF-8').map do |line|
  source, = JSON.parse(line)
  answer = begin
    describe(JSON.parse(source))
  rescue JSON::ParserError
    'error'
  end
  JSON.generate([source, answer])
end
File.write(path, "#{lines.join("\n")}\n")
