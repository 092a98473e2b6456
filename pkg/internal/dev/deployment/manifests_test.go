package deployment

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"troupe/pkg/internal/dev/agent"
	"troupe/pkg/internal/dev/testca"

	"go.yaml.in/yaml/v4"

	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/dev/testkit"
)

// An object holds the fields of a Kubernetes object that say what runs.
type object struct {
	Kind     string
	Metadata struct{ Name, Namespace string }
	Data     map[string]string
	Spec     struct {
		Replicas int
		Triggers []struct{ Metadata map[string]string }
		Template struct {
			Spec struct {
				Containers []container
				Volumes    []struct {
					Name      string
					ConfigMap struct{ Name string } `yaml:"configMap"`
					Secret    struct {
						Name string `yaml:"secretName"`
					}
				}
			}
		}
	}
}

type container struct {
	Command, Args []string
	Env           []struct {
		Name, Value string
		From        struct {
			Secret struct{ Key string } `yaml:"secretKeyRef"`
			Field  map[string]string    `yaml:"fieldRef"`
		} `yaml:"valueFrom"`
	}
	Ports []struct {
		Name   string
		Number int `yaml:"containerPort"`
	}
	Mounts []struct {
		Name string
		Path string `yaml:"mountPath"`
	} `yaml:"volumeMounts"`
	Startup   probe `yaml:"startupProbe"`
	Readiness probe `yaml:"readinessProbe"`
	Liveness  probe `yaml:"livenessProbe"`
}

type probe struct {
	Get struct{ Path, Port string } `yaml:"httpGet"`
}

// A cluster runs the manifests' containers as processes. It changes nothing in their arguments,
// variables and files but addresses, which go to loopback, and the paths of their volumes.
type cluster struct {
	t       *testing.T
	objects map[string]*object // by kind and name
	// addresses stand in for "pod:port", and volumes for "pod/volume".
	addresses, volumes map[string]string
}

func newCluster(t *testing.T) *cluster {
	c := &cluster{t, map[string]*object{}, map[string]string{}, map[string]string{}}
	testkit.Need(t, "openssl")
	documents := []string{string(must(exec.Command(testkit.Root(t)+"/deploy/k8s/certificates.sh", "IP:127.0.0.1").Output()))}
	for _, kustomization := range kustomizations {
		documents = append(documents, render(t, kustomization))
	}
	for _, text := range documents {
		for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
			var o object
			if err := decoder.Decode(&o); err == io.EOF {
				break
			} else if err != nil {
				t.Fatal(err)
			}
			if o.Kind == "Secret" {
				o.Metadata.Name = o.Metadata.Namespace + "/" + o.Metadata.Name
			}
			c.objects[o.Kind+"/"+o.Metadata.Name] = &o
		}
	}
	return c
}

func (c *cluster) address(pod string, port int) string {
	key := fmt.Sprint(pod, ":", port)
	if c.addresses[key] == "" {
		c.addresses[key] = pooltest.FreeAddress(c.t)
	}
	return c.addresses[key]
}

func (c *cluster) volume(pod, name string) string {
	if c.volumes[pod+"/"+name] == "" {
		c.volumes[pod+"/"+name] = c.t.TempDir()
	}
	return c.volumes[pod+"/"+name]
}

