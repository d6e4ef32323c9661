apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaNotificationPolicy
metadata: {name: main, namespace: monitoring}
spec:
  instanceSelector: {matchLabels: {grafana: main}}
  allowCrossNamespaceImport: true
  route:
    receiver: On Call
    group_by: [alertname]
    routeSelector: {matchLabels: {level: team}}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaNotificationPolicyRoute
metadata: {name: shipping, namespace: shipping, labels: {level: team}}
spec:
  receiver: On Call
  matchers: [{name: team, value: "ship.*", isRegex: true}, {name: env, value: dev, isRegex: false, isEqual: false}]
  mute_time_intervals: [weekends]
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaNotificationPolicyRoute
metadata: {name: payments, namespace: payments, labels: {level: team}}
spec:
  receiver: On Call
  object_matchers: [[team, =, payments]]
  routeSelector: {matchLabels: {level: service}}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaNotificationPolicyRoute
metadata: {name: refunds, namespace: payments, labels: {level: service}}
spec:
  receiver: empty
  object_matchers: [[service, "=~", refund.*]]
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaContactPoint
metadata: {name: on-call, namespace: monitoring}
spec:
  name: On Call
  instanceSelector: {matchLabels: {grafana: main}}
  receivers:
    - type: pagerduty
      disableResolveMessage: true
      settings: {integrationKey: hush-pager, severity: critical}
    - type: email
      settings: {singleEmail: true}
      valuesFrom:
        - {targetPath: addresses, valueFrom: {secretKeyRef: {name: people, key: mail}}}
        - {targetPath: subject, valueFrom: {configMapKeyRef: {name: wording, key: subject}}}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: wording, namespace: monitoring}
data: {subject: Look at this}
---
apiVersion: grafana.integreatly.org/v1beta1
kind: GrafanaMuteTiming
metadata: {name: weekends, namespace: monitoring}
spec:
  name: weekends
  suspend: true
  editable: false
  instanceSelector: {matchLabels: {grafana: main}}
  time_intervals: [{weekdays: [saturday, sunday], location: Europe/Berlin}]
