# A standing cluster for `ray job submit`. It holds no GPU while idle.
# Replace REGISTRY. It needs the Secret `fairray` and model-cache.yaml.
apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: fairray-ray
spec:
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
              limits: {cpu: "2", memory: 12Gi}  # the driver takes 4 GB, beside Ray's own
            envFrom: &secrets
              - secretRef: {name: fairray}
            env: &env
              - {name: HF_HOME, value: /cache/huggingface}
              - {name: FAIRRAY_DATA, value: /cache/data}
              - {name: RAY_USAGE_STATS_ENABLED, value: "0"}
              - {name: VLLM_NO_USAGE_STATS, value: "1"}
              - {name: RAY_JOB_STOP_WAIT_TIME_S, value: "30"}  # time for a run to stop cleanly
            volumeMounts:
              - {name: cache, mountPath: /cache}
        volumes:
          - &cache {name: cache, persistentVolumeClaim: {claimName: fairray-cache}}
  workerGroupSpecs:
    - groupName: gpu
      replicas: 0
      minReplicas: 0
      maxReplicas: 2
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
                # One pod holds all the training workers, so they start together on one machine.
                limits: {nvidia.com/gpu: 4, cpu: "32", memory: 160Gi}
              envFrom: *secrets
              env: *env
              volumeMounts:
                - {name: cache, mountPath: /cache}
                - {name: shm, mountPath: /dev/shm}
          volumes:
            - *cache
            # Ray's object store takes 30% of the pod's memory from here, and NCCL needs some too.
            - {name: shm, emptyDir: {medium: Memory, sizeLimit: 64Gi}}
