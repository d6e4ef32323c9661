# One team's branch: pages at any time, and tickets except at weekends.
apiVersion: slo.m.crossplane.io/v1alpha1
kind: NotificationRoute
metadata:
  name: billing
spec:
  forProvider:
    route:
      matchers: ['team="billing"']
      receiverRef: {name: billing-tickets}
      routes:
        - matchers: ['severity="critical"']
          receiverRef: {name: billing-pager}
        # Timings are not inherited, so each route names its own.
        - muteTimings: [billing-weekend]
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ContactPoint
metadata:
  name: billing-pager
spec:
  forProvider:
    integrations:
      - type: webhook
        secretSettings:
          url: {name: billing-pager, key: url}
---
apiVersion: v1
kind: Secret
metadata:
  name: billing-pager
stringData:
  url: https://pager.example.org/hooks/replace-me
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ContactPoint
metadata:
  name: billing-tickets
spec:
  forProvider:
    integrations:
      - type: webhook
        settings: {url: "https://tickets.example.org/billing"}
        disableResolveMessage: true
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: MuteTiming
metadata:
  name: billing-weekend
spec:
  forProvider:
    intervals:
      - weekdays: [saturday, sunday]
        location: Europe/Berlin
