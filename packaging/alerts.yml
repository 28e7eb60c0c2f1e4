# Example Prometheus alert rules for the metrics of `conclevel top -b --prometheus FILE`.
groups:
  - name: conclevel
    rules:
      # Level says what kind of problem it is; impact and lost time say whether to care.
      - alert: ConcurrencyCostHigh
        expr: |
          conclevel_level >= 3
            and conclevel_impact_ratio > 0.25
            and sum without (pattern) (conclevel_sync_load) > 0.25
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.comm }} on {{ $labels.instance }} is at level {{ $value }}"
          description: "Run `conclevel PID` there for the lock and the source line."

      - alert: ConcurrencyCatastrophe
        expr: conclevel_level == 5 and conclevel_impact_ratio > 0.5
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.comm }} on {{ $labels.instance }} waits for threads that are off the CPU"

      - alert: ProcessHung
        expr: conclevel_state_processes{state=~"deadlock|stuck"} > 0
        for: 1m
        labels:
          severity: critical
        annotations:
          summary: "{{ $labels.comm }} on {{ $labels.instance }}: {{ $labels.state }}"

      - alert: LongLockStall
        expr: max_over_time(conclevel_longest_stall_seconds[5m]) > 1
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.comm }} waited {{ $value | humanizeDuration }} for a lock"

      # The textfile collector goes on serving a file that nobody updates.
      - alert: ConclevelStale
        expr: time() - conclevel_refresh_timestamp_seconds > 300
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "conclevel on {{ $labels.instance }} has stopped writing metrics"
