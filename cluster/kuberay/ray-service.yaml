# Serves a finished run, inside the Kubernetes cluster, at fairray-api-serve-svc:8000.
# Replace REGISTRY and BUCKET. It needs the Secret `fairray` and model-cache.yaml.
apiVersion: ray.io/v1
kind: RayService
metadata:
  name: fairray-api
spec:
  serveConfigV2: |
    http_options: {host: 0.0.0.0, port: 8000}
    applications:
      - name: fairray
        import_path: fairray.serving:build
        route_prefix: /
        args:
          run: s3://BUCKET/runs/paper
          gpu: true
  rayClusterConfig:
    rayVersion: "2.61.0"
    authOptions: {mode: token}  # KubeRay makes the token, in a Secret named after the RayCluster
    enableInTreeAutoscaling: true
    autoscalerOptions: {version: v2, idleTimeoutSeconds: 300}
    headGroupSpec:
      serviceType: ClusterIP
      rayStartParams: {num-cpus: "0", num-gpus: "0"}
      template:
        spec:
          securityContext: &user
            runAsNonRoot: true
            fsGroup: 1000
            fsGroupChangePolicy: OnRootMismatch
          containers:
            - name: ray
              image: &image REGISTRY/fairray:0.1.0
              resources:
                limits: {cpu: "2", memory: 12Gi}
              ports:
                - {name: gcs-server, containerPort: 6379}
                - {name: dashboard, containerPort: 8265}
                - {name: serve, containerPort: 8000}
              envFrom: &secrets
                - secretRef: {name: fairray}
              env: &env
                - {name: HF_HOME, value: /cache/huggingface}
                - {name: FAIRRAY_DATA, value: /cache/data}
                - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
                - {name: VLLM_NO_USAGE_STATS, value: "1"}
                - name: FAIRRAY_API_KEY  # named, so that no pod starts without it
                  valueFrom:
                    secretKeyRef: {name: fairray, key: FAIRRAY_API_KEY}
              volumeMounts:
                - {name: cache, mountPath: /cache}
          volumes:
            - &cache {name: cache, persistentVolumeClaim: {claimName: fairray-cache}}
    workerGroupSpecs:
      - groupName: gpu
        replicas: 0
        minReplicas: 0
        maxReplicas: 4
        rayStartParams: {}
        template:
          spec:
            securityContext: *user
            tolerations:
              - {key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}
            containers:
              - name: ray
                image: *image
                resources:
                  # One GPU a pod, so that the cluster grows and shrinks a replica at a time.
                  limits: {nvidia.com/gpu: 1, cpu: "6", memory: 48Gi}
                envFrom: *secrets
                env: *env
                volumeMounts:
                  - {name: cache, mountPath: /cache}
                  - {name: shm, mountPath: /dev/shm}
            volumes:
              - *cache
              # Ray's object store takes 30% of the pod's memory from here, and vLLM needs some too.
              - {name: shm, emptyDir: {medium: Memory, sizeLimit: 20Gi}}
