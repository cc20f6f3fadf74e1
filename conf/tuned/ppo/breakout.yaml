# @package algo
defaults:
  - /tuned/ppo/pong@_here_