func (c *cluster) command(owner, pod string) *exec.Cmd {
	spec := c.objects[owner].Spec.Template.Spec
	container := spec.Containers[0]
	pairs := []string{"//nats:4222", "//" + c.address("nats-1", 4222), "//nats.troupe:4222", "//" + c.address("nats-1", 4222)}
	for i := range 3 {
		pairs = append(pairs, fmt.Sprintf("nats-%d.nats-servers:6222", i), c.address(fmt.Sprint("nats-", i), 6222))
	}
	for _, port := range container.Ports {
		pairs = append(pairs, fmt.Sprint("0.0.0.0:", port.Number), c.address(pod, port.Number))
	}
	for _, mount := range container.Mounts {
		pairs = append(pairs, mount.Path, c.volume(pod, mount.Name))
	}
	translate := func(text string) string {
		if text = strings.NewReplacer(pairs...).Replace(text); strings.Contains(text, "0.0.0.0") {
			c.t.Fatalf("%s listens on a port that it does not declare:\n%s", pod, text)
		}
		return text
	}
	for _, volume := range spec.Volumes {
		if volume.Secret.Name != "" {
			for name, content := range c.objects["Secret/"+c.objects[owner].Metadata.Namespace+"/"+volume.Secret.Name].Data {
				writeFile(c.t, path.Join(c.volume(pod, volume.Name), name), string(must(base64.StdEncoding.DecodeString(content))))
			}
		}
		if volume.ConfigMap.Name != "" {
			for name, content := range c.objects["ConfigMap/"+volume.ConfigMap.Name].Data {
				writeFile(c.t, path.Join(c.volume(pod, volume.Name), name), translate(content))
			}
		}
	}
	command := pooltest.Command(c.t, path.Base(container.Command[0]))
	for _, variable := range container.Env {
		value := translate(variable.Value)
		if key := variable.From.Secret.Key; key != "" {
			value = "hunter2" + key
		} else if variable.From.Field["fieldPath"] == "metadata.name" {
			value = pod
		}
		command.Env, pairs = append(command.Env, variable.Name+"="+value), append(pairs, "$("+variable.Name+")", value)
	}
	for _, arg := range slices.Concat(container.Command[1:], container.Args) {
		command.Args = append(command.Args, translate(arg))
	}
	return command
}

func (c *cluster) awaitProbes(owner, pod string) {
	container := c.objects[owner].Spec.Template.Spec.Containers[0]
	passed := 0
	for _, probe := range []probe{container.Startup, container.Readiness, container.Liveness} {
		for _, port := range container.Ports {
			if url := "http://" + c.address(pod, port.Number) + probe.Get.Path; port.Name == probe.Get.Port {
				pooltest.Eventually(c.t, pod+" passes "+probe.Get.Path, func() bool { return get(url) != nil })
				passed++
			}
		}
	}
	if passed < 2 {
		c.t.Errorf("%s has %d probes", pod, passed)
	}
}

// hasConsumer reads the monitoring endpoint, for what a KEDA trigger names.
func (c *cluster) hasConsumer(trigger map[string]string) bool {
	type named struct {
		Name      string
		Streams   []named `json:"stream_detail"`
		Consumers []named `json:"consumer_detail"`
	}
	var report struct {
		Accounts []named `json:"account_details"`
	}
	if err := json.Unmarshal(get("http://"+c.address("nats-0", 8222)+"/jsz?consumers=true&acc="+trigger["account"]), &report); err != nil {
		c.t.Fatal(err)
	}
	find := func(among []named, name string) named {
		if i := slices.IndexFunc(among, func(n named) bool { return n.Name == name }); i >= 0 {
			return among[i]
		}
		return named{}
	}
	return find(find(find(report.Accounts, trigger["account"]).Streams, trigger["stream"]).Consumers, trigger["consumer"]).Name != ""
}

// wantTLS checks what the servers say of their connections, and that the certificate has the names that loopback stands for.
func (c *cluster) wantTLS() {
	var server struct {
		Required bool `json:"tls_required"`
		Routes   int
		Cluster  struct {
			Required bool `json:"tls_required"`
			Verified bool `json:"tls_verify"`
		}
	}
	if err := json.Unmarshal(get("http://"+c.address("nats-0", 8222)+"/varz"), &server); err != nil {
		c.t.Fatal(err)
	}
	if !server.Required || !server.Cluster.Required || !server.Cluster.Verified || server.Routes == 0 {
		c.t.Errorf("the server's TLS is %+v", server)
	}
	block, _ := pem.Decode(must(base64.StdEncoding.DecodeString(c.objects["Secret/troupe/troupe-tls"].Data["tls.crt"])))
	certificate, hosts := must(x509.ParseCertificate(block.Bytes)), 0
	for _, o := range c.objects {
		for _, found := range natsHost.FindAllStringSubmatch(fmt.Sprint(o.Spec.Template.Spec.Containers), -1) {
			if err := certificate.VerifyHostname(found[1]); err != nil {
				c.t.Error(err)
			}
			hosts++
		}
	}
	if hosts < 7 {
		c.t.Errorf("the manifests name only %d addresses", hosts)
	}
	// A client that does not know the authority gives no password.
	finish(c.t, dispatcher(c.t, "status", "--nats=nats://"+c.address("nats-1", 4222), "--user=dispatcher", "--wait=1s"), 2, "certificate")
}

