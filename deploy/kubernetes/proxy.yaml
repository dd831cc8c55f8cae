apiVersion: apps/v1
kind: Deployment
metadata:
  name: roadlens-proxy
spec:
  replicas: 2
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: roadlens
      app.kubernetes.io/component: proxy
  template:
    metadata:
      labels: *labels
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: proxy
          image: roadlens-proxy
          env:
            - name: NAMESPACE
              valueFrom: {fieldRef: {fieldPath: metadata.namespace}}
            # HAProxy's resolver uses no search domains.
            - name: ROADLENS_REPLICAS
              value: roadlens-replicas.$(NAMESPACE).svc.cluster.local:50051
            - name: ROADLENS_PROXY_TLS
              value: /secrets/tls
            - name: ROADLENS_REPLICA_TLS_NAME
              value: roadlens-replicas
          ports:
            - {name: grpc, containerPort: 50051}
          readinessProbe:
            tcpSocket: {port: grpc}
            periodSeconds: 2
          livenessProbe:
            tcpSocket: {port: grpc}
          resources:
            requests: {cpu: "1", memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tls, mountPath: /secrets/tls, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: roadlens-tls, defaultMode: 0440}
---
# What clients connect to.
apiVersion: v1
kind: Service
metadata:
  name: roadlens
spec:
  # Two proxies may number the replicas differently, so a client keeps to one.
  sessionAffinity: ClientIP
  selector:
    app.kubernetes.io/name: roadlens
    app.kubernetes.io/component: proxy
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: roadlens-proxy
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: roadlens
      app.kubernetes.io/component: proxy
