global:
  resolve_timeout: 5m
  smtp_smarthost: mail.example.org:587
  smtp_from: alerts@example.org
  smtp_auth_username: alerts
  smtp_auth_password: hush-mail
  slack_api_url: https://chat.example.org/hush-chat
route:
  receiver: Catch All
  group_by: [alertname]
  group_wait: 0s
  routes:
    - matchers: ['severity = critical', '{team=~"pay.*", env!="dev"}']
      receiver: pager
      continue: true
      group_by: []
      active_time_intervals: [office hours]
    - match: {tier: 1, note: 'say "hi", \o/'}
      receiver: chat
    - match_re: {team: pay|ship}
      routes:
        - {matchers: [env!~"prod.*"], receiver: chat, repeat_interval: 1d}
receivers:
  - name: Catch All
  - name: pager
    email_configs:
      - {to: on-call@example.org, from: pager@example.org, send_resolved: yes}
    webhook_configs:
      - url: https://hooks.example.org/hush-hook
        max_alerts: 5
        http_config:
          basic_auth: {username: alerts, password_file: /etc/secrets/hook}
  - name: chat
    slack_configs:
      - {channel: "#alerts", text: "{{ .CommonAnnotations.summary }}"}
time_intervals:
  - name: office hours
    time_intervals:
      - {weekdays: ["monday:friday"], times: [{start_time: 09:00, end_time: 17:00}], years: [2030]}
