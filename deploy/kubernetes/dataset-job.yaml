# Records one dataset on eight pods, as docs/datasets.md explains. Each pod takes every eighth
# episode, a replacement resumes its shard, and the last to finish writes annotations.json.
apiVersion: v1
kind: ConfigMap
metadata:
  name: roadlens-dataset-rig
data:
  rig.toml: |
    version = 1

    [cameras.front]
    x = 1.9
    z = 1.7
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: roadlens-dataset
spec:
  # The storage class must honour file locks between nodes, as NFS 4 and CephFS do.
  accessModes: [ReadWriteMany]
  resources:
    requests:
      storage: 20Gi  # Size it with --estimate and no --shard.
---
apiVersion: batch/v1
kind: Job
metadata:
  name: roadlens-dataset
spec:
  completionMode: Indexed
  completions: 8  # The N of --shard.
  parallelism: 8
  backoffLimit: 16
  podFailurePolicy:
    rules:
      # An evicted or preempted pod is not a failure.
      - action: Ignore
        onPodConditions:
          - type: DisruptionTarget
            status: "True"
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: dataset
          image: roadlens-tools:latest
          imagePullPolicy: IfNotPresent
          args:
            - dataset
            - demo  # Or maps on the volume, such as /data/maps/Town03.xodr.
            - --rig=/rig/rig.toml
            - --out=/data/dataset
            - --seeds=1-40
            - --weathers=ClearNoon,WetSunset,ClearNight
            - --samples=100
            - --shard=$(SHARD)/8
            - --threads=2
          env:
            - name: SHARD
              valueFrom:
                fieldRef:
                  fieldPath: metadata.annotations['batch.kubernetes.io/job-completion-index']
          resources:
            requests:
              cpu: "2"
              memory: 2Gi
            limits:
              memory: 2Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: rig, mountPath: /rig, readOnly: true}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: data
          persistentVolumeClaim:
            claimName: roadlens-dataset
        - name: rig
          configMap:
            name: roadlens-dataset-rig
        - name: tmp
          emptyDir: {}
