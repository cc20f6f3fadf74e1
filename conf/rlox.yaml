defaults:
  - _self_
  - algo: avg
  - env: halfcheetah
  # Published settings for a pair of algorithm and task. The command line overrides them.
  - optional tuned: ${algo}/${env}
  - regime: stationary
  - adapt: none
  - detector: default
  - cluster: local
  - search: none
  - study: none
  - override hydra/sweeper: rlox
  - override hydra/job_logging: none
  - override hydra/hydra_logging: none

seed: 0
steps: 1_000_000          # environment steps in all; raise it to extend a run
device: cpu               # or cuda, for the batch agents and the autograd engine
threads: 1                # more makes small networks slower
run_dir: null             # null: a new folder under outputs/runs; a folder with the same config resumes
cache_dir: outputs/cache  # trunks; on a cluster, a folder that the nodes share; null: no cache
allow_code_change: false  # resume or skip a run although the training source has changed

# An option of these two groups gives only what it changes.
regime:
  name: stationary
  shift: null     # the shift that makes regime B, with size and targets; or {_target_: my_module.MyShift}
  pattern: null   # the order of the regimes, such as ABA, where A is nominal; null: AB, or A if there is no B
  cycle: false    # start the pattern again after its last regime
  first: 500_000  # the step of the first shift
  every: 200_000  # the length of each later phase
  ramp: 0         # spread each change over this many steps
  jitter: 0       # move each shift by up to this many steps, either way, drawn from the seed
  size: null
  targets: null   # which entries, actuators, bodies or attributes
  regimes: {}     # by label, a list of shifts, as in {B: [{shift: mass, size: 2}, {shift: wind}]}

adapt:
  name: none
  response: null      # an option of this group, or {_target_: my_module.MyResponse}
  parts: [obs_stats]  # what it acts on
  trigger: oracle     # oracle, detector, at, periodic, random, start, or {_target_: my_module.MyTrigger}
  delay: 0            # oracle: steps after each true shift
  at: []              # at: the steps
  every: null         # periodic: the period; random: the mean gap
  rules: []           # more pairs of trigger and response, each with the keys above

log:
  window_steps: 1000      # steps in a row of metrics.csv
  checkpoint_seconds: 30
  progress: true
  diagnostics: true       # the learner's columns in metrics.csv
  alarms: false           # log the change detector's alarms also where no trigger listens to it
  probes: []              # dearer columns: kl, rank, gradient_variance, regime_returns, obs_entries
  probe_steps: 10_000     # how often rank, gradient_variance and regime_returns are measured

wandb:
  mode: ${oc.env:WANDB_MODE,offline}  # offline, online or disabled
  project: ${oc.env:WANDB_PROJECT,rlox}
  entity: null
  group: null
  name: null
  tags: []

hydra:
  output_subdir: null
  sweep:
    dir: ""  # empty: a new folder under outputs/sweeps; a folder that is used again skips and resumes
  help:
    template: |
      rlox-run: train a reinforcement-learning agent.

        rlox-run algo=avg env=hopper seed=1 steps=1e6 algo.pnorm=false
        rlox-run env=gym env.id=my_package:MyRobot-v0 +env.kwargs.level=2
        rlox-run run_dir=outputs/runs/long steps=1e7    (the same command again resumes)
        rlox-run -m 'seed=range(10)' algo.pnorm=true,false hydra.sweep.dir=outputs/sweeps/pnorm

      --config-dir DIR adds your own config files. --cfg job prints the config and stops.

      == Groups (group=option) ==

      $APP_CONFIG_GROUPS
      == Settings (key=value) ==

      $CONFIG
