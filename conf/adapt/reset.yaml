name: reset
response: reset
