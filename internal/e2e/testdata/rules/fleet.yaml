# What each cluster of a fleet might run. The second group is over Mimir's limit of 20 rules.
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata: {name: platform}
spec:
  groups:
    - name: control-plane
      rules:
        - {alert: KubeAPIDown, expr: 'absent(up{job="apiserver"})', for: 15m}
        - {alert: Heartbeat, expr: vector(1)}
        - {record: 'job:up:ratio', expr: sum by (job) (up) / count by (job) (up)}
        - {record: 'node:busiest', expr: 'topk(3, load * on (node) group_left (zone) node_info)'}
        - {record: 'api:errors', expr: 'sum by (cluster) (requests) - (sum by (cluster) (good) or vector(0))'}
    - name: queues
      rules:
        - {alert: Queue0Stuck, expr: 'max(queue_age{queue="0"}) > 600', for: 5m}
        - {alert: Queue1Stuck, expr: 'max(queue_age{queue="1"}) > 600', for: 5m}
        - {alert: Queue2Stuck, expr: 'max(queue_age{queue="2"}) > 600', for: 5m}
        - {alert: Queue3Stuck, expr: 'max(queue_age{queue="3"}) > 600', for: 5m}
        - {alert: Queue4Stuck, expr: 'max(queue_age{queue="4"}) > 600', for: 5m}
        - {alert: Queue5Stuck, expr: 'max(queue_age{queue="5"}) > 600', for: 5m}
        - {alert: Queue6Stuck, expr: 'max(queue_age{queue="6"}) > 600', for: 5m}
        - {alert: Queue7Stuck, expr: 'max(queue_age{queue="7"}) > 600', for: 5m}
        - {alert: Queue8Stuck, expr: 'max(queue_age{queue="8"}) > 600', for: 5m}
        - {alert: Queue9Stuck, expr: 'max(queue_age{queue="9"}) > 600', for: 5m}
        - {alert: Queue10Stuck, expr: 'max(queue_age{queue="10"}) > 600', for: 5m}
        - {alert: Queue11Stuck, expr: 'max(queue_age{queue="11"}) > 600', for: 5m}
        - {alert: Queue12Stuck, expr: 'max(queue_age{queue="12"}) > 600', for: 5m}
        - {alert: Queue13Stuck, expr: 'max(queue_age{queue="13"}) > 600', for: 5m}
        - {alert: Queue14Stuck, expr: 'max(queue_age{queue="14"}) > 600', for: 5m}
        - {alert: Queue15Stuck, expr: 'max(queue_age{queue="15"}) > 600', for: 5m}
        - {alert: Queue16Stuck, expr: 'max(queue_age{queue="16"}) > 600', for: 5m}
        - {alert: Queue17Stuck, expr: 'max(queue_age{queue="17"}) > 600', for: 5m}
        - {alert: Queue18Stuck, expr: 'max(queue_age{queue="18"}) > 600', for: 5m}
        - {alert: Queue19Stuck, expr: 'max(queue_age{queue="19"}) > 600', for: 5m}
        - {alert: Queue20Stuck, expr: 'max(queue_age{queue="20"}) > 600', for: 5m}
        - {alert: Queue21Stuck, expr: 'max(queue_age{queue="21"}) > 600', for: 5m}
