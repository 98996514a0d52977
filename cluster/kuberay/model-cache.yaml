# Models and benchmark files, downloaded once for every pod and kept while the workers are gone.
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: fairray-cache
spec:
  # Pods on different nodes share it, which a block disk can't do. Name a class of shared file
  # system (EFS, Filestore, Azure Files, NFS) on which user 1000 may write.
  storageClassName: STORAGE_CLASS
  accessModes: [ReadWriteMany]
  resources:
    requests: {storage: 200Gi}
