# Health checks for Flux 2.5 or later. Repeat the entry for each kind that you use.
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata:
  name: slos
spec:
  interval: 10m
  path: ./slos
  prune: true
  wait: true
  sourceRef: {kind: GitRepository, name: flux-system}
  healthCheckExprs:
    - &check
      apiVersion: slo.m.crossplane.io/v1alpha1
      kind: ServiceLevelObjective
      current: >-
        status.conditions.exists(c, c.type == 'Ready' && c.status == 'True' &&
          (!has(c.observedGeneration) || c.observedGeneration == metadata.generation))
      failed: >-
        status.conditions.exists(c, c.type in ['Ready', 'Working'] &&
          c.reason in ['Invalid', 'Rejected', 'Conflict', 'Unauthorized', 'ConfigError'] &&
          (!has(c.observedGeneration) || c.observedGeneration == metadata.generation))
    - <<: *check
      apiVersion: platform.slo.crossplane.io/v1alpha1
      kind: ServiceLevelClaim
