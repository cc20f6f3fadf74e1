# @package algo
defaults:
  - /tuned/a2c/pong@_here_
