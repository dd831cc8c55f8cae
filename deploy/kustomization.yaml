# Replicas behind the proxy, at roadlens:50051. Run make-secrets.sh first.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization

resources:
  - kubernetes/server.yaml
  - kubernetes/proxy.yaml

# Their names end in a hash, so that changing a secret rolls the pods.
secretGenerator:
  - name: roadlens-tls
    type: kubernetes.io/tls
    files: [secrets/tls.crt, secrets/tls.key, secrets/ca.crt]
  - name: roadlens-token
    files: [secrets/token]

# Give each a newName in your registry.
images:
  - {name: roadlens-server, newTag: 0.1.0}
  - {name: roadlens-proxy, newTag: 0.1.0}
