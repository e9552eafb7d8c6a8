# Prometheus's alerts for the metrics of `larder stat --prometheus`. List this file in rule_files.
groups:
  - name: larder
    rules:
      - alert: LarderHitRatioLow
        expr: >
          rate(larder_hits_total[15m])
          / (rate(larder_hits_total[15m]) + rate(larder_misses_total[15m])) < 0.8
          and rate(larder_evictions_total[15m]) > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cache }} is evicting, and under 80% of its reads hit."
          description: "`larder advise` says what a larger size would gain."
      - alert: LarderRefusesWrites
        expr: rate(larder_refused_full_total[5m]) + rate(larder_refused_busy_total[5m]) > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.cache }} is refusing writes."
          description: >
            For refused_full, grow it or change its policy. For refused_busy, resume or kill the
            stopped processes that `larder ls NAME` shows.
      - alert: LarderValuesTooBig
        expr: rate(larder_refused_too_big_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.cache }} is given keys or values that are over its limits."
          description: "They are never cached. A value may take a quarter of the cache."
      - alert: LarderWorkersDieWhileWriting
        expr: increase(larder_recoveries_total[1h]) > 10
        labels: {severity: warning}
        annotations:
          summary: "Workers of {{ $labels.cache }} keep being killed."
          description: "The cache is unharmed. Look for timeouts, and for the OOM killer."
      - alert: LarderSettingPending
        expr: larder_pending_settings > 0
        for: 1h
        labels: {severity: info}
        annotations:
          summary: "A setting of {{ $labels.cache }} has not been applied."
          description: "`larder ls NAME` gives the cause and the remedy."
      - alert: LarderDiskErrors
        expr: rate(larder_disk_errors_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "The disk tier of {{ $labels.cache }} is failing, which costs misses."
          description: "`larder ls NAME` says if its file is missing or forbidden."
      - alert: LarderLinkDown
        expr: larder_followed == 1 and larder_link_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The near cache {{ $labels.cache }} serves nothing."
          description: "Start or repair `larder follow`."
      - alert: LarderMetricsStale
        expr: time() - node_textfile_mtime_seconds{file=~".*larder.prom"} > 300
        labels: {severity: warning}
        annotations:
          summary: "larder's metrics on {{ $labels.instance }} are over five minutes old."
          description: "See `systemctl status larder-metrics`."
