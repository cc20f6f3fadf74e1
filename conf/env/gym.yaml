name: gym
id: ???             # a Gymnasium id; my_package:MyRobot-v0 imports my_package first
kwargs: {}          # for gym.make, as in +env.kwargs.max_episode_steps=500
action_map: affine  # affine stretches the agent's [-1, 1] over the action box; clip only clips to it
