# Alerts on the provider itself. Scrape port 8080 of its pod. The ruler goes on
# evaluating them while the provider is down.
apiVersion: slo.m.crossplane.io/v1alpha1
kind: RuleGroup
metadata:
  name: provider-slo
spec:
  forProvider:
    labels: {severity: warning}
    rules:
      - alert: ProviderSLOGone
        expr: |
          max by (cluster) (present_over_time(provider_slo_repairs_total[6h]))
          unless max by (cluster) (provider_slo_repairs_total)
        for: 10m
        annotations:
          summary: The provider in {{ $labels.cluster }} has stopped reporting, so edits and repairs may have stopped too
      - alert: ProviderSLOObjectsNotReady
        expr: |
          sum by (cluster, gvk) (
            crossplane_managed_resource_exists{gvk=~"slo.m.crossplane.io/.*"}
            - crossplane_managed_resource_ready{gvk=~"slo.m.crossplane.io/.*"}
          ) > 0
        for: 15m
        annotations:
          summary: "{{ $value }} of {{ $labels.gvk }} in {{ $labels.cluster }} are not Ready; kubectl get managed -A says why"
      - alert: ProviderSLOBackendFailing
        expr: |
          sum by (cluster, backend) (rate(provider_slo_backend_requests_total{code=~"none|3..|401|403|429|5.."}[10m]))
          / sum by (cluster, backend) (rate(provider_slo_backend_requests_total[10m])) > 0.2
        for: 10m
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests from {{ $labels.cluster }} to the {{ $labels.backend }} fail"
      - alert: ProviderSLOKeepsRepairing
        expr: sum by (cluster) (increase(provider_slo_repairs_total[30m])) > 10
        for: 30m
        annotations:
          summary: Something keeps changing what {{ $labels.cluster }} owns; look for another tool on the same groups or tree
      - alert: ProviderSLOWritesCollide
        expr: sum by (cluster) (increase(provider_slo_conflicts_total{reason="Overwritten"}[30m])) > 10
        for: 30m
        annotations:
          summary: Writes from {{ $labels.cluster }} keep being overwritten; set spec.lock in every cluster's config
      - alert: ProviderSLOClusterNameReused
        expr: sum by (cluster) (increase(provider_slo_conflicts_total{reason="ClusterName"}[1h])) > 0
        annotations:
          summary: Another cluster uses the name of {{ $labels.cluster }}; give each its own spec.cluster.name
      - alert: ProviderSLOLockUnavailable
        expr: sum by (cluster) (increase(provider_slo_lock_wait_seconds_count{granted="false"}[10m])) > 0
        for: 15m
        annotations:
          summary: "{{ $labels.cluster }} cannot take the lock, so it writes nothing"
