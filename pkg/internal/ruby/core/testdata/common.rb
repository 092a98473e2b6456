%w[b a c].sort.each_with_index.map { |name, i| "#{i}=#{name.upcase}" }.join(", ")
#=> "0=A, 1=B, 2=C"
{ "b" => 1, "a" => [2, nil] }.sort_by { |key, _| key }.map { |key, value| [key, Array(value).compact] }.to_h
#=> {"a"=>[2], "b"=>[1]}
"a.b.c".split(".").reverse.inject { |all, part| all + "/" + part }
#=> "c/b/a"
"key = value".gsub(/(\w+) = (\w+)/) { "#{$2}: #{$1}" }
#=> "value: key"
format("%-5s|%05.1f|%x", "é", 2.25, 255)
#=> "é    |002.2|ff"
(1..10).select(&:even?).each_slice(2).to_a
#=> [[2, 4], [6, 8], [10]]
(2**64 + 5).divmod(-7)
#=> [-2635249153387078803, 0]
[[3, [1]], 2].flatten.uniq.minmax
#=> [1, 3]
Integer("0x1f") + "12px".to_i + Float("1e3").round
#=> 1043
