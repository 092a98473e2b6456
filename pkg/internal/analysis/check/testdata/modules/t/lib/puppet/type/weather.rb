Puppet::Type.newtype(:weather) do
  newparam(:name)
  kinds = Facter.value(:osfamily) == 'Solaris' ? %i[sun] : %i[rain]
  newparam(:kind) { newvalues(*kinds) }
end
