# The team's name, which its contact point and route take.
team: payments
# Where its alerts go. A webhook's URL often holds a token, so it goes in a Secret.
webhook: https://hooks.example.org/payments
# The ClusterProviderConfig to use.
config: default
