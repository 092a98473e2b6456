# Servers for agents, to apply beside base, keda or hpa. See docs/serving.md. You supply:
#   - the claim troupe-code, which r10k deploys to, with environments/ in it;
#   - a certificate called troupe that has the balancer's name, in the secret troupe-ssl:
#       kubectl -n troupe create secret generic troupe-ssl --from-file ca.pem --from-file crl.pem \
#         --from-file cert.pem --from-file key.pem
#     Update it when the list of revocations changes. The servers need no restart;
#   - troupe.yaml, with your upstream, puppetdb and the rest.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: troupe
resources:
  - deployment.yaml
  - service.yaml
  - policies.yaml
configMapGenerator:
  - name: troupe-serve
    files: [troupe.yaml]
