# From the repository's root: docker build -f cluster/Dockerfile -t REGISTRY/fairray:0.1.0 .

# vLLM's wheel is built for CUDA 13. `devel` has nvcc, with which FlashInfer compiles its kernels.
FROM nvidia/cuda:13.0.2-devel-ubuntu24.04

# Triton compiles against Python's headers at run time. KubeRay probes a Serve worker with wget.
# The cluster launcher sets nodes up with ssh and rsync.
RUN apt-get update \
    && DEBIAN_FRONTEND=noninteractive apt-get install --yes --no-install-recommends \
        build-essential ca-certificates openssh-client python3-dev python3-venv rsync wget \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m venv /opt/venv
ENV PATH=/opt/venv/bin:$PATH

# The gigabytes go in a layer that outlasts a change to fairray. The AWS autoscaler needs boto3.
WORKDIR /src
RUN --mount=source=constraints.txt,target=constraints.txt \
    pip install --no-cache-dir -c constraints.txt vllm deepspeed "ray[serve]" boto3
RUN --mount=target=. \
    pip install --no-cache-dir -c constraints.txt ".[gpu,wandb]"

ENV HOME=/home/ubuntu \
    HF_HOME=/cache/huggingface \
    FAIRRAY_DATA=/cache/data \
    RAY_USAGE_STATS_ENABLED=0 \
    VLLM_NO_USAGE_STATS=1
RUN install -d -o 1000 -g 1000 /app /cache $HOME/.ray

# The base image's `ubuntu`. Kubernetes can only tell from a number that it isn't root, and the
# launcher's files arrive owned by the host's user 1000.
USER 1000:1000
# Without this file a head asks the cloud metadata address which cloud it is on, even with usage
# statistics off. The launcher replaces it with its own.
RUN echo '{}' > $HOME/ray_bootstrap_config.yaml
WORKDIR /app
COPY jobs jobs
