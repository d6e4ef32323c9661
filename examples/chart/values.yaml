# The percentage of requests that should succeed.
target: 99.9
