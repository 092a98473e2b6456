package synth

// Shape is code that has very many of one thing, to show how a compile's time grows.
type Shape struct {
	Name           string
	manifest, data string // repeated, with a number in place of #
}

// Shapes lists the things whose cost should grow in proportion.
var Shapes = []Shape{
	{Name: "resources", manifest: "file { '/srv/#': ensure => file, content => \"# on ${trusted['certname']}\" }\n"},
	{Name: "relationships", manifest: "Notify['hub'] -> notify { 'a#': require => Notify['hub'] } ~> notify { 'b#': }\n"},
	{Name: "collectors", manifest: "@notify { 'n#': tag => 't#' }\nNotify <| tag == 't#' |>\n"},
	{Name: "Hiera keys", manifest: "$v# = lookup('key#')\n", data: "key#: '# in %{facts.datacenter}'\n"},
}

// Write makes an environment with size of the shape's things.
func (s Shape) Write(folder string, size int) error {
	return writeFiles(folder, map[string]string{
		"manifests/site.pp": "notify { 'hub': }\n" + numbered(s.manifest, size),
		"hiera.yaml":        "version: 5\n",
		"data/common.yaml":  "first: 1\n" + numbered(s.data, size),
	})
}
