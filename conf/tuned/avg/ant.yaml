# @package algo
defaults:
  - /tuned/avg/halfcheetah@_here_
