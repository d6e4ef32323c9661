apiVersion: v2
name: team
description: A team's contact point, and the route that sends it the team's alerts
version: 0.1.0
