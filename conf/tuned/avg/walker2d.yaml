# @package algo
defaults:
  - /tuned/avg/hopper@_here_