var natsHost = regexp.MustCompile(`[/@]([\w.-]+):[46]222`)

func TestManifestsRun(t *testing.T) {
	t.Parallel()
	const servers, workers = "StatefulSet/nats", "Deployment/troupe-worker"
	c := newCluster(t)
	// All start at once, as they do in a cluster.
	worker := pooltest.Start(t, c.command(workers, "worker-0"))
	for i := range c.objects[servers].Spec.Replicas {
		pooltest.Start(t, c.command(servers, fmt.Sprint("nats-", i)))
	}
	finish(t, c.command("Job/troupe-init", "init"), 0, "is ready")
	for i := range 3 {
		c.awaitProbes(servers, fmt.Sprint("nats-", i))
	}
	c.awaitProbes(workers, "worker-0")
	if trigger := c.objects["ScaledObject/troupe-worker"].Spec.Triggers[0].Metadata; !c.hasConsumer(trigger) {
		t.Errorf("the server does not report the consumer of %v", trigger)
	}
	c.wantTLS()
	fleet := newFleet(t, c.volume("compile", "fleet"), 10, plainSite)
	finish(t, c.command("Job/troupe-compile", "compile"), 0, "")
	if count := fleet.wantCatalogs(t); count != 10 {
		t.Errorf("there are %d catalogs", count)
	}
	for line := range strings.Lines(worker.Output()) {
		if !json.Valid([]byte(line)) || strings.Contains(line, "hunter2") {
			t.Errorf("the worker logged %s", line)
		}
	}

	t.Run("serving", func(t *testing.T) {
		const owner, pod = "Deployment/troupe-serve", "serve-0"
		c.objects["Secret/troupe/troupe-ssl"] = &object{} // the user's to supply
		ca := testca.New(testca.QuickKey)
		if err := ca.WriteSSLDir(c.volume(pod, "ssl"), ca.Issue("troupe", testca.QuickKey())); err != nil {
			t.Fatal(err)
		}
		writeFile(t, c.volume(pod, "code")+"/environments/production/manifests/site.pp", "notify { 'served': }")
		pooltest.Start(t, c.command(owner, pod))
		c.awaitProbes(owner, pod)
		web := agent.Simulate("web", "https://"+c.address(pod, 8140), ca.Client(ca.Issue("web", testca.QuickKey())))
		if answer := must(web.Catalog(t.Context(), agent.CatalogForm("web", "production", []byte("{}")))); !strings.Contains(string(answer.Body), `"served"`) {
			t.Errorf("got %d: %s", answer.Status, answer.Body)
		}
	})

	t.Run("with Puppet", func(t *testing.T) {
		version := finish(t, exec.Command(testkit.Need(t, "puppet"), "--version"), 0, "")
		pooltest.Start(t, c.command(workers+"-puppet", "puppet-0"))
		c.awaitProbes(workers+"-puppet", "puppet-0")
		command := c.command("Job/troupe-compile", "compile")
		command.Args = append(command.Args, "--engine=puppet", "--puppet="+version[:1], "--node=n1", "--report=json")
		finish(t, command, 0, `"puppet-0"`)
		fleet.wantCatalogs(t)
	})
}
