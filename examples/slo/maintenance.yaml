# Every Saturday from 03:00 to 05:00 in Berlin, the events of the SLO in calendar.yaml do not count.
apiVersion: slo.m.crossplane.io/v1alpha1
kind: MaintenanceWindow
metadata:
  name: database-upgrade
spec:
  forProvider:
    selector:
      matchLabels: {database: orders}
    reason: Database upgrade
    start: "2026-03-07T02:00:00Z"
    duration: 2h
    rrule: FREQ=WEEKLY;BYDAY=SA
    timeZone: Europe/Berlin
