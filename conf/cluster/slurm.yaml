# @package _global_
defaults:
  - override /hydra/launcher: submitit_slurm

cluster:
  name: slurm
  partition: null
  account: null
  qos: null
  minutes: 180      # a job that runs out of time saves, requeues and goes on
  requeues: 100     # how often it may do so
  memory_gb: 2
  gpus: null
  setup: []         # shell lines to run before each job, such as 'module load cuda'
  array_size: null  # jobs in an array; null: the cluster's limit
  jobs: 256         # jobs of one array that may run at a time
  detach: false     # submit, and return at once
  poll_seconds: 10  # between calls to squeue

hydra:
  # Otherwise a command without -m would train on the login node.
  mode: MULTIRUN
  launcher:
    name: rlox
    stderr_to_stdout: true
    partition: ${cluster.partition}
    account: ${cluster.account}
    qos: ${cluster.qos}
    timeout_min: ${cluster.minutes}
    max_num_timeout: ${cluster.requeues}
    mem_gb: ${cluster.memory_gb}
    gpus_per_node: ${cluster.gpus}
    setup: ${cluster.setup}
    array_parallelism: ${cluster.jobs}
