require 'puppet/parameter/boolean'
require 'puppet/property/boolean'
require 'puppet/property/ordered_list'

Puppet::Type.newtype(:gate) do
  feature :logging, 'All providers have it.'
  feature :counting, 'One provider has it.'
  feature :flying, 'None has it.'
  feature :locking, 'It comes with a method.', methods: [:lock]

  ensurable
  newparam(:name, namevar: true) { munge { |name| name.downcase } }
  newproperty(:verdict) do
    newvalues(:allow, :deny, /^jump \w+$/)
    aliasvalue :accept, :allow
    newvalue(:soar, required_features: :flying)
    defaultto :deny
  end
  newproperty(:ports, array_matching: :all) do
    validate { |port| fail "#{port} is no port" unless (1..65_535).cover?(Integer(port)) }
    munge { |port| Integer(port) }
  end
  newproperty(:order, parent: Puppet::Property::OrderedList) do
    def inclusive? = true
  end
  newproperty(:open, parent: Puppet::Property::Boolean)
  newparam(:quiet, boolean: true, parent: Puppet::Parameter::Boolean)
  newparam(:rules, parent: Puppet::Parameter::Path)
  newparam(:log, required_features: :logging) { newvalues(:low, :high) }
  newparam(:count, required_features: :counting) { newvalues(/\A\d+\z/) }
  newparam(:height, required_features: :flying) { newvalues(:low, :high) }
  newparam(:latch, required_features: :locking) { newvalues(:left, :right) }
  newparam(:password) { validate { |word| raise ArgumentError, "#{word.to_s.reverse} is too short" if word.to_s.size < 8 } }
  newparam(:lane)

  # An agent sees each resource once.
  newparam(:badge) do
    validate do |badge|
      given = self.class.instance_variable_get(:@given) || self.class.instance_variable_set(:@given, [])
      raise 'that badge is taken' if badge == 'only' && given.include?(badge)

      given << badge
    end
  end

  validate do
    raise Puppet::Error, "#{ref} is quiet, so it has no log" if quiet? && self[:log]
    raise ArgumentError, 'it allows no port' if self[:ensure] == :present && self[:verdict] == :allow && !should(:ports)
  end

  autorequire(:file) { self[:rules] }
  autobefore(:service) { %w[gatekeeper] }
  autorequire(:class) { raise 'the agent has no such type, and does not ask' }
  autosubscribe(:lane) { catalog.resources.select { |other| other.is_a?(Puppet::Type.type(:lane)) && other[:colour] == self[:lane] } }
  autonotify(:notify) { catalog.resource(:notify, "after #{name}") }

  newparam(:sign)
  autorequire(:sign) { self[:sign] }
end
