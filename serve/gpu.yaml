# What a run shipped, on a GPU cluster. It won't start unless the nodes have FAIRRAY_API_KEY set.
#   serve deploy serve/gpu.yaml
http_options: {host: 0.0.0.0, port: 8000}

applications:
  - name: fairray
    import_path: fairray.serving:build
    args:
      run: s3://BUCKET/runs/paper
      gpu: true
      max_replicas: 8
      max_requests: 512
