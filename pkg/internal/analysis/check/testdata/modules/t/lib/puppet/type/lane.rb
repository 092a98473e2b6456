Puppet::Type.newtype(:lane) do
  def self.title_patterns = [[%r{\A(\w+)/(\d+)\z}, [[:road], [:number, ->(text) { text }]]], [/(.*)/, [[:road]]]]

  newparam(:road, namevar: true)
  newparam(:number, namevar: true) { defaultto '1' }
  newparam(:colour)
  newproperty(:width) { validate { |width| provider.measure(width) } }
  newparam(:depth) { validate { |depth| raise 'too deep for this soil' if depth.to_i > Facter.value('soil.depth').to_i } }
  newparam(:map) { validate { |name| raise 'there is no such map' unless File.exist?(name.to_s) } }
  newparam(:side) { Facter.value(:osfamily) == 'Solaris' ? newvalues(:left) : newvalues(:right) }
  newparam(:plan) { validate { |name| raise 'the plan is not absolute' unless absolute_path?(name) } }
  newparam(:spin) { validate { |spin| loop {} if spin == 'for ever' } }
end
