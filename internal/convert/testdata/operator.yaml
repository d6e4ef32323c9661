apiVersion: monitoring.coreos.com/v1alpha1
kind: AlertmanagerConfig
metadata: {name: ledger, namespace: shop}
spec:
  route:
    receiver: hook
    groupBy: [alertname]
    matchers:
      - {name: app, value: ledger}
      - {name: severity, value: critical|major, regex: true}
    routes:
      - receiver: On Call
        matchers: [{name: env, value: dev, matchType: "!="}]
        muteTimeIntervals: [month-end]
  inhibitRules:
    - sourceMatch: [{name: severity, value: critical}, {name: namespace, value: other}]
      targetMatch: [{name: severity, value: major, matchType: "="}]
      equal: [app, cluster]
  muteTimeIntervals:
    - name: month-end
      timeIntervals: [{daysOfMonth: [{start: -2, end: -1}], weekdays: [Monday], times: [{startTime: "09:00", endTime: "17:00"}]}]
  receivers:
    - name: hook
      webhookConfigs:
        - urlSecret: {name: ledger, key: url}
          maxAlerts: 5
          httpConfig:
            bearerTokenSecret: {name: ledger, key: token}
            tlsConfig: {ca: {secret: {name: ledger, key: ca.crt}}, serverName: hooks.example.org}
    - name: On Call
      pagerdutyConfigs:
        - routingKey: {name: ledger, key: pagerduty}
          sendResolved: false
          clientURL: https://example.org/
          details: [{key: team, value: ledger}]
          pagerDutyLinkConfigs: [{href: "https://example.org/runbook", alt: Runbook}]
      discordConfigs: [{apiURL: {name: ledger, key: discord}}]
---
apiVersion: monitoring.coreos.com/v1beta1
kind: AlertmanagerConfig
metadata: {name: search, namespace: search}
spec:
  route: {receiver: chat, activeTimeIntervals: [days]}
  timeIntervals: [{name: days, timeIntervals: [{weekdays: ["monday:friday"]}]}]
  receivers:
    - name: chat
      slackConfigs:
        - channel: "#search"
          title: '{{ template "chat.title" . }}'
          actions: [{type: button, text: Stop, name: stop, value: now, confirm: {text: Sure, okText: "Yes"}}]
---
apiVersion: v1
kind: Secret
metadata: {name: alertmanager-main, namespace: monitoring}
stringData:
  alertmanager.yaml: |
    global: {slack_api_url: "https://example.org/hush-slack"}
    templates: ["*.tmpl"]
    route: {receiver: "null"}
    receivers: [{name: "null"}]
    inhibit_rules:
      - {name: Node down, source_match: {alertname: NodeDown}, equal: [cluster, node]}
  chat.tmpl: |
    {{ define "chat.title" }}{{ .Status }}{{ end }}
