Puppet::Type.type(:gate).provide(:wood) do
  has_feature :logging
  def lock; end
end
