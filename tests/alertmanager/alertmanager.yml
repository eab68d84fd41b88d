global:
  resolve_timeout: 10m
  smtp_smarthost: mail.example.org:587
  smtp_from: alerts@example.org
  smtp_auth_username: alerts@example.org
  smtp_auth_password: "SECRET &+%41"
  slack_api_url: https://hooks.slack.com/services/T000/B000/SECRET
templates: [/etc/alertmanager/*.tmpl]

route:
  receiver: default
  group_by: [alertname, cluster]
  group_wait: 20s
  repeat_interval: 3h
  routes:
    - matchers: [alertname = Watchdog]
      receiver: "null"
    - match: {team: db}
      receiver: 数据库
      group_by: ["..."]
      mute_time_intervals: [nights, holidays]
      routes:
        - matchers: ['severity =~ "critical|page"']
    - match_re: {team: web|shop}
      receiver: chat
      group_by: ["..."]
      active_time_intervals: [office]

inhibit_rules:
  - source_matchers: [severity = critical]
    target_matchers: [severity = warning]
    equal: [alertname, instance]

time_intervals:
  - name: nights
    time_intervals:
      - times:
          - {start_time: 22:00, end_time: 24:00}
          - {start_time: 00:00, end_time: 06:00}
        location: Asia/Shanghai
  - name: holidays
    time_intervals:
      - months: [december]
  - name: office
    time_intervals:
      - weekdays: ["monday:friday"]
        times: [{start_time: 09:00, end_time: 17:00}]

receivers:
  - name: "null"
  - name: default
    webhook_configs:
      - url: https://hooks.example.org/SECRET
        http_config:
          authorization: {credentials: SECRET}
          proxy_url: http://SECRET@proxy.example.org
  - name: 数据库
    email_configs:
      - to: dba+alerts@example.org, oncall@example.org
        send_resolved: no
  - name: chat
    slack_configs:
      - channel: "#web"
        title: "{{ .CommonLabels.alertname }}"
  - name: cloud
    sns_configs:
      - topic_arn: SECRET
