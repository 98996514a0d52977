# A cluster on AWS, for `ray up`. It holds no GPU while idle.
# Replace REGISTRY (an ECR registry in this region) and AMI_ID, and make the two instance profiles.
cluster_name: fairray
auth_mode: token  # `ray up` copies your ~/.ray/auth_token to the nodes, and makes one if need be
max_workers: 2
idle_timeout_minutes: 5

provider:
  type: aws
  region: us-west-2
  cache_stopped_nodes: false  # a stopped node's disk is still billed
auth: {ssh_user: ubuntu}

docker:
  image: REGISTRY/fairray:0.1.0
  container_name: fairray
  run_options:
    - --ulimit nofile=65536:65536
    - --volume fairray-cache:/cache
  worker_run_options: [--gpus all]

head_node_type: head
available_node_types:
  head:
    resources: {CPU: 0}
    node_config:
      InstanceType: m6i.xlarge
      # Ubuntu with Docker, the AWS CLI, NVIDIA's container toolkit and a driver for CUDA 13.
      # Ray's default image is too old.
      ImageId: &ami AMI_ID
      # Runs EC2 instances, passes them the workers' role, reads ECR, and uses the bucket.
      IamInstanceProfile: {Name: fairray-head}
      BlockDeviceMappings: &disk
        - {DeviceName: /dev/sda1, Ebs: {VolumeSize: 300, VolumeType: gp3, Encrypted: true}}
  gpu:
    min_workers: 0
    max_workers: 2
    resources: {CPU: 48, GPU: 4}
    node_config:
      InstanceType: g6e.12xlarge  # four L40S of 48 GB
      ImageId: *ami
      IamInstanceProfile: {Name: fairray-worker}  # reads ECR, and uses the bucket
      BlockDeviceMappings: *disk

# NAME=VALUE lines for HF_TOKEN, OPENAI_API_KEY and WANDB_API_KEY. The file may be empty.
file_mounts:
  ~/secrets.env: ~/.config/fairray/secrets.env

initialization_commands:
  - aws ecr get-login-password --region us-west-2 | docker login -u AWS --password-stdin REGISTRY

# Left out, these would be Ray's defaults, which install packages over the image's.
setup_commands: []
head_setup_commands: []

# The dashboard is on loopback: `ray dashboard` reaches it through SSH.
head_start_ray_commands:
  - ray stop
  - >-
    set -a; source ~/secrets.env; set +a;
    RAY_enable_autoscaler_v2=1 RAY_JOB_STOP_WAIT_TIME_S=30
    ray start --head --port=6379 --num-cpus=0 --dashboard-host=127.0.0.1 --disable-usage-stats
    --autoscaling-config=~/ray_bootstrap_config.yaml
worker_start_ray_commands:
  - ray stop
  - >-
    set -a; source ~/secrets.env; set +a;
    ray start --address=$RAY_HEAD_IP:6379 --disable-usage-stats
