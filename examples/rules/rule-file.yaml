# A Prometheus rule file, pasted under forProvider. All clusters share one copy.
# It chooses its ruler namespace, so with tenancy it needs a trusted namespace.
apiVersion: slo.m.crossplane.io/v1alpha1
kind: RuleNamespace
metadata:
  name: nodes
spec:
  forProvider:
    groups:
      - name: disks
        rules:
          - record: instance:disk_free:ratio
            expr: node_filesystem_avail_bytes / node_filesystem_size_bytes
          - alert: DiskAlmostFull
            expr: instance:disk_free:ratio < 0.05
            for: 30m
            labels: {severity: warning}
