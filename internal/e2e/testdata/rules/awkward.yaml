# Every field of a rule file, and text that YAML or a ruler is apt to change.
groups:
  - name: "storage/disks: all of them"
    interval: 60s
    limit: 500
    query_offset: 1s
    labels:
      team: storage
    rules:
      - record: disk:free:ratio
        expr: |2
              sum by (instance) (disk_free_bytes) # not the cache
            /
              sum by (instance) (disk_size_bytes)
        labels:
          team: disks
      - alert: DiskFull
        expr: disk:free:ratio < 0.05
        for: 345600s
        keep_firing_for: 90m
        labels: &page
          severity: critical
        annotations:
          summary: '{{ $labels.instance }} has {{ $value | humanizePercentage }} left: "act"'
          description: >
            Grüße, $HOME, {braces}
            and a # sign.
      - alert: DiskFull
        expr: >-
          disk:free:ratio
          < 0.01
        for: 0m
        labels: *page
  - name: constants
    rules:
      - record: one
        expr: 1
      - alert: Watchdog
        expr: vector(1)
  - name: empty
    rules: []
