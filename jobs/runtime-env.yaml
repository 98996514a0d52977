# From the top of a clone:
#   ray job submit --runtime-env jobs/runtime-env.yaml -- python jobs/run.py paper --out s3://…
# The cluster needs fairray's dependencies. fairray itself goes with the job.
working_dir: .

# Nothing is uploaded but what is let back in, so runs and weights that lie around stay here.
excludes:
  - /[!.]*  # a plain /* would match the folder itself
  - /.?*
  - "!/fairray"
  - "!/fairray/**"
  - "!/configs"
  - "!/configs/**"
  - "!/jobs"
  - "!/jobs/**"
  - "!/constraints.txt"
  - "*.pyc"
  # Your own recipes and data: in inputs/, or at the top.
  - "!/inputs"
  - "!/inputs/**"
  - "!/*.yaml"
  - "!/*.jsonl"
  - "!/*.json"
  - "!/*.csv"
  - "!/*.tsv"
  - "!/*.parquet"

env_vars:
  # After `ray job stop`, the seconds in which a run saves its rows and lets go of its folder.
  RAY_JOB_STOP_WAIT_TIME_S: "30"
