# Alerts for servers that run with --metrics-port. docs/monitoring.md explains them.
# Name this file under rule_files, and call the scrape job rpmem.
groups:
  - name: rpmem
    rules:
      - alert: RpmemServerDown
        expr: up{job="rpmem"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} is down or out of reach. Restart it with its pool."

      - alert: RpmemServerUnhealthy
        expr: rpmem_healthy == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} answers no new client. Its /health says why."

      - alert: RpmemServerRestarting
        expr: changes(process_start_time_seconds{job="rpmem"}[30m]) >= 3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps restarting. See its log."

      - alert: RpmemCopiesMissing
        expr: rpmem_maps_to_copy > 0 and rpmem_draining == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "Maps on {{ $labels.instance }} have too few copies. Bring back or add a server."

      - alert: RpmemDrainStuck
        expr: rpmem_maps_to_copy > 0 and rpmem_draining == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "The drain of {{ $labels.instance }} does not end. Add a server, or cancel it."

      - alert: RpmemPoolNearlyFull
        expr: rpmem_pool_used_bytes / rpmem_pool_size_bytes > 0.85
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The pool of {{ $labels.instance }} is nearly full. Enlarge it, or add servers."

      - alert: RpmemOverflowing
        expr: rpmem_overflow_used_bytes > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps shuffle data on disk. Enlarge its pool or a quota."

      - alert: RpmemApplicationNearItsDiskQuota
        expr: rpmem_application_overflow_used_bytes / rpmem_application_overflow_quota_bytes > 0.9
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} will soon refuse the writes of {{ $labels.application }}."
