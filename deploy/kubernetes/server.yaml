apiVersion: apps/v1
kind: Deployment
metadata:
  name: roadlens-server
spec:
  # The autoscaler owns the number of replicas.
  selector:
    matchLabels: &labels
      app.kubernetes.io/name: roadlens
      app.kubernetes.io/component: server
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: *labels
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9090"
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      # Longer than --drain_s.
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector: {matchLabels: *labels}
      containers:
        - name: server
          image: roadlens-server
          args:
            - --tls_cert=/secrets/tls/tls.crt
            - --tls_key=/secrets/tls/tls.key
            - --token_file=/secrets/token/token
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: health, containerPort: 50052}
            - {name: metrics, containerPort: 9090}
          startupProbe:
            grpc: {port: 50052, service: liveness}
            periodSeconds: 1
            failureThreshold: 60
          livenessProbe:
            grpc: {port: 50052, service: liveness}
            timeoutSeconds: 5
          readinessProbe:
            grpc: {port: 50052, service: roadlens.v1.SensorService}
            periodSeconds: 2
            timeoutSeconds: 2
          # The server sizes its pool and its memory from the limits.
          resources:
            requests: {cpu: "4", memory: 8Gi}
            limits: {cpu: "4", memory: 8Gi}
          securityContext:
            readOnlyRootFilesystem: true
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: tls, mountPath: /secrets/tls, readOnly: true}
            - {name: token, mountPath: /secrets/token, readOnly: true}
      volumes:
        - name: tls
          secret: {secretName: roadlens-tls, defaultMode: 0440}
        - name: token
          secret: {secretName: roadlens-token, defaultMode: 0440}
---
# Headless: its name gives the proxy the address of each ready replica.
apiVersion: v1
kind: Service
metadata:
  name: roadlens-replicas
spec:
  clusterIP: None
  selector:
    app.kubernetes.io/name: roadlens
    app.kubernetes.io/component: server
  ports:
    - {name: grpc, port: 50051, targetPort: grpc}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: roadlens-server
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: roadlens-server}
  minReplicas: 2
  maxReplicas: 16
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 70}
  behavior:
    # The clients of a removed replica must build their towns again elsewhere.
    scaleDown:
      stabilizationWindowSeconds: 600
      policies:
        - {type: Pods, value: 1, periodSeconds: 120}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: roadlens-server
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: roadlens
      app.kubernetes.io/component: server
