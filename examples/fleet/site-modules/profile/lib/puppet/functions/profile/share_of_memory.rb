# Returns a percentage of a number of bytes, in the largest unit that keeps it whole.
Puppet::Functions.create_function(:'profile::share_of_memory') do
  dispatch :share do
    param 'Integer[1]', :bytes
    param 'Integer[1, 100]', :percent
    return_type 'String'
  end

  def share(bytes, percent)
    megabytes = bytes * percent / 100 >> 20
    (megabytes % 1024).zero? ? "#{megabytes / 1024}GB" : "#{megabytes}MB"
  end
end
