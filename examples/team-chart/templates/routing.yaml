apiVersion: v1
kind: Secret
metadata:
  name: {{ .Values.team }}-webhook
stringData:
  url: {{ .Values.webhook | quote }}
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: ContactPoint
metadata:
  name: {{ .Values.team }}
spec:
  providerConfigRef: {kind: ClusterProviderConfig, name: {{ .Values.config }}}
  forProvider:
    integrations:
      - type: webhook
        secretSettings:
          url: {name: {{ .Values.team }}-webhook, key: url}
---
apiVersion: slo.m.crossplane.io/v1alpha1
kind: NotificationRoute
metadata:
  name: {{ .Values.team }}
spec:
  providerConfigRef: {kind: ClusterProviderConfig, name: {{ .Values.config }}}
  forProvider:
    route:
      # An SLO's alerts carry its Kubernetes namespace.
      matchers: ['namespace="{{ .Release.Namespace }}"']
      receiverRef: {name: {{ .Values.team }}}
      groupWait: 1s
