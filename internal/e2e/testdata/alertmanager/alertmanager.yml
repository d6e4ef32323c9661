# Every form of matcher and of inhibit rule, and templates in a folder of the server's.
templates: [/etc/alertmanager/templates/*.tmpl]
route:
  receiver: chat
  group_by: [alertname]
  routes:
    - matchers: ['severity = critical', '{team=~"pay.*", env!="dev"}']
      receiver: pager
      continue: true
    - match_re: {team: pay|ship}
      receiver: "null"
      routes: [{match: {severity: warning}, receiver: chat, group_wait: 1m}]
inhibit_rules:
  - {source_matchers: [severity=critical], target_matchers: ['severity=~"warning|info"'], equal: [cluster, team]}
  - {source_match: {alertname: Down}, target_match_re: {team: pay|ship}, equal: [env]}
  - {source_match_re: {alertname: Maintenance}, equal: [cluster, env]}
receivers:
  - name: "null"
  - name: pager
    webhook_configs: [{url: "http://127.0.0.1:9/pager"}]
  - name: chat
    slack_configs: [{api_url: "http://127.0.0.1:9/chat", title: '{{ template "chat.title" . }}'}]
