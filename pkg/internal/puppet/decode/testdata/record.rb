# Records what Ruby makes of each text in json.jsonl and hocon.jsonl: ruby record.rb
require 'hocon'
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

{ 'json.jsonl' => JSON, 'hocon.jsonl' => Hocon }.each do |name, format|
  path = File.join(__dir__, name)
  lines = File.readlines(path, encoding: 'UTF-8').map do |line|
    source, = JSON.parse(line)
    answer = begin
      describe(format.parse(source))
    rescue StandardError
      'error'
    end
    JSON.generate([source, answer])
  end
  File.write(path, "#{lines.join("\n")}\n")
end
