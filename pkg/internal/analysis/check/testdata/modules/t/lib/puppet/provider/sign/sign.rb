class Puppet::Provider::Sign::Sign
  def canonicalize(context, resources)
    context.debug('shapes have no case')
    resources.each { |resource| resource[:shape] = resource[:shape].downcase if resource[:shape].is_a?(String) }
  end
end
