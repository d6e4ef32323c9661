# A purchase needs both the search of availability.yaml and the orders of calendar.yaml.
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ServiceLevelObjective
metadata:
  name: purchase
spec:
  forProvider:
    target: 99.5
    indicator:
      composite:
        mode: All
        parts: [{name: search}, {name: orders}]
