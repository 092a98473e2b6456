package deployment

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"encoding/pem"
	"flag"
	"fmt"
	"net"
	"os/exec"
	"strings"
	"testing"
	"time"

	"troupe/pkg/internal/dev/pooltest"
	"troupe/pkg/internal/dev/testkit"
)

var kedaDefinition = flag.String("keda", "testdata/scaledobject.yaml", "the file that defines a ScaledObject")

var kustomizations = []string{"base", "keda", "hpa", "puppet", "dispatcher", "serve"}

func render(t *testing.T, kustomization string) string {
	t.Helper()
	command := exec.Command(testkit.Need(t, "kubectl"), "kustomize", testkit.Root(t)+"/deploy/k8s/"+kustomization)
	return finish(t, command, 0, "kind:")
}

// startAPIServer returns a function that runs kubectl against it, and against no other cluster.
func startAPIServer(t *testing.T) (kubectl func(input string, args ...string) (string, error)) {
	folder, store, peer, address := t.TempDir(), "http://"+pooltest.FreeAddress(t), "http://"+pooltest.FreeAddress(t), pooltest.FreeAddress(t)
	client, etcd, apiServer := testkit.Need(t, "kubectl"), testkit.Need(t, "etcd"), testkit.Need(t, "kube-apiserver")
	key := must(x509.MarshalECPrivateKey(must(ecdsa.GenerateKey(elliptic.P256(), rand.Reader))))
	token := rand.Text()
	writeFile(t, folder+"/key", string(pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: key})))
	writeFile(t, folder+"/tokens", token+",test,test,system:masters\n")
	writeFile(t, folder+"/kubeconfig", fmt.Sprintf(`{apiVersion: v1, kind: Config, current-context: test,
  clusters: [{name: test, cluster: {server: "https://%s", certificate-authority: %q}}],
  users: [{name: test, user: {token: %s}}], contexts: [{name: test, context: {cluster: test, user: test}}]}`,
		address, folder+"/apiserver.crt", token))
	pooltest.Start(t, exec.Command(etcd, "--data-dir", folder+"/etcd", "--listen-client-urls", store, "--advertise-client-urls", store,
		"--listen-peer-urls", peer, "--initial-advertise-peer-urls", peer, "--initial-cluster", "default="+peer))
	host, port, _ := net.SplitHostPort(address)
	pooltest.Start(t, exec.Command(apiServer, "--etcd-servers", store, "--bind-address", host, "--advertise-address", host, "--secure-port", port,
		"--cert-dir", folder, "--token-auth-file", folder+"/tokens", "--service-account-issuer", "https://"+address,
		"--service-account-key-file", folder+"/key", "--service-account-signing-key-file", folder+"/key",
		"--service-cluster-ip-range", "10.0.0.0/24", "--endpoint-reconciler-type", "none"))
	kubectl = func(input string, args ...string) (string, error) {
		command := exec.Command(client, append([]string{"--kubeconfig", folder + "/kubeconfig", "--cache-dir", folder + "/cache"}, args...)...)
		command.Stdin = strings.NewReader(input)
		output, err := command.CombinedOutput()
		return string(output), err
	}
	pooltest.Eventually(t, "the API server is ready", func() bool {
		time.Sleep(time.Second)
		_, err := kubectl("", "get", "--raw", "/readyz")
		return err == nil
	})
	return kubectl
}

func TestAPIServerAcceptsTheManifests(t *testing.T) {
	t.Parallel()
	kubectl := startAPIServer(t)
	for _, args := range [][]string{
		{"create", "-f", testkit.Root(t) + "/deploy/k8s/base/namespace.yaml", "--save-config", "-f", *kedaDefinition},
		{"create", "-f", testkit.Root(t) + "/deploy/k8s/puppet/namespace.yaml", "--save-config"},
		{"wait", "--for=condition=established", "crd/scaledobjects.keda.sh"},
	} {
		if output, err := kubectl("", args...); err != nil {
			t.Fatal(output)
		}
	}
	// The namespace's labels make the server warn of a pod that breaks the restricted profile.
	validate := func(manifests string) (string, error) {
		return kubectl(manifests, "apply", "--dry-run=server", "--validate=strict", "--warnings-as-errors", "-f", "-")
	}
	for _, kustomization := range kustomizations {
		if output, err := validate(render(t, kustomization)); err != nil {
			t.Errorf("%s:\n%s", kustomization, output)
		}
	}
	for right, wrong := range map[string]string{
		"runAsNonRoot: true": "runAsNonRoot: false", "readinessProbe": "readyProbe", "pollingInterval": "pollInterval",
	} {
		if _, err := validate(strings.ReplaceAll(render(t, "keda"), right, wrong)); err == nil {
			t.Errorf("the server accepts %q as well", wrong)
		}
	}
}
