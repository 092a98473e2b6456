Puppet::Type.type(:gate).provide(:iron) do
  defaultfor kernel: :linux
  has_features :logging, :counting
  def lock; end
end
