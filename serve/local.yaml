# What a run shipped, on loopback and on the CPU.
#   serve run serve/local.yaml
http_options: {host: 127.0.0.1, port: 8000}

applications:
  - name: fairray
    import_path: fairray.serving:build
    args:
      run: runs/quickstart  # or an export
