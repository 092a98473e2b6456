def f(a, b = nil); yield a; end; f(true) { |x| !x }
#=> false
