groups:
  - name: gcasun
    rules:
      - alert: GcasunReplicaDown
        expr: up{job="gcasun"} == 0
        for: 2m
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} does not answer." }
      - alert: GcasunDown
        expr: absent(up{job="gcasun"} == 1)
        for: 1m
        labels: { severity: critical }
        annotations: { summary: No replica answers. }
      - alert: GcasunOverloaded # by the queue, since what nginx refuses never reaches a replica
        expr: avg(avg_over_time(gcasun_inflight_requests[5m])) > 48
        for: 5m
        labels: { severity: warning }
        annotations: { summary: The replicas are three quarters full. Add replicas. }
      - alert: GcasunRefusing
        expr: >
          sum(rate(gcasun_errors_total{cause=~"overloaded|deadline"}[5m]))
          / sum(rate(gcasun_requests_total{route=~"/count.*"}[5m])) > 0.05
        for: 5m
        labels: { severity: warning }
        annotations: { summary: Over 5 % of requests are refused or late. }
      - alert: GcasunFailing
        expr: increase(gcasun_errors_total{cause=~"internal|inference_failed|out_of_memory"}[10m]) > 0
        labels: { severity: critical }
        annotations: { summary: "{{ $labels.instance }} fails with {{ $labels.cause }}." }
      - alert: GcasunRestarting
        expr: changes(process_start_time_seconds{job="gcasun"}[30m]) > 2
        labels: { severity: warning }
        annotations: { summary: "{{ $labels.instance }} keeps restarting." }
      - alert: GcasunSlow
        expr: histogram_quantile(0.95, sum by (le) (rate(gcasun_request_seconds_bucket{route="/count"}[5m]))) > 5
        for: 10m
        labels: { severity: warning }
        annotations: { summary: One request in twenty to /count takes over 5 s. }
      - alert: GcasunUncertain # of enough counts that a few hard photos do not set it off
        expr: >
          sum(increase(gcasun_uncertain_counts_total[1h])) / sum(increase(gcasun_counts_total[1h])) > 0.5
          and sum(increase(gcasun_counts_total[1h])) >= 20
        for: 15m
        labels: { severity: warning }
        annotations: { summary: "Over half of the counts are uncertain. Look at the photos that come in." }
      - alert: GcasunMixedModels
        expr: count(count by (hash) (gcasun_model_info)) > 1
        for: 30m
        labels: { severity: warning }
        annotations: { summary: "Replicas serve different checkpoints, so their counts differ." }
