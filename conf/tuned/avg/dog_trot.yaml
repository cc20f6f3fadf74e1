# @package algo
defaults:
  - /tuned/avg/dog_walk@_here_
