require 'puppet/resource_api'

Puppet::ResourceApi.register_type(
  name: 'sign', desc: '', features: ['canonicalize'],
  attributes: {
    ensure: { type: 'Enum[present, absent]', desc: '', default: 'present' },
    name: { type: 'Pattern[/\A[a-z]+\z/]', desc: '', behaviour: :namevar },
    speed: { type: 'Integer[5, 130]', desc: '' },
    lit: { type: 'Boolean', desc: '', default: false },
    shape: { type: 'Optional[Enum[round, square]]', desc: '' },
    words: { type: 'Optional[Variant[String[1], Array[String[1]]]]', desc: '' },
    pin: { type: 'Optional[Sensitive[String[4]]]', desc: '', behaviour: :parameter },
    pole: { type: 'String', desc: '', behaviour: :parameter },
    age: { type: 'Integer', desc: '', behaviour: :read_only },
  },
  autorequire: { file: '$pole', gate: %w[north $words] },
)
