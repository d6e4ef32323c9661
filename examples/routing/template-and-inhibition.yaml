# The text of one team's chat messages, and a rule that spares it an SLO's ticket while that SLO pages.
apiVersion: slo.m.crossplane.io/v1alpha1
kind: NotificationTemplate
metadata:
  name: billing.tmpl
spec:
  forProvider:
    template: |
      {{ define "billing.title" }}[{{ .Status }}] {{ .CommonLabels.slo }}{{ end }}
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ContactPoint
metadata:
  name: billing-chat
spec:
  forProvider:
    integrations:
      - type: slack
        settings:
          api_url: https://chat.example.org/hooks/replace-me
          title: '{{ template "billing.title" . }}'
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: InhibitRule
metadata:
  name: billing-page-mutes-ticket
spec:
  forProvider:
    sourceMatchers: ['team="billing"', 'severity="critical"', 'slo=~".+"']
    targetMatchers: ['team="billing"', 'severity="warning"']
    equal: [slo]
    perCluster: true
