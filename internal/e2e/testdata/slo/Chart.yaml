apiVersion: v2
name: slo
version: 0.1.0
