# For a scrape job named assayd. See docs/plant.md.
groups:
  - name: assayd
    rules:
      - alert: AssaydDown
        expr: up{job="assayd"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer. Check the machine and the service."

      - alert: AssaydSilent
        expr: assayd_info unless on (station) assayd_health_state
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.station }} no longer reports its health. Restart the service."

      - alert: AssaydFailure
        expr: assayd_health_state == 1
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.station }}/{{ $labels.instrument }} has failed; `assayd status` says why."

      - alert: AssaydNeedsAttention
        expr: assayd_health_state >= 3
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.station }}/{{ $labels.instrument }} needs attention; `assayd status` says why."

      - alert: AssaydResultsUnsent
        expr: assayd_results_unsent > 100
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.station }} holds {{ $value }} results that the broker has not taken."

      - alert: AssaydManyRefusals
        expr: |
          sum without (verdict) (increase(assayd_results_total{verdict!="identified"}[1h]))
            / (sum without (verdict) (increase(assayd_results_total[1h])) >= 10) > 0.3
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.station }}/{{ $labels.instrument }} identifies under 70% of its spectra."

      - alert: AssaydContradicted
        expr: increase(assayd_conformity_total{conformity="contradicted"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "A sample at {{ $labels.station }}/{{ $labels.instrument }} is not what was declared."
