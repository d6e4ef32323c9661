apiVersion: apiextensions.crossplane.io/v1alpha1
kind: ManagedResourceActivationPolicy
metadata:
  name: configuration-slo
spec:
  activate: ["*.slo.m.crossplane.io"]
