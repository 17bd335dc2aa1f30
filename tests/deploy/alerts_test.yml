# Unit tests of deploy/monitoring/alerts.yml, for `promtool test rules`. Samples are a minute apart.
rule_files:
  - ../../deploy/monitoring/alerts.yml

tests:
  # The first failure creates the series, and fires for five minutes.
  - interval: 1m
    input_series:
      - series: &up up{job="facespace", instance="a"}
        values: 1x40
      - series: &failures >-
          facespace_calls_total{job="facespace", instance="a", method="Enroll", result="DISK_FULL"}
        values: _x10 1x29
    alert_rule_test:
      - {eval_time: 9m, alertname: StoreFailing, exp_alerts: []}
      - eval_time: 11m
        alertname: StoreFailing
        exp_alerts: &firing
          - exp_labels:
              {severity: critical, job: facespace, instance: a, method: Enroll, result: DISK_FULL}
            exp_annotations: {summary: Enroll fails with DISK_FULL.}
      - {eval_time: 14m, alertname: StoreFailing, exp_alerts: *firing}
      - {eval_time: 17m, alertname: StoreFailing, exp_alerts: []}

  # A further failure increments the counter.
  - interval: 1m
    input_series:
      - series: *up
        values: 1x40
      - series: *failures
        values: 1x19 2x20
    alert_rule_test:
      - {eval_time: 19m, alertname: StoreFailing, exp_alerts: []}
      - {eval_time: 21m, alertname: StoreFailing, exp_alerts: *firing}
      - {eval_time: 27m, alertname: StoreFailing, exp_alerts: []}

  # A missed scrape does not fire for an old failure.
  - interval: 1m
    input_series:
      - series: *up
        values: 1x19 0 1x19
      - series: *failures
        values: 1x19 stale 1x19
    alert_rule_test:
      - {eval_time: 20m, alertname: StoreFailing, exp_alerts: []}
      - {eval_time: 21m, alertname: StoreFailing, exp_alerts: []}
      - {eval_time: 25m, alertname: StoreFailing, exp_alerts: []}
      - {eval_time: 26m, alertname: StoreFailing, exp_alerts: []}

  # Neither does a long outage of scraping.
  - interval: 1m
    input_series:
      - series: *up
        values: 1x9 0x19 1x10
      - series: *failures
        values: 1x9 stale _x19 1x10
    alert_rule_test:
      - {eval_time: 30m, alertname: StoreFailing, exp_alerts: []}
      - {eval_time: 33m, alertname: StoreFailing, exp_alerts: []}
      - {eval_time: 36m, alertname: StoreFailing, exp_alerts: []}

  # A failure during an outage of scraping fires afterwards.
  - interval: 1m
    input_series:
      - series: *up
        values: 1x9 0x19 1x10
      - series: *failures
        values: 1x9 stale _x19 2x10
    alert_rule_test:
      - {eval_time: 31m, alertname: StoreFailing, exp_alerts: *firing}
      - {eval_time: 37m, alertname: StoreFailing, exp_alerts: []}

  # A restart does not fire, but the next failure does, even at the old counter value.
  - interval: 1m
    input_series:
      - series: *up
        values: 1x40
      - series: *failures
        values: 1x19 stale _ 1x18
    alert_rule_test:
      - {eval_time: 21m, alertname: StoreFailing, exp_alerts: []}
      - {eval_time: 23m, alertname: StoreFailing, exp_alerts: *firing}
      - {eval_time: 29m, alertname: StoreFailing, exp_alerts: []}
