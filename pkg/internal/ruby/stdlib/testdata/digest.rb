[Digest::MD5, Digest::SHA1, Digest::SHA256, Digest::SHA384, Digest::SHA512, Digest::SHA2].map { |d| [d.hexdigest("é"), d.base64digest("")] }
#=> [["66ddcd97cfdeabb2f6fb8a999b4bc76f", "1B2M2Y8AsgTpgAmY7PhCfg=="], ["bf15be717ac1b080b4f1c456692825891ff5073d", "2jmj7l5rSw0yVb/vlWAYkK/YBwk="], ["4a99557e4033c3539de2eb65472017cad5f9557f7a0625a09f1c3f6e2ba69c4c", "47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU="], ["41a2ddb34dca0b400fa9b73a368307acbed758e85ce50527d1655a263a10e20eefa18f8116767a128877a97c11160a26", "OLBgp1GsljhM2TJ+sbHjaiH9txEUvgdDTAzHv2P24donTt6/529l+9Ua0vFImLlb"], ["9e2ad28633f24451bd4f3c1cb20586a21a44c3aeedbdc01b9cc8fa72917ea7bd689c82b8bf1fef89b911cf8cc46fa2c1ccc10087b2094fd4d3350ecd88526a2c", "z4PhNX7vuL3xVChQ1m2AB9Yg5AULVxXcg/SpIdNs6c5H0NE8XYXysP+DGNKHfuwvY7kxvUdBeoGlODJ6+SfaPg=="], ["4a99557e4033c3539de2eb65472017cad5f9557f7a0625a09f1c3f6e2ba69c4c", "47DEQpj8HBSa+/TImW+5JCeuQeRkm5NMpJWZG3hSuFU="]]
[Digest::MD5.digest("a"), Digest::MD5.hexdigest("a").encoding, Digest.hexencode("ab")]
#=> ["\f\xC1u\xB9\xC0\xF1\xB6\xA81\xC3\x99\xE2iw&a", #<Encoding:US-ASCII>, "6162"]
d = Digest::SHA1.new; d << "a"; e = d.dup.update("b"); [d.hexdigest, e.to_s, d.hexdigest("c"), d.hexdigest, e.hexdigest!, e == d, d.size, d.block_length, d]
#=> ["86f7e437faa5a7fce15d1ddcb9eaeaea377667b8", "da23614e02469a0d7c7bd1bdab5c9c474b1904dc", "84a516841ba77a5b4648de2cd0dfcb30ea46dbb4", "da39a3ee5e6b4b0d3255bfef95601890afd80709", "da23614e02469a0d7c7bd1bdab5c9c474b1904dc", true, 20, 64, #<Digest::SHA1: da39a3ee5e6b4b0d3255bfef95601890afd80709>]
Digest::SHA2.new(384).hexdigest("a")
#=> "54a59b9f22b0b80880d8427e548b7c23abd873486e1f035dce9cd697e85175033caa88e6d57bc35efae0b5afd3145f31"
Digest::MD5.hexdigest(1)
#=> raises TypeError
Digest::MD5.hexdigest(nil)
#=> raises TypeError
[OpenSSL::Digest.hexdigest("sha256", "a"), OpenSSL::Digest::SHA224.hexdigest("a"), OpenSSL::Digest.new("sha1", "a").hexdigest, OpenSSL::Digest::MD5.new.name]
#=> ["ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb", "abd37534c7d9a2efb9465de931cd7055ffdb8879563ae98078d6d6d5", "86f7e437faa5a7fce15d1ddcb9eaeaea377667b8", "MD5"]
[OpenSSL::HMAC.hexdigest("SHA256", "k", "a"), OpenSSL::HMAC.digest(OpenSSL::Digest.new("sha1"), "k", "a"), OpenSSL::HMAC.new("k", "md5").update("a").hexdigest]
#=> ["78da91511e675587f5b9df78bedebaf5560da2abb88162ee875dcdf744951d9e", "@\xE7\xD4A\xCA\xDB\x17\xB0\x7F\x05\x03A\xAA#\xA6\x82\x0E\xD8\x1C\x8B", "ddcf3d210049e7135f61affae73731cd"]
OpenSSL::PKCS5.pbkdf2_hmac("p", "s", 10, 40, OpenSSL::Digest::SHA256.new)
#=> "\x1Do\x1FpQ\xB4 \xB9>#\xF0\x10\xE4\x86\xCF\xEAl\xCF\xEE\x90jC\xFF\xAC\x9F^\xA7\xAD\xC0xi\xDD\xA3\xBD\x1A<a\x84\x8D\x12"
[OpenSSL::KDF.pbkdf2_hmac("p", salt: "s", iterations: 2, length: 8, hash: "sha512"), OpenSSL::PKCS5.pbkdf2_hmac_sha1("p", "s", 3, 4)]
#=> ["\x84\x8Ft\xBE\x90\x02\xDA\a", "\x00\xE3\xDD\xFD"]
OpenSSL::PKey::RSA.new(2048) # declines
[Zlib.crc32("abc"), Zlib.crc32("c", Zlib.crc32("ab")), Zlib.crc32, Zlib.adler32("abc")]
#=> [891568578, 891568578, 0, 38600999]
[Base64.encode64("a" * 50), Base64.strict_encode64("a" * 50), Base64.urlsafe_encode64("\xff\xfe"), Base64.urlsafe_encode64("a", padding: false)]
#=> ["YWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFh\nYWFhYWE=\n", "YWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWFhYWE=", "__4=", "YQ"]
[Base64.decode64("Y Q=\n="), Base64.strict_decode64("w6k="), Base64.urlsafe_decode64("__4"), Base64.urlsafe_decode64("")]
#=> ["a", "\xC3\xA9", "\xFF\xFE", ""]
["YQ", "YR==", "YQ==\n", "Y Q=="].map { |t| Base64.strict_decode64(t) rescue $!.class }
#=> [ArgumentError, ArgumentError, ArgumentError, ArgumentError]
["$1$1", "$1$saltsaltsalt$x", "$5$salt", "$5$rounds=1000$0123456789abcdefgh", "$6$salt$", "$6$rounds=5000$a", "$6$", "$2b$04$abcdefghijklmnopqrstuv", "$2y$05$0123456789012345678901"].map { |s| "test".crypt(s) }
#=> ["$1$1$Bp8CU9Oujr9SSEw53WV6G.", "$1$saltsalt$tTWg0JeO/sYmHvtKmZE8c.", "$5$salt$lNwM/2EW94.5e484ZZwetUClB7.Z/Z3buPmQvXdPEj4", "$5$rounds=1000$0123456789abcdef$IZ1LNmR.FUF8N0ev38dwz.nOVT5N1wA83PZoIT6Ivy7", "$6$salt$xdLuw21n.5WciQUUpHTTPfR6QwS..Z1Q/4xGfiyYa51WSQktzSXYXSk2zBp.Is5r9WiXrGqRmHpEG0iG0HaSk.", "$6$rounds=5000$a$uOGKBpJhG73gGiN8eKAUp03bxrn88oHQe3RS3up6q.98i3qZNfohws86LF9YNze8bL9hSMxs.nnvc6UG5bPLM1", "$6$$6QSjyCZ4UTABm7iK56Bu/FSrlxpvZLspm/TLE3/o10bt9Kkf9vk4CzV.eF6R8Xc7oxRO65kpgL.VICoaadDA80", "$2b$04$abcdefghijklmnopqrstuuoD8yw7MmybLKVooaTGGZAt3HXugv2.a", "$2y$05$012345678901234567890u3Wzf3O0hH6FVotkvlXP89813yCsR2T6"]
["", "é" * 40].product(["$1$a", "$5$a", "$6$a", "$2b$04$" + "a" * 22]).map { |password, salt| password.crypt(salt) }
#=> ["$1$a$8CfZSfErbeskipdhZHtvu.", "$5$a$CZ9Csdk0HaS3TQcxgDHTwM2gwOEDCViPn83i6BpFdH.", "$6$a$Z6IPkDduHdwavesVY2NFMpOHkigshxPYdhfLg0D3A7/XFQcso9RV2E8qczyJ2su.dj6RRLaTpvgwN1rZfK0I9.", "$2b$04$aaaaaaaaaaaaaaaaaaaaaOQBfyH82rTbVLl6cfRB1ojVHpH.jtV6G", "$1$a$1Qe65wLe3TfdzzTRGCFM4.", "$5$a$H9f0LEsv4HXoGwwZvyROVki7pYf/70k96KFykyqsiK5", "$6$a$PfbqhELIsUWE5ywRcMDQ6VzHLypOOcOsBH5lbeFlOYlEpxBRQGbQ7euoiX/ky5MQbM8kJOqxmE7BmfAEFmeYA.", "$2b$04$aaaaaaaaaaaaaaaaaaaaaOximh29CGQmahbULmxr5yI0rxu1f/Tj6"]
"a".crypt("a")
#=> raises ArgumentError
"a".crypt("ab") # declines
[SecureRandom.hex.size, SecureRandom.hex(3).size, SecureRandom.base64(4).size, SecureRandom.urlsafe_base64(4).size, SecureRandom.random_number(1), SecureRandom.rand(3..3)]
#=> [32, 6, 8, 6, 0, 3]
[SecureRandom.uuid =~ /\A\h{8}-\h{4}-4\h{3}-[89ab]\h{3}-\h{12}\z/, SecureRandom.alphanumeric(50) =~ /\A[a-zA-Z0-9]{50}\z/, SecureRandom.hex == SecureRandom.hex]
#=> [0, 0, false]
