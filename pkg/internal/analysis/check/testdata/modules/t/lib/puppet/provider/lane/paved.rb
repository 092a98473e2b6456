Puppet::Type.type(:lane).provide(:paved) do
  def measure(width)
    raise ArgumentError, "#{resource[:road]} is not that wide" if width.to_i > 9
  end
end
