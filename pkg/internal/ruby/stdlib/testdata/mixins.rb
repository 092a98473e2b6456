# Modules in native classes and in single objects
module Shout; def shout = upcase + '!'; end; String.include Shout; ['a'.shout, 'a'.is_a?(Shout), String.include?(Shout), Shout === 'a', Shout === 1]
#=> ["A!", true, true, true, false]
module Late; end; Array.include Late; module Late; def second = self[1]; end; [1, 2].second
#=> 2
module Own; def upcase = 1; end; String.include Own; 'a'.upcase
#=> "A"
module Own; def upcase = 1; end; String.prepend Own; 'a'.upcase # declines
module Every; K = 3; def tripled = to_s * K; end; include Every; [1.tripled, K]
#=> ["111", 3]
module Sum; def total = values.sum; end; h = { a: 1, b: 2 }.extend(Sum); [h.total, h.is_a?(Sum), {}.respond_to?(:total), h.dup.respond_to?(:total)]
#=> [3, true, false, false]
s = +'a'; def s.twice = self * 2; [s.twice, s.singleton_methods]
#=> ["aa", [:twice]]
module Sum; end; [].freeze.extend(Sum)
#=> raises FrozenError
h = {}; def h.size = 1; h.size # declines
module Mask; def dotted = _to_string(@mask_addr); end; IPAddr.include Mask; a = IPAddr.new('10.0.0.0/8'); first = a.dotted; a.prefix = 16; [first, a.dotted]
#=> ["255.0.0.0", "255.255.0.0"]
IPAddr.new('10.0.0.0/8').instance_variable_set(:@addr, 1) # declines
require 'singleton'; class One; include Singleton; attr_accessor :n; end; One.instance.n = 2; [One.instance.n, (One.new rescue $!.class)]
#=> [2, NoMethodError]
require 'forwardable'; class Bag; extend Forwardable; def_delegators :@all, :size, :map; def_delegator :all, :first, :head; attr_reader :all; def initialize = @all = [4, 5]; end; b = Bag.new; [b.size, b.map { |n| n + 1 }, b.head]
#=> [2, [5, 6], 4]
# Private constants
module Hid; K = 1; private_constant :K; def self.k = K; end; [Hid.k, (Hid::K rescue $!.class), defined?(Hid::K), Hid.constants]
#=> [1, NameError, nil, []]
module Hid; private_constant :Absent; end
#=> raises NameError
# Code in strings
a = 1; eval('a += 1; b = 5'); [a, defined?(b)]
#=> [2, nil]
def bound(n) = binding; b = bound(2); b.eval('m = n * 2'); [b.local_variable_get(:m), b.local_variable_defined?(:k), eval('m + n', b)]
#=> [4, false, 6]
class Made; K = 7; class_eval "def k = K\ndef line = [__FILE__, __LINE__]", 'made.y', 10; end; [Made.new.k, Made.new.line]
#=> [7, ["made.y", 11]]
o = Object.new; o.instance_eval('@v = 3; def v = @v'); o.v
#=> 3
eval('1 +')
#=> raises SyntaxError
def early = eval('return 1'); early # declines
begin; eval('1 +'); rescue SyntaxError => e; e.message.size; end # declines
begin; begin; eval('1 +'); rescue SyntaxError => e; raise ArgumentError, "bad: #{e.message}"; end; rescue ArgumentError => e; e.class; end
#=> ArgumentError
begin; begin; eval('1 +'); rescue SyntaxError => e; raise ArgumentError, "bad: #{e.message}"; end; rescue ArgumentError => e; e.message; end # declines
[require('json/add/core') && false, (begin; require 'json/absent'; rescue LoadError => e; e.path; end)]
#=> [false, "json/absent"]
